"""A genetic algorithm whose genes are centres: tournaments, one-point crossover, mutation, and the fittest survive."""

import numpy as np

from cbr.families.algorithms.population import GENERATIONS, SIZE, errors, first_population, fittest
from cbr.families.algorithms.space import Partition, Space

_MUTATION = 0.5
"""The chance that a child has one centre moved to a random point."""


def ga(space: Space, k: int, rng: np.random.Generator) -> Partition:
    population = first_population(space, k, rng)
    found, genes = errors(space, population), population.shape[1]
    for _ in range(GENERATIONS):
        one, other = rng.integers(SIZE, size=(2, 2, SIZE))
        mothers, fathers = population[np.where(found[one] <= found[other], one, other)]
        children = np.where(np.arange(genes)[:, None] <= rng.integers(genes, size=(SIZE, 1, 1)), mothers, fathers)
        mutants = np.flatnonzero(rng.random(SIZE) < _MUTATION)
        children[mutants, rng.integers(genes, size=len(mutants))] = rng.choice(space.points, len(mutants))
        population, found = np.concatenate([population, children]), np.concatenate([found, errors(space, children)])
        survivors = np.argsort(found, kind="stable")[:SIZE]
        population, found = population[survivors], found[survivors]
    return fittest(space, population, found)
