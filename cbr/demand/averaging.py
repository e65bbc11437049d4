"""Bayesian averaging over a few models, with their prior learned from the other parts of the same kind."""

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 8  # of expectation-maximisation
_PRIOR_PARTS = 20
"""The stated prior counts as this many parts, so that it rules in a small castbook and fades in a large one."""


def model_weights(log_likelihood: NDArray[np.float64], prior: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each part (row), weights that sum to 1 over the models (columns)."""
    likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -200))
    learned = prior = prior / prior.sum()
    for _ in range(_ROUNDS):  # expectation-maximisation
        chosen = learned * (1 / (likelihood @ learned) @ likelihood)
        learned = (chosen + _PRIOR_PARTS * prior) / (len(likelihood) + _PRIOR_PARTS)
    likelihood *= learned
    return likelihood / (likelihood @ np.ones(len(prior)))[:, None]
