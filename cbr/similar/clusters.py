"""Looking through the cluster tree and the vocabulary."""

import heapq
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbr.similar.results import Branch, ClusterDetail, DefectRate, FeatureCount, KnownNames, Member, Neighbour
from memory.derived.cache import Cache, Derived, Source
from memory.designs import Ints
from memory.errors import LimitError, NotFoundError
from memory.index.incremental import DesignIndex
from memory.store.aliases import read_vocabulary
from memory.store.designs import cast_design_ids
from memory.store.episodes import read_defects
from memory.tree.live import LiveTree
from memory.vocabulary import fold

MAX_BRANCHES = 20_000
_NAMED_BY, _EXAMPLES = 3, 3


class Cluster:
    """A cluster of the tree as it was when asked for. What lies below it is read only when it is used."""

    def __init__(self, tree: LiveTree, cluster: int) -> None:
        if cluster not in tree:
            raise NotFoundError(f"there is no cluster {cluster}; numbers change when the tree is rebuilt")
        self._tree, self.id = tree, cluster

    def __repr__(self) -> str:
        return f"<Cluster {self.id}: {self.name}, {self.size:,} parts within {self.radius:g}>"

    @cached_property
    def radius(self) -> float:
        return self._tree.radius(self.id)

    @cached_property
    def size(self) -> int:
        return self._tree.size(self.id)

    @cached_property
    def centre(self) -> tuple[str, ...]:
        """Its members' most frequent features, as many as their mean size."""
        return self._spelled(self._tree.centre(self.id))

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The ids of all the parts below it, in order."""
        return tuple(part for part, _ in self._tree.members(self.id))

    @cached_property
    def parent(self) -> "Cluster | None":
        parent = self._tree.parent(self.id)
        return None if parent is None else Cluster(self._tree, parent)

    @cached_property
    def children(self) -> tuple["Cluster", ...]:
        """Largest first."""
        return tuple(map(self._child, self._tree.children(self.id)))

    @cached_property
    def neighbours(self) -> tuple[tuple["Cluster", float], ...]:
        """The nearest clusters of its level, with the distance between the centres."""
        return tuple((Cluster(self._tree, other), gap) for other, gap in self._tree.neighbours(self.id))

    @cached_property
    def name(self) -> str:
        """What its centre has that its parent's lacks, else what it lacks."""
        if not self.parent:
            return "all parts"
        own, above = self._tree.centre(self.id), self._tree.centre(self.parent.id)
        if added := [key for key in own if key not in above]:
            return ", ".join(self._spelled(added[:_NAMED_BY]))
        if dropped := [key for key in above if key not in own]:
            return "no " + ", no ".join(self._spelled(dropped[:_NAMED_BY])) if own else "no features"
        return "typical"

    def branch(self, depth: int = 0, width: int = 0, offset: int = 0) -> Branch:
        """This cluster with `width` of its children from `offset` on, and theirs in turn down to `depth`."""
        left = MAX_BRANCHES

        def describe(cluster: Cluster, depth: int, offset: int) -> Branch:
            nonlocal left
            if (left := left - 1) < 0:
                raise LimitError.at("depth", f"this would list over {MAX_BRANCHES:,} clusters; lower depth or width")
            children = self._tree.children(cluster.id)
            shown = children[offset : offset + width] if depth else []
            return Branch(
                *(cluster.id, cluster.name, cluster.radius, cluster.size, cluster.centre),
                examples=tuple(part for part, _ in self._tree.members(cluster.id, 0, _EXAMPLES)),
                child_count=len(children),
                children=tuple(describe(cluster._child(child), depth - 1, 0) for child in shown),
            )

        return describe(self, depth, offset)

    def detail(self, cache: Cache, offset: int, limit: int) -> ClusterDetail:
        path, above = [], self.parent
        while above:
            path.append(above.branch())
            above = above.parent
        return ClusterDetail(
            self.branch(1, 50),
            tuple(reversed(path)),
            offset,
            tuple(Member(*member) for member in self._tree.members(self.id, offset, limit)),
            tuple(Neighbour(other.branch(), gap) for other, gap in self.neighbours),
            *_defect_rates(cache.get(DEFECTS_BY_DESIGN), self._tree.design_ids(self.id)),
        )

    def _child(self, cluster: int) -> "Cluster":
        child = Cluster(self._tree, cluster)
        child.parent = self
        return child

    def _spelled(self, keys: list[str]) -> tuple[str, ...]:
        index = self._tree.index  # a centre may keep a feature that no part has any more
        return tuple(index.base.spellings.get(key) or index.spellings[key] for key in keys)


def known_names(index: DesignIndex, search: str, limit: int) -> KnownNames:
    """Features that hold every word of `search`: those that start with it first, then the most used."""
    typed = fold(search)
    fitting = [(key, count) for key, count in index.frequencies().items() if count]
    for word in typed.split():
        fitting = [entry for entry in fitting if word in entry[0]]
    best = heapq.nsmallest(limit, fitting, key=lambda entry: (not entry[0].startswith(typed), -entry[1], entry[0]))
    features = tuple(FeatureCount(index.spellings[key], count) for key, count in best)
    return KnownNames(len(fitting), features, tuple(sorted(index.measures)))


class _DefectsByDesign(NamedTuple):
    """The ids of the cast designs, and `pairs` of such an id and a place in `names`."""

    cast: Ints
    pairs: Ints
    names: list[str]


def _read_defects(source: Source) -> _DefectsByDesign:
    db = source.db
    cast, vocabulary = cast_design_ids(db), read_vocabulary(db)
    numbers: dict[str, tuple[int, str]] = {}
    pairs = set()
    for design, defect in read_defects(db, cast):
        entry = len(numbers), vocabulary.spelling("defect", defect)
        pairs.add((design, numbers.setdefault(vocabulary.key("defect", defect), entry)[0]))
    names = [name for _, name in numbers.values()]
    return _DefectsByDesign(np.array(cast, np.int64), np.array([*pairs], np.int64).reshape(-1, 2), names)


DEFECTS_BY_DESIGN = Derived("defects by design", ("parts", "episodes", "aliases"), _read_defects)


def _defect_rates(history: _DefectsByDesign, designs: np.ndarray) -> tuple[int, tuple[DefectRate, ...]]:
    cast = int(np.isin(history.cast, designs).sum())
    had, defects = history.pairs.T
    here, everywhere = np.bincount(defects[np.isin(had, designs)]).tolist(), np.bincount(defects).tolist()
    rates = [
        DefectRate(name, count, count / cast, total / len(history.cast))
        for name, count, total in zip(history.names, here, everywhere, strict=False)
        if count
    ]
    return cast, tuple(sorted(rates, key=lambda rate: (-rate.parts, rate.defect)))
