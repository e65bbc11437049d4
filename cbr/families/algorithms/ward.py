"""Ward's hierarchy by the nearest-neighbour chain, which needs no matrix and takes groups as well as points."""

import numpy as np

from cbr.families.algorithms.space import Merges
from memory.compiled import kernel
from memory.designs import Floats, Ints


def ward_merges(means: Floats, sizes: Floats) -> Merges:
    """Heights are those of scipy: the root of twice the rise in SSE."""
    pairs, costs = _chain(means.T.copy(), sizes.copy())
    order = np.argsort(costs, kind="stable")
    return Merges(pairs[order], np.sqrt(2 * costs[order]))


@kernel
def _chain(means: Floats, sizes: Floats) -> tuple[Ints, Floats]:
    dimensions, count = means.shape
    pairs, costs = np.empty((count - 1, 2), np.int64), np.empty(count - 1)
    items, chain, rises = np.arange(count), np.empty(count, np.int64), np.empty(count)
    bits = rises.view(np.int64)  # they order as the floats do, and their minimum is vectorised
    length = 0
    for left in range(count, 1, -1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip = chain[length - 1]
            for other in range(left):
                rises[other] = 0.0
            for dimension in range(dimensions):
                at = means[dimension, tip]
                for other in range(left):
                    step = means[dimension, other] - at
                    rises[other] += step * step
            size = sizes[tip]
            for other in range(left):
                rises[other] *= size * sizes[other] / (size + sizes[other])
            rises[tip] = np.inf
            least = bits[tip]
            for other in range(left):
                least = min(least, bits[other])
            # Taking the link before on a tie keeps the chain from running in a circle.
            if length > 1 and bits[chain[length - 2]] == least:
                break
            nearest = 0
            while bits[nearest] != least:
                nearest += 1
            chain[length] = nearest
            length += 1
        length -= 2
        kept, gone = min(chain[length], tip), max(chain[length], tip)
        pairs[count - left, 0], pairs[count - left, 1] = items[kept], items[gone]
        costs[count - left] = rises[chain[length]]
        sizes[kept] += sizes[gone]
        for dimension in range(dimensions):
            means[dimension, kept] += (means[dimension, gone] - means[dimension, kept]) * sizes[gone] / sizes[kept]
            means[dimension, gone] = means[dimension, left - 1]
        sizes[gone], items[gone] = sizes[left - 1], items[left - 1]
        for link in range(length):
            if chain[link] == left - 1:
                chain[link] = gone
    return pairs, costs
