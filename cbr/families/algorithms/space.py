"""What every algorithm is given, and what it gives back."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.nearest import Blocks, make_blocks, nearest_centres
from memory.compiled import kernel
from memory.designs import Floats, Ints

if TYPE_CHECKING:
    from cbr.families.algorithms.gower import Gower

Value = TypeVar("Value")

MAX_PAIRED = 15_000
"""The most parts for which the distance of every pair is held: 0.9 GB."""


class Merges(NamedTuple):
    """A hierarchy from the bottom up: step i joins the groups that hold the two items of `pairs[i]`."""

    pairs: Ints
    heights: Floats

    def cut(self, k: int) -> Ints:
        """Each item's group when k are left."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        count = len(self.pairs) + 1
        joined = self.pairs[: max(count - k, 0)]
        graph = coo_array((np.ones(len(joined)), (joined[:, 0], joined[:, 1])), shape=(count, count))
        return connected_components(graph, directed=False)[1].astype(np.int64)


class Partition(NamedTuple):
    """`labels` run from 0, with none unused. Fuzzy clusters have `centres`, and a hierarchy `merges` of its labels."""

    labels: Ints
    centres: Floats | None = None
    merges: Merges | None = None


class Space:
    """At least one point and, if `gower` is given, another distance between them. Runs share what it computes."""

    def __init__(self, points: Floats, gower: "Gower | None" = None) -> None:
        self.points = np.array(points, np.float64, order="C")
        self.gower = gower
        self._known: dict[str, Any] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.points)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker on another machine computes the rest faster than it could be sent.
        return Space, (self.points, self.gower)

    def once(self, name: str, work: Callable[[], Value]) -> Value:
        if name not in self._known:
            with self._lock:
                if name not in self._known:
                    self._known[name] = work()
        return self._known[name]

    @property
    def blocks(self) -> Blocks:
        return self.once("blocks", lambda: make_blocks(self.points))

    @property
    def distances(self) -> NDArray[np.float32]:
        """Of every pair. Callers keep to `MAX_PAIRED` points."""
        return self.once("distances", self._all_distances)

    @property
    def twins(self) -> Ints:
        """Ints from 0 that are equal for identical points alone."""
        return self.once("twins", self._number_twins)

    @property
    def distinct(self) -> int:
        return self.once("distinct", lambda: int(self.twins.max()) + 1)

    def assign(self, centres: Floats, k: int) -> tuple[Ints, Floats]:
        """Each point's nearest of k centres, and those centres. One that wins nothing moves to a badly served point."""
        centres = np.concatenate([centres, np.repeat(centres[:1], k - len(centres), axis=0)])
        while True:
            labels, gaps = nearest_centres(self.blocks, centres)
            idle = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
            if not len(idle):
                return labels, centres
            if not gaps.any():
                used, labels = np.unique(labels, return_inverse=True)
                return labels, centres[used]
            centres[idle] = self.points[np.argpartition(gaps, -len(idle))[-len(idle) :]]

    def _all_distances(self) -> NDArray[np.float32]:
        from scipy.spatial.distance import cdist

        distances = np.empty((len(self), len(self)), np.float32)
        for start in range(0, len(self), 256):
            rows = slice(start, start + 256)
            distances[rows] = self.gower.between(rows) if self.gower else cdist(self.points[rows], self.points)
        return distances

    def _number_twins(self) -> Ints:
        if self.gower:
            return np.unique([row.argmin() for row in self.distances], return_inverse=True)[1]
        rows = (self.points + 0.0).view(f"V{self.points[0].nbytes}").ravel()  # adding zero turns −0 into 0
        return np.unique(rows, return_inverse=True)[1]


def cluster_means(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The mean and the size of each cluster up to the highest label; an empty one has the mean 0."""
    sums, sizes = _sums(np.ascontiguousarray(points), labels, labels.max() + 1)
    return sums / np.maximum(sizes, 1)[:, None], sizes


@kernel
def _sums(points: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    sums, sizes = np.zeros((k, points.shape[1])), np.zeros(k)
    for row in range(len(points)):
        sizes[labels[row]] += 1
        for dimension in range(points.shape[1]):
            sums[labels[row], dimension] += points[row, dimension]
    return sums, sizes
