"""Whether the stored index and tree say what the records say."""

import numpy as np

from memory.catalogue import CATALOGUE
from memory.derived.cache import Cache
from memory.designs import Designs
from memory.store.changes import changes_since
from memory.store.database import Connection
from memory.store.derived import derived_lags, read_derived
from memory.store.designs import read_designs
from memory.tree.clusters import SLACK, ClusterTree


def derived_problems(db: Connection, cache: Cache) -> list[str]:
    problems = [f"the stored {name} is damaged" for name, _ in derived_lags(db) if not read_derived(db, name)]
    if stored := cache.stored(db, CATALOGUE):
        catalogue, version = stored
        changed = changes_since(db, version, "parts")
        if changed is not None and not _agrees(catalogue.index.base.designs, read_designs(db), changed):
            problems.append("the stored index disagrees with the parts")
        if not _is_sound(catalogue.tree, catalogue.index.base.designs):
            problems.append("the stored tree has a part outside its cluster")
    return problems


def _agrees(indexed: Designs, recorded: Designs, changed: frozenset[str]) -> bool:
    """Compares the parts that have not changed since the snapshot; the others are read from the records anyway."""
    old, new = (
        each.select(np.flatnonzero([part not in changed for part in each.parts])) for each in (indexed, recorded)
    )
    blank = np.full(len(old), np.nan)
    measures = ((old.measures.get(name, blank), new.measures.get(name, blank)) for name in old.measures | new.measures)
    return (
        (list(old.parts), list(old.names)) == (list(new.parts), [name or "" for name in new.names])
        and np.array_equal([old.ids, old.hashes.view(np.int64)], [new.ids, new.hashes.view(np.int64)])
        and all(np.array_equal(*pair, equal_nan=True) for pair in measures)
    )


def _is_sound(tree: ClusterTree, designs: Designs) -> bool:
    from scipy.sparse import csr_array

    sets, width = designs.feature_matrix().astype(bool), len(designs.feature_keys)
    centres = csr_array((np.ones(len(tree.centres), bool), tree.centres, tree.centre_starts), (len(tree.sizes), width))
    centres = centres.sorted_indices()
    for level, radius in enumerate(tree.radii[1:], 1):
        clusters = np.arange(tree.level_starts[level], tree.level_starts[level + 1])
        members, own = sets[tree.designs(clusters)], centres[np.repeat(clusters, tree.sizes[clusters])]
        both = np.diff(members.multiply(own).tocsr().indptr)
        either = np.diff(members.indptr) + np.diff(own.indptr) - both
        if (either - both > (radius + SLACK) * either).any():
            return False
    return np.array_equal(np.sort(tree.members), np.arange(len(designs)))
