"""Fuzzy C-Means, with the usual fuzziness m = 2, for which a membership goes as 1 / distance²."""

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.kmeans import seed_centres
from cbr.families.algorithms.space import Partition, Space
from memory.compiled import kernel
from memory.designs import Floats

_ROUNDS = 100
_SETTLED = 1e-4
"""Iteration ends when the cost falls by less than this share."""
_TOUCH = 1e-18
"""Added to squared distances, so that a point on a centre belongs to it alone and nothing is divided by zero."""


def fcm(space: Space, k: int, rng: np.random.Generator) -> Partition:
    centres, before = seed_centres(space, k, rng), np.inf
    for _ in range(_ROUNDS):
        centres, cost = fuzzy_step(space.points, centres)
        if cost >= before * (1 - _SETTLED):
            break
        before = cost
    return Partition(*space.assign(centres, k))


def fuzzy_step(points: Floats, centres: Floats) -> tuple[Floats, float]:
    """The centres after one round, and the cost before it."""
    # Single precision doubles the speed, and is ample once the points are about the origin.
    origin = centres.mean(axis=0)
    sums, cost = _weighted_sums((points - origin).astype(np.float32), (centres - origin).T.astype(np.float32, "C"))
    return np.where(sums[-1] > 0, sums[:-1] / np.maximum(sums[-1], 1e-400) + origin[:, None], centres.T).T, cost


def memberships(points: Floats, centres: Floats) -> Floats:
    """Of shape (points, centres); each row sums to 1."""
    from scipy.spatial.distance import cdist

    closeness = 1 / (cdist(points, centres, "sqeuclidean") + _TOUCH)
    return closeness / closeness.sum(axis=1, keepdims=True)


@kernel
def _weighted_sums(points: NDArray[np.float32], centres: NDArray[np.float32]) -> tuple[Floats, float]:
    """For each centre, the points' sums weighted by membership² and, in a last row, the sum of those weights."""
    dimensions, k = centres.shape
    sums, recent = np.zeros((dimensions + 1, k)), np.zeros((dimensions + 1, k), np.float32)
    weights, cost = np.zeros(k + -k % 4, np.float32), 0.0
    for row in range(len(points)):
        for centre in range(k):
            weights[centre] = _TOUCH
        for dimension in range(dimensions):
            at = points[row, dimension]
            for centre in range(k):
                step = centres[dimension, centre] - at
                weights[centre] += step * step
        for centre in range(k):
            weights[centre] = np.float32(1) / weights[centre]
        a = b = c = d = np.float32(0)  # four sums at once, since each addition waits for the one before
        for four in range(len(weights) // 4):
            a, b = a + weights[4 * four], b + weights[4 * four + 1]
            c, d = c + weights[4 * four + 2], d + weights[4 * four + 3]
        share = np.float32(1) / (a + b + c + d)
        cost += float(share)
        for centre in range(k):
            # The floor keeps the square out of the subnormal range, where arithmetic is slow.
            membership = max(weights[centre] * share, np.float32(1e-15))
            weights[centre] = membership * membership
            recent[dimensions, centre] += weights[centre]
        for dimension in range(dimensions):
            at = points[row, dimension]
            for centre in range(k):
                recent[dimension, centre] += weights[centre] * at
        if row % 256 == 255 or row == len(points) - 1:
            for dimension in range(dimensions + 1):
                for centre in range(k):
                    sums[dimension, centre] += recent[dimension, centre]
                    recent[dimension, centre] = 0
    return sums, cost
