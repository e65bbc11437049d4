"""Ward's hierarchy, cut and then refined by k-means: the default algorithm. It holds no matrix."""

import numpy as np

from cbr.families.algorithms.kmeans import refine
from cbr.families.algorithms.nearest import nearest_centres, spread_seeds
from cbr.families.algorithms.space import Merges, Partition, Space, cluster_means
from cbr.families.algorithms.ward import ward_merges
from memory.designs import Ints

CELLS = 16_000
"""Ward's time grows with the square of the points, so more than this many are first gathered into as many cells."""


def ward_then_kmeans(space: Space, k: int, rng: np.random.Generator | None = None) -> Partition:
    return Partition(refine(space, ward_cut(space, k), rounds=300 if len(space) <= CELLS else 15))


def ward_cut(space: Space, k: int) -> Ints:
    cells, merges = space.once("cells", lambda: _hierarchy(space))
    return merges.cut(k)[cells]


def _hierarchy(space: Space) -> tuple[Ints, Merges]:
    """Each point's cell, and the merges of the cells."""
    cells = space.twins
    if space.distinct > CELLS:
        # k-means++ gives an outlying part a cell of its own, where a plain sample would lose it.
        seeds = spread_seeds(space.blocks, CELLS, np.random.default_rng(0))
        cells = nearest_centres(space.blocks, space.points[seeds])[0]
    return cells, ward_merges(*cluster_means(space.points, cells))
