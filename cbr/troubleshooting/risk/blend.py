"""Choosing each method's say, and correcting the blend, from predictions of cases that the methods had not seen."""

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.risk.logistic import logistic

Floats = NDArray[np.floating]

_HABIT = 2.0
"""How firmly the blend holds to the usual one, in squared errors: it matters only while cases are few."""
_CAUTION = 8.0
_LEAST_SAY = 0.02
_SUREST = 1e-4


def choose_blend(guesses: Floats, had: Floats, usual: Floats) -> Floats:
    """The shares, summing to 1, with the least squared error. `guesses` has shape (cases, methods, defects)."""
    from scipy.optimize import nnls

    errors = (guesses - had[:, None]).transpose(1, 0, 2).reshape(len(usual), -1)
    departures = np.eye(len(usual)) - usual
    loss = (errors @ errors.T).astype(np.float64) + _HABIT * departures @ departures.T
    # On the simplex the loss is w·Lw, whose minimum has the direction of that of |Rw|² + (1 − Σw)², where L = RᵀR.
    values, vectors = np.linalg.eigh(loss / loss.trace())
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    say, _ = nnls(np.vstack([root, np.ones(len(usual))]), np.r_[np.zeros(len(usual)), 1], maxiter=1000)
    say[say < _LEAST_SAY * say.sum()] = 0
    return say / say.sum()


def calibrated(risks: Floats, base: Floats, calibration: Floats) -> Floats:
    log_odds, terms = _terms(risks, base)
    return logistic(log_odds + sum(weight * term for weight, term in zip(calibration, terms, strict=True)))


def fit_calibration(risks: Floats, base: Floats, had: Floats) -> Floats:
    """Logistic regression on `_terms`, held toward no correction. It is dropped unless the squared error falls."""
    from scipy.optimize import minimize

    log_odds, terms = _terms(risks, base)
    table = np.stack([np.broadcast_to(term, had.shape).ravel() for term in terms])
    log_odds, truth = log_odds.ravel(), had.ravel()

    def loss(weights: Floats) -> tuple[float, Floats]:
        corrected = log_odds + weights @ table
        surprise = np.logaddexp(0, corrected).sum() - truth @ corrected
        return surprise + _CAUTION * weights @ weights, table @ (logistic(corrected) - truth) + 2 * _CAUTION * weights

    none = np.zeros(len(terms))
    fitted = minimize(loss, none, jac=True, method="L-BFGS-B", bounds=[(-0.9, 2)] * len(terms), tol=1e-6).x
    return fitted if np.square(calibrated(risks, base, fitted) - had).sum() < np.square(risks - had).sum() else none


def _terms(risks: Floats, base: Floats) -> tuple[Floats, list[Floats]]:
    """The log odds of (cases, defects), and what may correct them.

    That is: how far each stands out from its base rate, how much the other defects add up to (they may exclude
    each other), and a constant.
    """
    log_odds, others = _log_odds(risks), risks.sum(axis=1, keepdims=True) - risks
    crowding = np.log((others + 0.3) / (base.sum() - base + 0.3))
    return log_odds, [log_odds - _log_odds(base), crowding, np.ones(1)]


def _log_odds(risks: Floats) -> Floats:
    held = np.minimum(np.maximum(risks, _SUREST), 1 - _SUREST)
    return np.log(held / (1 - held))
