"""The latest revision of every part, indexed and in the cluster tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memory.derived.cache import Derived, Source
from memory.index.incremental import DesignIndex, Segment
from memory.progress import stage
from memory.store.aliases import read_vocabulary
from memory.store.database import Connection
from memory.store.designs import read_designs
from memory.store.saved import read_saved, write_saved
from memory.tree.clusters import PASSES, RADII, ClusterTree, Cue, check_shape
from memory.tree.growth import grow_tree
from memory.tree.live import LiveTree
from memory.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`tree` is that of the index's snapshot, and `live_tree` has the recent changes too."""

    index: DesignIndex
    tree: ClusterTree
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def live_tree(self) -> LiveTree:
        return LiveTree(self.index, self.tree)

    def home(self, design: int) -> int:
        """The snapshot's cluster that a design is in, or for a recent one the smallest that it fits."""
        if design < len(self.tree.homes):
            return self.tree.homes.item(design)
        return self.tree.home(Cue.of(self.index.keys_of(design), self.index.base.index.feature_ids))


def save_tree_shape(db: Connection, radii: Sequence[float] | None, passes: int | None) -> None:
    """For the builds to come. None keeps what was saved."""
    if radii is not None or passes is not None:
        old_radii, old_passes = read_saved(db, "tree", (RADII, PASSES))
        write_saved(
            db, "tree", check_shape(old_radii if radii is None else radii, old_passes if passes is None else passes)
        )


def _build(source: Source) -> Catalogue:
    with stage("Indexing parts"):
        designs = read_designs(source.db)
        index = DesignIndex(Segment.build(designs))
    radii, passes = read_saved(source.db, "tree", (RADII, PASSES))
    return Catalogue(index, grow_tree(designs, radii, passes), read_vocabulary(source.db))


def _catch_up(source: Source, catalogue: Catalogue, parts: frozenset[str]) -> Catalogue:
    return replace(catalogue, index=catalogue.index.updated(parts, read_designs(source.db, parts=parts)))


# The tree's centres stay fixed between builds, so only a small share of the parts may be placed around them.
CATALOGUE = Derived("catalogue", ("parts",), _build, max_lag=0.1, catch_up=_catch_up)
