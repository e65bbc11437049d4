"""K-Medoids by FasterPAM, written from the description by Schubert and Rousseeuw (2021)."""

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.space import Partition, Space
from memory.compiled import inlined, kernel
from memory.designs import Ints

Distances = NDArray[np.float32]
_PASSES = 100


def kmedoids(space: Space, k: int, rng: np.random.Generator) -> Partition:
    return Partition(space.distances[medoids(space, k, rng)].argmin(axis=0))


def medoids(space: Space, k: int, rng: np.random.Generator) -> Ints:
    """The rows of k points such that no swap of one for another point lowers the summed distance to them."""
    if k == 1:
        return space.distances.sum(axis=1, dtype=np.float64).argmin(keepdims=True)
    candidates = rng.permutation(np.unique(space.twins, return_index=True)[1])
    chosen = candidates[:k].copy()
    _swap(space.distances, chosen, candidates)
    return chosen


@inlined
def _rank(distances: Distances, chosen: Ints, point: int, slots: Ints, gaps: Distances) -> None:
    """Find a point's nearest and second nearest medoids."""
    nearest, second, least, next_least = 0, 0, np.inf, np.inf
    for slot in range(len(chosen)):
        distance = distances[point, chosen[slot]]
        if distance < least:
            nearest, second, least, next_least = slot, nearest, distance, least
        elif distance < next_least:
            second, next_least = slot, distance
    slots[0, point], slots[1, point], gaps[0, point], gaps[1, point] = nearest, second, least, next_least


@kernel
def _swap(distances: Distances, chosen: Ints, candidates: Ints) -> None:
    count, k = len(distances), len(chosen)
    slots, gaps = np.empty((2, count), np.int64), np.empty((2, count), np.float32)
    for point in range(count):
        _rank(distances, chosen, point, slots, gaps)
    removal, change = np.empty(k), np.empty(k)
    idle = 0
    for turn in range(_PASSES * len(candidates)):
        if idle == len(candidates):
            break
        if idle == 0:  # the medoids have changed, and with them the loss from removing each
            removal[:] = 0.0
            for point in range(count):
                removal[slots[0, point]] += np.float64(gaps[1, point]) - gaps[0, point]
        idle += 1
        candidate = candidates[turn % len(candidates)]
        if gaps[0, candidate] == 0:
            continue
        for slot in range(k):
            change[slot] = removal[slot]
        shared = 0.0
        for point in range(count):
            if distances[candidate, point] < gaps[1, point]:
                distance = np.float64(distances[candidate, point])
                shared += min(distance - gaps[0, point], 0.0)
                change[slots[0, point]] += max(distance, gaps[0, point]) - gaps[1, point]
        leaving, least = 0, change[0]
        for slot in range(k):
            if change[slot] < least:
                leaving, least = slot, change[slot]
        # The margin keeps rounding from swapping two equally good medoids for ever.
        if least + shared < -1e-12 * removal[leaving]:
            chosen[leaving], idle = candidate, 0
            for point in range(count):
                if distances[candidate, point] < gaps[1, point] or leaving in (slots[0, point], slots[1, point]):
                    _rank(distances, chosen, point, slots, gaps)
