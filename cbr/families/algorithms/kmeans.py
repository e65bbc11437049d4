"""K-Means: Lloyd's iteration from greedy k-means++ seeds."""

import numpy as np

from cbr.families.algorithms.nearest import spread_seeds
from cbr.families.algorithms.space import Partition, Space, cluster_means
from memory.designs import Floats, Ints

_ROUNDS = 300
_SETTLED = 10_000
"""Iteration ends when fewer than one point in this many changes its cluster."""


def kmeans(space: Space, k: int, rng: np.random.Generator) -> Partition:
    return Partition(lloyd(space, seed_centres(space, k, rng)))


def seed_centres(space: Space, k: int, rng: np.random.Generator) -> Floats:
    return space.points[spread_seeds(space.blocks, k, rng, trials=2 + int(np.log(k)))]


def lloyd(space: Space, centres: Floats, rounds: int = _ROUNDS) -> Ints:
    """Assign points to centres and move centres to their points' means, in turn."""
    labels, _ = space.assign(centres, len(centres))
    for _round in range(rounds):
        before = labels
        labels, _ = space.assign(cluster_means(space.points, labels)[0], len(centres))
        if np.count_nonzero(labels != before) * _SETTLED < len(labels):
            break
    return labels


def refine(space: Space, labels: Ints, rounds: int = _ROUNDS) -> Ints:
    """K-means from another algorithm's result."""
    return lloyd(space, cluster_means(space.points, labels)[0], rounds)
