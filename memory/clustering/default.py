"""The default families: Ward's hierarchy, cut where the silhouette is best, then k-means. It holds no matrix."""

import numpy as np

from memory.clustering.indices import silhouette
from memory.clustering.kmeans import refine
from memory.clustering.nearest import Floats, Labels, nearest_centres, spread_seeds
from memory.clustering.space import Merges, Partition, Space, cluster_means
from memory.clustering.ward import ward_merges
from memory.progress import stage

MOST_FAMILIES = 10_000
_CELLS = 16_000
"""Ward's time grows with the square of the points, so more than this many are first gathered into as many cells."""
_MOST_CHOSEN = 4_000
_STRONG = 0.7
"""Kaufman and Rousseeuw's silhouette for a strong structure."""


def default_labels(points: Floats, k: int | None = None) -> Labels:
    """A family from 0 for each prepared point. k is chosen if not given, and never exceeds the distinct points."""
    if not len(points):
        return np.empty(0, np.int64)
    space = Space(points)
    return ward_then_kmeans(space, min(k, space.distinct) if k else choose_k(space)).labels


def ward_then_kmeans(space: Space, k: int, rng: np.random.Generator | None = None) -> Partition:
    labels = _cut(space, k)
    with stage("Refining families"):
        return Partition(refine(space, labels, rounds=300 if len(space) <= _CELLS else 15))


def useful_ks(count: int) -> tuple[int, int]:
    """The range of k that suits a catalogue: from half the root of its size to families of three."""
    most = max(min(count // 3, round(16 * count**0.5), _MOST_CHOSEN), 2)
    return min(max(round(count**0.5 / 2), 2), most), most


def choose_k(space: Space) -> int:
    """The cut of Ward's hierarchy with the best silhouette.

    Almost any catalogue halves with a fair silhouette, which helps no buyer, so a k below the useful range counts
    only where the structure is strong.
    """
    if len(space) < 3 or space.distinct == 1:
        return 1
    least, most = (min(k, space.distinct) for k in useful_ks(len(space)))
    widths: dict[int, float] = {}

    def best_of(ks: Floats) -> int:
        for k in set(ks.round().astype(int).tolist()) - set(widths):
            width = silhouette(space, _cut(space, k))
            widths[k] = width if k >= least or width > _STRONG else -1
        return max(sorted(widths), key=widths.__getitem__)

    with stage("Choosing the number of families"):
        k = best_of(np.append(np.geomspace(2, most, 24), least))
        for step in (1.25, 1.06):
            k = best_of(np.geomspace(k / step, k * step, 9).clip(2, most))
    return k


def _cut(space: Space, k: int) -> Labels:
    cells, merges = space.once("cells", lambda: _hierarchy(space))
    return merges.cut(k)[cells]


def _hierarchy(space: Space) -> tuple[Labels, Merges]:
    """Each point's cell, and the merges of the cells."""
    cells = space.twins
    if space.distinct > _CELLS:
        # k-means++ gives an outlying part a cell of its own, where a plain sample would lose it.
        seeds = spread_seeds(space.blocks, _CELLS, np.random.default_rng(0))
        cells = nearest_centres(space.blocks, space.points[seeds])[0]
    return cells, ward_merges(*cluster_means(space.points, cells))
