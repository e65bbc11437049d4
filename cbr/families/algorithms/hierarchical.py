"""Hierarchical clustering: agglomerative, by any of four linkages, and divisive."""

import heapq
from typing import Literal

import numpy as np

from cbr.families.algorithms.space import Merges, Partition, Space
from cbr.families.algorithms.ward import ward_merges
from memory.designs import Floats, Ints

Linkage = Literal["ward", "average", "complete", "single"]


def agglomerative(space: Space, k: int, rng: np.random.Generator | None = None, linkage: Linkage = "ward") -> Partition:
    merges = space.once(linkage, lambda: _merges(space, linkage))
    labels, above = merges.cut(k), slice(len(space) - k, None)
    return Partition(labels, merges=Merges(labels[merges.pairs[above]], merges.heights[above]))


def divisive(space: Space, k: int, rng: np.random.Generator | None = None) -> Partition:
    """Bisect the cluster with the largest SSE until there are k. A split's height is the root of twice that SSE."""
    labels = np.zeros(len(space), np.int64)
    waiting: list[tuple[float, int, Ints]] = []

    def add(label: int, rows: Ints) -> None:
        labels[rows] = label
        if np.ptp(space.twins[rows]):
            heapq.heappush(waiting, (-len(rows) * float(space.points[rows].var(axis=0).sum()), label, rows))

    add(0, np.arange(len(space)))
    pairs, errors = np.empty((k - 1, 2), np.int64), np.empty(k - 1)
    for new in range(1, k):
        error, label, rows = heapq.heappop(waiting)
        side = _bisect(space.points[rows])
        add(label, rows[~side])
        add(new, rows[side])
        pairs[-new], errors[-new] = (label, new), -error
    return Partition(labels, merges=Merges(pairs, np.sqrt(2 * errors)))


def _merges(space: Space, linkage: Linkage) -> Merges:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist, squareform

    if linkage == "ward" and not space.gower:
        return ward_merges(space.points, np.ones(len(space)))
    distances = squareform(space.distances, checks=False) if space.gower else pdist(space.points)
    # Ward needs a Euclidean distance, which the root of Gower's is.
    steps = hierarchy.linkage(np.sqrt(distances) if linkage == "ward" else distances, linkage)
    joined, member = steps[:, :2].astype(np.int64), list(range(len(space)))
    for group in joined[:, 0].tolist():
        member.append(member[group])
    return Merges(np.array(member)[joined], steps[:, 2])


def _bisect(points: Floats) -> np.ndarray:
    """Two-means, starting from the two sides of the principal axis."""
    centred = points - points.mean(axis=0)
    side = points[:, np.ptp(points, axis=0).argmax()]
    side = side > side.min()  # stands where the points are too close for rounding to tell more
    moved = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    for _ in range(50):
        if moved.all() or not moved.any() or (moved == side).all():
            break
        side = moved
        here, there = centred[side].mean(axis=0), centred[~side].mean(axis=0)
        moved = (centred - (here + there) / 2) @ (here - there) > 0
    return side
