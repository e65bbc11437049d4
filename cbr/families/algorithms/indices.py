"""The paper's six indices of a partition, and the Borda count over them."""

from typing import NamedTuple

import numpy as np

from cbr.families.algorithms.names import HIGHER_IS_BETTER
from cbr.families.algorithms.space import Space, cluster_means
from memory.compiled import kernel
from memory.designs import Floats, Ints

EXACT_SILHOUETTE = 20_000
"""Above this many points, the silhouette is that of a sample, each against a sample of every cluster."""
_SAMPLED_POINTS, _SAMPLED_MEMBERS = 4_000, 200  # points in that sample, and of each cluster


class Indices(NamedTuple):
    """As the paper defines them: SSW and SSB sum plain distances. NaN where one is undefined, as CH for one cluster."""

    sse: float
    ssw: float
    ssb: float
    ch: float
    wb: float
    si: float


def indices(space: Space, labels: Ints) -> Indices:
    k, within = int(labels.max()) + 1, squared_errors(space, labels)
    ssw, ssb = float(np.sqrt(within).sum()), _separation(space, labels)
    ch = ssb / (k - 1) / (ssw / (len(space) - k)) if 1 < k < len(space) and ssw else np.nan
    return Indices(float(within.sum()), ssw, ssb, ch, k * ssw / ssb if ssb else np.nan, silhouette(space, labels))


def squared_errors(space: Space, labels: Ints) -> Floats:
    """Each point's squared distance from its cluster's mean.

    Gower's distance is a squared distance in some Euclidean space, so that this follows from the pairs alone.
    """
    if space.gower:
        own = _mean_distances(space, labels)[labels, np.arange(len(space))]
        return np.maximum(own - cluster_means(own[:, None], labels)[0][labels, 0] / 2, 0)
    steps = space.points - cluster_means(space.points, labels)[0][labels]
    return np.einsum("ij,ij->i", steps, steps)


def silhouette(space: Space, labels: Ints) -> float:
    """Rousseeuw's mean silhouette, in which a point alone in its cluster scores 0."""
    sizes = np.bincount(labels)
    if len(sizes) < 2:
        return np.nan
    sampled = np.arange(len(space))
    if space.gower:
        means = _mean_distances(space, labels)
        inside = means[labels, sampled] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
        means[labels, sampled] = np.inf
        outside = means.min(axis=0)
    else:
        shuffled, most = sampled, len(space)
        if len(space) > EXACT_SILHOUETTE:
            shuffled = space.once("shuffled", lambda: np.random.default_rng(0).permutation(len(space)))
            sampled, most = shuffled[:_SAMPLED_POINTS], _SAMPLED_MEMBERS
        # numpy sorts 16-bit keys by radix, in linear time.
        members = shuffled[np.argsort(labels[shuffled].astype(np.min_scalar_type(len(sizes))), kind="stable")]
        members = members[np.arange(len(space)) - np.repeat(np.cumsum(sizes) - sizes, sizes) < most]
        starts = np.concatenate([[0], np.cumsum(np.minimum(sizes, most))])
        centres = cluster_means(space.points[members], labels[members])[0]
        inside, outside = _inside_and_outside(space.points, labels, sampled, members, starts, centres.T.copy())
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), np.finfo(float).tiny)
    return float(np.where(sizes[labels[sampled]] > 1, widths, 0).mean())


def borda_points(index: str, values: Floats) -> Floats:
    """The rivals' points for one index: 1 for the worst, up to their number for the best. Ties share their points."""
    # Equal partitions may differ in an index's last digits, through the order of its sum.
    merits = np.array([float(f"{value:.9e}") for value in values]) * (1 if HIGHER_IS_BETTER[index] else -1)
    merits[np.isnan(merits)] = -np.inf
    return (merits[:, None] > merits).sum(axis=1) + ((merits[:, None] == merits).sum(axis=1) + 1) / 2


def _separation(space: Space, labels: Ints) -> float:
    """The summed distance of every pair of cluster means."""
    from scipy.spatial.distance import pdist

    if not space.gower:
        return float(pdist(cluster_means(space.points, labels)[0]).sum())
    across = cluster_means(_mean_distances(space, labels).T, labels)[0]
    squares = across - (across.diagonal()[:, None] + across.diagonal()) / 2
    return float(np.sqrt(np.maximum(squares, 0)).sum() / 2)


def _mean_distances(space: Space, labels: Ints) -> Floats:
    """From each cluster's members to each point: (clusters, points)."""
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), len(space)))
    for label, row in zip(labels.tolist(), space.distances, strict=True):
        sums[label] += row
    return sums / sizes[:, None]


@kernel
def _inside_and_outside(
    points: Floats, labels: Ints, sampled: Ints, members: Ints, starts: Ints, centres: Floats
) -> tuple[Floats, Floats]:
    """For each sampled point, the mean distance to the rest of its cluster and to the nearest other cluster.

    The mean distance to a cluster is at least that to its centre, which rules out all clusters but a few.
    """
    dimensions, k = centres.shape
    inside, outside, floor = np.zeros(len(sampled)), np.full(len(sampled), np.inf), np.empty(k)
    for place, row in enumerate(sampled):
        for cluster in range(k):
            floor[cluster] = 0.0
        for dimension in range(dimensions):
            at = points[row, dimension]
            for cluster in range(k):
                floor[cluster] += (centres[dimension, cluster] - at) ** 2
        cluster = labels[row]
        while cluster >= 0:
            total, others = 0.0, 0
            for slot in range(starts[cluster], starts[cluster + 1]):
                square = 0.0
                for dimension in range(dimensions):
                    square += (points[members[slot], dimension] - points[row, dimension]) ** 2
                total += np.sqrt(square)
                others += members[slot] != row
            if cluster == labels[row]:
                inside[place] = total / max(others, 1)
            else:
                outside[place] = min(outside[place], total / others)
            floor[cluster], cluster, least = np.inf, -1, outside[place] ** 2
            for rival in range(k):
                if floor[rival] < least:
                    cluster, least = rival, floor[rival]
    return inside, outside
