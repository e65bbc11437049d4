"""The cluster tree as flat arrays: growing it, and descending it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory import limits
from memory.errors import InputError

ROOT = 0
RADII = (0.85, 0.65, 0.45, 0.25)  # a wide first radius keeps the top level small, and so the build quick
PASSES = 3
MAX_LEVELS, MAX_PASSES = 20, 100
SLACK = 1e-9
"""A distance of exactly the radius is within it, however both were rounded."""


class Cue(NamedTuple):
    """A feature set to descend by: a flag for each of the tree's features, and its size with those it lacks."""

    has: NDArray[np.bool_]
    size: int

    @classmethod
    def of(cls, keys: Collection[str], feature_ids: Mapping[str, int]) -> "Cue":
        has = np.zeros(len(feature_ids), bool)
        has[[feature_ids[key] for key in keys if key in feature_ids]] = True
        return cls(has, len(keys))


class ClusterTree(NamedTuple):
    """Clusters are numbered level by level from the root, so that each one's children have consecutive numbers.

    Its designs are `members[firsts[c] : firsts[c] + sizes[c]]`. A cluster of identical sets is not split further.
    """

    radii: NDArray[np.float64]  # by level; the root's is 1
    level_starts: NDArray[np.int64]
    child_starts: NDArray[np.int32]
    firsts: NDArray[np.int32]
    sizes: NDArray[np.int32]
    centre_starts: NDArray[np.int64]
    centres: NDArray[np.unsignedinteger]
    members: NDArray[np.int32]
    homes: NDArray[np.int32]  # by design: the smallest cluster that it shares with another, or else its own

    def level(self, cluster: int) -> int:
        return int(np.searchsorted(self.level_starts, cluster, "right")) - 1

    def parent(self, cluster: int) -> int:
        return int(np.searchsorted(self.child_starts, np.int32(cluster), "right")) - 1

    def children(self, cluster: int) -> range:
        return range(self.child_starts[cluster], self.child_starts[cluster + 1])

    def centre(self, cluster: int) -> list[int]:
        return self.centres[self.centre_starts[cluster] : self.centre_starts[cluster + 1]].tolist()

    def designs(self, clusters: Sequence[int] | NDArray[np.integer]) -> NDArray[np.int32]:
        return self.members[spread(self.firsts[clusters], self.sizes[clusters])]

    def distances(self, cue: Cue, clusters: NDArray[np.integer]) -> NDArray[np.float64]:
        """From the cue to each cluster's centre."""
        starts = self.centre_starts[clusters]
        sizes = self.centre_starts[clusters + 1] - starts
        running = np.append(0, cue.has[self.centres[spread(starts, sizes)]].cumsum())
        both = np.diff(running[np.append(0, sizes.cumsum())])
        either = sizes + cue.size - both
        return (either - both) / np.maximum(either, 1)

    def descend(self, cue: Cue, level: int, width: int) -> tuple[NDArray[np.int64], NDArray[np.float64], int]:
        """Follow the `width` nearest clusters of each level down to `level`, where a leaf stands for itself.

        Returns those reached, nearest first, their distances, and how many centres were compared on the way.
        """
        reached, distances, compared = np.array([ROOT]), np.zeros(1), 0
        for _ in range(level):
            starts = self.child_starts[reached]
            counts = self.child_starts[reached + 1] - starts
            children = spread(starts, counts)
            reached = np.append(reached[counts == 0], children)
            distances = np.append(distances[counts == 0], self.distances(cue, children))
            nearest = np.lexsort((reached, distances))[:width]
            reached, distances, compared = reached[nearest], distances[nearest], compared + len(children)
        return reached, distances, compared

    def home(self, cue: Cue) -> int:
        """The smallest cluster that a new set can join, taking the nearest centre within the radius at each level."""
        cluster = ROOT
        while children := self.children(cluster):
            distances = self.distances(cue, np.arange(children.start, children.stop))
            if distances.min() > self.radii[self.level(children.start)] + SLACK:
                break
            cluster = children[distances.argmin()]
        return cluster


def check_shape(radii: Iterable[float], passes: int) -> tuple[list[float], int]:
    shrinking = [limits.check_number("radii", radius) for radius in radii]
    limits.check_count("radii", shrinking, MAX_LEVELS)
    if not shrinking or shrinking[-1] < 0 or any(inner >= outer for outer, inner in pairwise([1 - 1e-6, *shrinking])):
        raise InputError.at("radii", "must shrink from below 1 to no less than 0, such as 0.8 0.5 0.2")
    return shrinking, limits.check_whole("passes", passes, 1, MAX_PASSES)


def spread(starts: NDArray[np.integer], counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """The ranges of `counts[i]` numbers from `starts[i]`, one after another."""
    ends = counts.cumsum(dtype=np.int64)
    numbers = np.repeat(starts - (ends - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers
