"""Particle swarm optimisation of the centres, with a global best."""

import numpy as np

from cbr.families.algorithms.population import GENERATIONS, errors, first_population, fittest
from cbr.families.algorithms.space import Partition, Space

_INERTIA, _PULL = 0.7298, 1.49618  # Clerc and Kennedy's constriction, under which a swarm settles


def pso(space: Space, k: int, rng: np.random.Generator) -> Partition:
    positions = first_population(space, k, rng)
    velocities, top_speed = np.zeros_like(positions), np.ptp(positions, axis=0) / 2
    bests, best_errors = positions.copy(), errors(space, positions)
    for _ in range(GENERATIONS):
        own, social = _PULL * rng.random((2, *positions.shape))
        leader = bests[best_errors.argmin()]
        velocities = _INERTIA * velocities + own * (bests - positions) + social * (leader - positions)
        velocities = velocities.clip(-top_speed, top_speed)
        positions = positions + velocities
        found = errors(space, positions)
        better = found < best_errors
        bests[better], best_errors[better] = positions[better], found[better]
    return fittest(space, bests, best_errors)
