"""What PSO, GA and DE share. An individual is k centres; a population has the shape (SIZE, k, dimensions)."""

import numpy as np

from memory.clustering.kmeans import seed_centres
from memory.clustering.nearest import Floats, nearest_centres
from memory.clustering.space import Partition, Space, cluster_means

SIZE = 12
GENERATIONS = 28


def first_population(space: Space, k: int, rng: np.random.Generator) -> Floats:
    """K-means++ seeds in order of their first coordinate, and variants with each halfway to one of its points.

    So centre j stands for the same region in every individual. Without that, mixing two of them would mean nothing.
    """
    seeds = seed_centres(space, k, rng)
    labels, seeds = space.assign(seeds[np.argsort(seeds[:, 0])], k)
    sizes = np.bincount(labels)
    drawn = np.argsort(labels)[np.cumsum(sizes) - sizes + rng.integers(sizes, size=(SIZE, len(sizes)))]
    population = (seeds + space.points[drawn]) / 2
    population[0] = seeds
    return population


def errors(space: Space, population: Floats) -> Floats:
    """The fitness to minimise: the SSE of the partition that each individual's centres make."""
    total = space.once("squares", lambda: float((space.points**2).sum()))

    def error(centres: Floats) -> float:
        means, sizes = cluster_means(space.points, nearest_centres(space.blocks, centres)[0])
        return total - float(np.einsum("i,ij,ij->", sizes, means, means))

    return np.array([error(centres) for centres in population])


def fittest(space: Space, population: Floats, found: Floats) -> Partition:
    return Partition(space.assign(population[found.argmin()], population.shape[1])[0])
