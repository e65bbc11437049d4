"""What PSO, GA and DE share. An individual is k centres; a population has the shape (SIZE, k, dimensions)."""

import numpy as np

from cbr.families.algorithms.kmeans import seed_centres
from cbr.families.algorithms.nearest import BLOCK, nearest_centres
from cbr.families.algorithms.space import Partition, Space
from memory.compiled import inlined, kernel
from memory.designs import Floats, Ints

SIZE = 16  # individuals
GENERATIONS = 28  # with SIZE, this sets the time of a run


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
    blocks, genes = space.blocks, population.transpose(1, 2, 0).copy()
    least, most = population.min(axis=0).T.copy(), population.max(axis=0).T.copy()
    guesses = nearest_centres(blocks, population[0])[0][blocks.rows]
    explained = _explained(blocks.size, blocks.values, blocks.low, blocks.high, guesses, genes, least, most)
    return (space.points**2).sum() - explained


def fittest(space: Space, population: Floats, found: Floats) -> Partition:
    return Partition(space.assign(population[found.argmin()], population.shape[1])[0])


@inlined
def _offer(
    values: Floats, block: int, lane: int, genes: Floats, gene: int, found: Floats, best: Floats, winner: Ints
) -> float:
    """Let one centre of every individual compete for a point. Gives the furthest that any individual leaves it."""
    size = genes.shape[2]
    for individual in range(size):
        found[individual] = 0.0
    for dimension in range(genes.shape[1]):
        at = values[block, dimension, lane]
        for individual in range(size):
            step = genes[gene, dimension, individual] - at
            found[individual] += step * step
    furthest = 0.0
    for individual in range(size):
        winner[lane, individual] = gene if found[individual] < best[lane, individual] else winner[lane, individual]
        best[lane, individual] = min(found[individual], best[lane, individual])
    for individual in range(size):
        furthest = max(furthest, best[lane, individual])
    return furthest


@kernel
def _explained(
    count: int, values: Floats, low: Floats, high: Floats, guesses: Ints, genes: Floats, least: Floats, most: Floats
) -> Floats:
    """For each individual, the sum over its clusters of size × |mean|².

    All individuals are scored in one pass. Centre j of each lies in the box from `least` to `most`, so a box that is
    further from a point than any individual's best centre so far, beginning with its guess, is skipped for them all.
    """
    k, dimensions, size = genes.shape
    sums = np.zeros((k, size, dimensions + 1))
    best, winner, found = np.empty((BLOCK, size)), np.zeros((BLOCK, size), np.int64), np.empty(size)
    reach, from_block, from_point = np.empty(BLOCK), np.empty(k), np.empty(BLOCK)
    for block in range(len(values)):
        lanes, furthest = min(BLOCK, count - block * BLOCK), 0.0
        best[:] = np.inf
        for lane in range(lanes):
            reach[lane] = _offer(values, block, lane, genes, guesses[block, lane], found, best, winner)
            furthest = max(furthest, reach[lane])
        from_block[:] = 0.0
        for dimension in range(dimensions):
            bottom, top = low[dimension, block], high[dimension, block]
            for gene in range(k):
                step = max(least[dimension, gene] - top, bottom - most[dimension, gene], 0.0)
                from_block[gene] += step * step
        for gene in range(k):
            if from_block[gene] < furthest:
                from_point[:] = 0.0
                for dimension in range(dimensions):
                    bottom, top = least[dimension, gene], most[dimension, gene]
                    for lane in range(BLOCK):
                        at = values[block, dimension, lane]
                        step = at - min(max(at, bottom), top)
                        from_point[lane] += step * step
                for lane in range(lanes):
                    if from_point[lane] < reach[lane] and gene != guesses[block, lane]:
                        reach[lane] = _offer(values, block, lane, genes, gene, found, best, winner)
        for lane in range(lanes):
            for individual in range(size):
                gene = winner[lane, individual]
                sums[gene, individual, dimensions] += 1
                for dimension in range(dimensions):
                    sums[gene, individual, dimension] += values[block, dimension, lane]
    explained = np.zeros(size)
    for gene in range(k):
        for individual in range(size):
            for dimension in range(dimensions):
                explained[individual] += sums[gene, individual, dimension] ** 2 / max(
                    sums[gene, individual, dimensions], 1
                )
    return explained
