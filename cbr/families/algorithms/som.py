"""A self-organising map of k neurons, trained by Kohonen's batch rule."""

import numpy as np
from minisom import MiniSom

from cbr.families.algorithms.nearest import nearest_centres
from cbr.families.algorithms.space import Partition, Space, cluster_means
from memory.designs import Floats

_EPOCHS = 40
_FIRST_WIDTH, _LAST_WIDTH = 2 / 3, 0.15
"""Of the neighbourhood: as a share of the map's side, since a narrower start leaves maps twisted, and in neurons."""


def som(space: Space, k: int, rng: np.random.Generator) -> Partition:
    return Partition(space.assign(train_map(space, k, rng).get_weights().reshape(-1, space.points.shape[1])[:k], k)[0])


def train_map(space: Space, k: int, rng: np.random.Generator) -> MiniSom:
    """A map as near to square as may be, whose first k neurons, row by row, take part."""
    columns = int(np.ceil(k**0.5))
    grid = MiniSom(-(-k // columns), columns, space.points.shape[1], random_seed=rng.integers(2**32))
    grid.random_weights_init(space.points)
    # MiniSom's own training takes one point at a time, in Python.
    for width in np.geomspace(columns * _FIRST_WIDTH, _LAST_WIDTH, _EPOCHS):
        batch_update(space, grid.get_weights(), k, width)
    return grid


def batch_update(space: Space, weights: Floats, k: int, width: float) -> None:
    """Move each neuron to the mean of all points, weighted by a Gaussian of their winners' distance on the map."""
    rows, columns, dimensions = weights.shape
    means, sizes = cluster_means(space.points, nearest_centres(space.blocks, weights.reshape(-1, dimensions)[:k])[0])
    won = np.zeros((rows * columns, dimensions + 1))
    won[: len(sizes)] = np.c_[means * sizes[:, None], sizes]
    steps = np.arange(columns)
    pull = np.exp(-((steps[:, None] - steps) ** 2) / (2 * width**2))
    pull[pull < 1e-100] = 0  # products of less would be subnormal, and slow
    felt = pull @ (pull[:rows, :rows] @ won.reshape(rows, -1)).reshape(rows, columns, -1)
    np.divide(felt[..., :-1], felt[..., -1:], out=weights, where=felt[..., -1:] > 0)
