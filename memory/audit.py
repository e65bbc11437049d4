"""Whether the stored index and tree say what the records say."""

import numpy as np

from memory.catalogue import Catalogue
from memory.cataloguer import stored_catalogue
from memory.designs import Designs
from memory.segment import Segment
from memory.store.changes import changes_since
from memory.store.database import Connection
from memory.store.derived import damaged_derived
from memory.store.designs import read_designs
from memory.tree.clusters import SLACK, ClusterTree, spread


def derived_problems(db: Connection) -> list[str]:
    problems = [f"the stored {name} is damaged" for name in damaged_derived(db)]
    if (catalogue := stored_catalogue(db)) is not None:
        if not _agrees(catalogue, read_designs(db), set(changes_since(db, catalogue.version, "parts") or ())):
            problems.append("the stored index disagrees with the parts")
        if not _is_sound(catalogue.snapshot.tree, catalogue.snapshot.segment):
            problems.append("the stored tree has a part outside its cluster")
    return problems


def _agrees(catalogue: Catalogue, designs: Designs, changed: set[str]) -> bool:
    """Compares the parts that have not changed since the snapshot; the others are read from the records anyway."""
    segment = catalogue.snapshot.segment
    arrays = segment.index.arrays
    old = np.array([place for place in range(len(segment)) if segment.parts[place] not in changed], np.int64)
    new = np.array([place for place, part in enumerate(designs.parts) if part not in changed], np.int64)
    labels = [(segment.parts[place], segment.names[place] or None, segment.ids[place]) for place in old.tolist()]
    if labels != [(designs.parts[place], designs.names[place], designs.ids[place]) for place in new.tolist()]:
        return False
    old_sizes, new_sizes = np.diff(arrays.starts)[old], np.diff(designs.starts)[new]
    renumbered = np.array([segment.index.feature_ids.get(key, -1) for key in designs.feature_keys], np.int32)
    stored, blank = dict(zip(segment.index.scales, arrays.values[:, old], strict=True)), np.full(len(old), np.nan)
    fresh = {name: values[new] for name, values in designs.measures.items()}
    return (
        np.array_equal(old_sizes, new_sizes)
        and np.array_equal(
            arrays.features[spread(arrays.starts[old], old_sizes)],
            renumbered[designs.features[spread(designs.starts[new], new_sizes)]],
        )
        and all(np.array_equal(stored.get(n, blank), fresh.get(n, blank), equal_nan=True) for n in stored | fresh)
    )


def _is_sound(tree: ClusterTree, segment: Segment) -> bool:
    from scipy.sparse import csr_array

    arrays, width = segment.index.arrays, len(segment.feature_names)
    sets = csr_array((np.ones(len(arrays.features), bool), arrays.features, arrays.starts), (len(segment), width))
    centres = csr_array((np.ones(len(tree.centres), bool), tree.centres, tree.centre_starts), (len(tree.sizes), width))
    centres = centres.sorted_indices()
    for level, radius in enumerate(tree.radii[1:], 1):
        clusters = np.arange(tree.level_starts[level], tree.level_starts[level + 1])
        members, own = sets[tree.designs(clusters)], centres[np.repeat(clusters, tree.sizes[clusters])]
        both = np.diff(members.multiply(own).tocsr().indptr)
        either = np.diff(members.indptr) + np.diff(own.indptr) - both
        if (either - both > (radius + SLACK) * either).any():
            return False
    return np.array_equal(np.sort(tree.members), np.arange(len(segment)))
