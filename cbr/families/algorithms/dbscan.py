"""DBSCAN, with the radius searched for the wanted number of clusters. Each noise point is a cluster of its own.

A point is a core point at every radius from the distance of its fourth nearest point (itself counted), and two core
points are connected from the radius at which a minimum spanning tree joins them. So one tree serves every radius.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from cbr.families.algorithms.space import Merges, Partition, Space
from memory.designs import Floats, Ints

MIN_POINTS = 4  # the usual value for few dimensions


class _Density(NamedTuple):
    core_from: Floats
    connections: Merges
    border_from: Floats  # the least radius at which a core point reaches each point
    reached_by: Ints


def dbscan(space: Space, k: int, rng: np.random.Generator | None = None) -> Partition:
    """At the least radius that leaves at most k clusters."""
    density = space.once("density", lambda: _density(space))
    radii = np.unique(np.concatenate([[0], density.connections.heights, density.border_from]))
    radius = radii[bisect_left(radii, True, key=lambda radius: labels_at(space, radius).max() < k)]
    return Partition(labels_at(space, radius))


def labels_at(space: Space, radius: float) -> Ints:
    density = space.once("density", lambda: _density(space))
    groups = density.connections.cut(int((density.connections.heights > radius).sum()) + 1)
    unless_core = np.where(density.border_from <= radius, groups[density.reached_by], len(space) + space.twins)
    return np.unique(np.where(density.core_from <= radius, groups, unless_core), return_inverse=True)[1]


def _density(space: Space) -> _Density:
    count, rank = len(space), min(MIN_POINTS, len(space)) - 1
    core_from = np.array([np.partition(row, rank)[rank] for row in space.distances])
    border_from, reached_by = np.empty(count), np.empty(count, np.int64)
    pairs, heights = np.empty((count, 2), np.int64), np.empty(count)
    outside, link, cost = np.ones(count, bool), np.zeros(count, np.int64), np.full(count, np.inf, np.float32)
    for step in range(count):  # Prim's algorithm
        point = cost.argmin()
        pairs[step], heights[step] = (link[point], point), cost[point]
        outside[point], cost[point] = False, np.inf
        reach = np.maximum(space.distances[point], core_from)
        reached_by[point], border_from[point] = reach.argmin(), reach.min()
        mutual = np.maximum(reach, core_from[point])
        nearer = outside & (mutual < cost)
        link[nearer], cost[nearer] = point, mutual[nearer]
    order = 1 + np.argsort(heights[1:], kind="stable")
    return _Density(core_from, Merges(pairs[order], heights[order]), border_from, reached_by)
