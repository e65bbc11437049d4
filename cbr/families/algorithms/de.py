"""Differential evolution of the centres: DE/rand/1 with binomial crossover."""

import numpy as np

from cbr.families.algorithms.population import GENERATIONS, SIZE, errors, first_population, fittest
from cbr.families.algorithms.space import Partition, Space

_WEIGHT, _CROSSOVER = 0.3, 0.3  # the paper's F and Cr


def de(space: Space, k: int, rng: np.random.Generator) -> Partition:
    population = first_population(space, k, rng)
    found, targets = errors(space, population), np.arange(SIZE)
    for _ in range(GENERATIONS):
        others = (targets[:, None] + 1 + rng.random((SIZE, SIZE - 1)).argsort(axis=1)[:, :3]) % SIZE
        base, minus, plus = population[others.T]
        crossed = rng.random(population.shape) <= _CROSSOVER
        crossed.reshape(SIZE, -1)[targets, rng.integers(population[0].size, size=SIZE)] = True
        trials = np.where(crossed, base + _WEIGHT * (plus - minus), population)
        tried = errors(space, trials)
        kept = tried <= found
        population[kept], found[kept] = trials[kept], tried[kept]
    return fittest(space, population, found)
