"""The tree as it is now: the snapshot's clusters, less the parts that left and with those that came.

Centres stay as they are until the next snapshot. A recent part joins the smallest cluster whose radius takes it in;
where none of a cluster's children does, it follows the leader among the recent parts there, or founds a cluster.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.index.incremental import DesignIndex
from memory.index.similarity import distance
from memory.tree.clusters import ROOT, SLACK, ClusterTree, Cue

NEIGHBOURS = 6
"""The length of a cluster's table of nearest clusters."""


class _Founded(NamedTuple):
    parent: int
    centre: frozenset[str]


class LiveTree:
    """Clusters are numbers. Founded ones follow the snapshot's, and one that has emptied is no one's child."""

    def __init__(self, index: DesignIndex, tree: ClusterTree) -> None:
        self.index, self._tree, self._base = index, tree, index.base
        self._stored = len(self._tree.sizes)
        self._founded: dict[int, _Founded] = {}
        self._founded_under: dict[int, list[int]] = defaultdict(list)
        self._recent_below: dict[int, list[int]] = defaultdict(list)
        self._left = np.flatnonzero(np.isin(self._tree.members, index.removed))
        self.neighbours = lru_cache(maxsize=4096)(self._neighbours)
        for design in range(len(index.base), len(index.live)):
            self._place(design)

    def __contains__(self, cluster: int) -> bool:
        return cluster == ROOT or cluster in self._founded or (0 < cluster < self._stored and self.size(cluster) > 0)

    def parent(self, cluster: int) -> int | None:
        if cluster in self._founded:
            return self._founded[cluster].parent
        return None if cluster == ROOT else self._tree.parent(cluster)

    def level(self, cluster: int) -> int:
        founded = self._founded.get(cluster)
        return self._tree.level(founded.parent) + 1 if founded else self._tree.level(cluster)

    def radius(self, cluster: int) -> float:
        return float(self._tree.radii[self.level(cluster)])

    def centre(self, cluster: int) -> list[str]:
        """The keys of its features, the most frequent among its members first."""
        if cluster in self._founded:
            return sorted(self._founded[cluster].centre)
        return [self._base.index.feature_keys[feature] for feature in self._tree.centre(cluster)]

    def size(self, cluster: int) -> int:
        stored = 0 if cluster in self._founded else int(self._stored_sizes(np.array([cluster]))[0])
        return stored + len(self._recent_below.get(cluster, ()))

    def children(self, cluster: int) -> list[int]:
        """Largest first."""
        if cluster in self._founded:
            return []
        stored = self._tree.children(cluster)
        founded = self._founded_under.get(cluster, [])
        children = np.array([*stored, *founded], np.int64)
        sizes = np.append(self._stored_sizes(children[: len(stored)]), np.zeros(len(founded), np.int64))
        if cluster in self._recent_below:
            sizes += np.array([len(self._recent_below.get(child, ())) for child in children.tolist()], np.int64)
        order = np.argsort(-sizes, kind="stable")
        return children[order[sizes[order] > 0]].tolist()

    def members(self, cluster: int, offset: int = 0, limit: int | None = None) -> list[tuple[str, str | None]]:
        """The ids and names of the parts below it, in order of id."""
        recent, end = self._recent_below.get(cluster, []), None if limit is None else offset + limit
        skipped = max(offset - len(recent), 0)  # no page can start earlier in the snapshot than this
        designs = np.sort(self._stored_designs(cluster))[skipped:end].tolist() + recent
        members = sorted((self.index.part(design), self.index.name(design)) for design in designs)
        return members[offset - skipped :][:limit]

    def design_ids(self, cluster: int) -> NDArray[np.int64]:
        """The stored ids of the revisions below it."""
        recent = [segment.ids[row] for segment, row in map(self.index.locate, self._recent_below.get(cluster, ()))]
        return np.append(self._base.ids[self._stored_designs(cluster)], np.array(recent, np.int64))

    def _neighbours(self, cluster: int) -> list[tuple[int, float]]:
        """Its table of the nearest clusters of its level, wherever they hang, with the distances between centres."""
        centre, level = frozenset(self.centre(cluster)), self.level(cluster)
        found = self._tree.descend(Cue.of(centre, self._base.index.feature_ids), level, 4 * NEIGHBOURS)
        table = list(zip(found[0].tolist(), found[1].tolist(), strict=True))
        table += [(c, distance(centre, f.centre)) for c, f in self._founded.items() if self.level(c) == level]
        table = [(other, gap) for other, gap in table if other not in (cluster, ROOT) and gap < 1 and other in self]
        return sorted(table, key=lambda entry: entry[::-1])[:NEIGHBOURS]

    def _place(self, design: int) -> None:
        keys = frozenset(self.index.keys_of(design))
        cluster: int | None = self._tree.home(Cue.of(keys, self._base.index.feature_ids))
        assert cluster is not None
        if cluster == ROOT or self._tree.children(cluster):
            siblings = self._founded_under[cluster]
            gap, nearest = min(((distance(keys, self._founded[c].centre), c) for c in siblings), default=(2, 0))
            if gap > self._tree.radii[self._tree.level(cluster) + 1] + SLACK:
                nearest = self._stored + len(self._founded)
                self._founded[nearest] = _Founded(cluster, keys)
                siblings.append(nearest)
            cluster = nearest
        while cluster is not None:
            self._recent_below[cluster].append(design)
            cluster = self.parent(cluster)

    def _stored_sizes(self, clusters: NDArray[np.int64]) -> NDArray[np.int64]:
        firsts, sizes = self._tree.firsts[clusters], self._tree.sizes[clusters]
        return sizes - (np.searchsorted(self._left, firsts + sizes) - np.searchsorted(self._left, firsts))

    def _stored_designs(self, cluster: int) -> NDArray[np.int32]:
        if cluster in self._founded:
            return np.empty(0, np.int32)
        first, end = self._tree.firsts[cluster], self._tree.firsts[cluster] + self._tree.sizes[cluster]
        return np.delete(self._tree.members[first:end], self._left[(first <= self._left) & (self._left < end)] - first)
