"""Robust regression, for expected values and for the size of their errors."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from memory.designs import Floats


def robust_spread(errors: Floats, least: float = 0.01) -> float:
    """The standard deviation that the bulk of `errors` would have if it were normal."""
    return max(1.4826 * float(np.median(np.abs(errors))), least)


def robust_weights(errors: Floats, least: float = 0.02) -> Floats:
    """Weights near one for ordinary errors and near zero for gross ones."""
    # Where most parts share one price their spread is nil, and a whole other kind of part would count as errors.
    spread = max(robust_spread(errors, least), float(np.quantile(np.abs(errors), 0.9, method="lower")) / 3)
    return 1 / (1 + (errors / (2.5 * spread)) ** 2)


def robust_ridge(inputs: Floats | csr_array, target: Floats, penalties: Floats, rounds: int = 4) -> Floats:
    """Coefficients by least squares, reweighted so that gross errors lose their pull."""
    width, transposed, squares = inputs.shape[1], inputs.T, (inputs * inputs).T
    # Only errors of orders of magnitude start with no weight, so that an expensive kind of part can still be fitted.
    coefficients, weights = np.zeros(width), robust_weights(target - np.median(target), least=1.0)

    def normal(vector: Floats) -> Floats:
        return transposed @ (weights * (inputs @ vector)) + penalties * vector

    def precondition(vector: Floats) -> Floats:
        return vector / diagonal

    for _ in range(rounds if width else 0):
        diagonal = squares @ weights + penalties
        system, inverse = (LinearOperator((width, width), step, dtype=float) for step in (normal, precondition))
        coefficients = cg(system, transposed @ (weights * target), coefficients, rtol=1e-4, maxiter=40, M=inverse)[0]
        weights = robust_weights(target - inputs @ coefficients)
    return coefficients


def fit_spreads(errors: Floats, predictors: Floats, powers: Sequence[float], usual: float) -> Floats:
    """The scale of each error, as a product of powers of its positive `predictors`. No power is negative.

    `powers` and the `usual` scale are what is assumed until the errors show otherwise.
    """
    terms = np.column_stack([np.ones(len(errors)), np.log(predictors / np.median(predictors, axis=0))])
    fitted = prior = np.array([np.log(usual), *powers])
    for _ in range(15):  # Fisher scoring for Student's t with three degrees of freedom
        ratios = errors**2 / np.exp(2 * np.clip(terms @ fitted, -20, 20))
        gradient = terms.T @ (4 * ratios / (3 + ratios) - 1) - 10 * (fitted - prior)
        fitted = fitted + np.linalg.solve(1.5 * terms.T @ terms + 10 * np.eye(len(prior)), gradient)
        fitted[1:] = np.maximum(fitted[1:], 0)
    return np.exp(np.clip(terms @ fitted, -5, 3))
