"""Penalised logistic regression for many defects at once, by coordinate descent."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.risk.inputs import Inputs
from memory.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WAVES = 4
"""A measure's effect is a sum of this many cosines of its rank. They average zero, so a blank measure has no effect."""
_ORDERS = np.arange(1, WAVES + 1, dtype=np.float32)
_LANES = 16
_MOST_SWEEPS = 20

Floats = NDArray[np.float32]


class Penalty(NamedTuple):
    lasso: float
    ridge: float


def waves(ranks: Floats) -> Floats:
    """Shape (designs, measures × WAVES). Quicker waves are smaller, and so held back more by a penalty."""
    values: NDArray = np.cos(ranks[:, :, None] * (np.float32(np.pi) * _ORDERS)) / _ORDERS
    values[np.isnan(values)] = 0
    return values.reshape(len(ranks), ranks.shape[1] * WAVES)


def logistic(log_odds: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-np.minimum(np.maximum(log_odds, -30), 30)))


def logistic_risks(weights: Floats, inputs: Inputs) -> Floats:
    """`weights` has shape (inputs + waves, penalties, defects); the answer (designs, penalties, defects)."""
    flat = weights.reshape(len(weights), weights[0].size)
    log_odds = np.add.reduceat(flat[inputs.features.items], inputs.features.starts[:-1])
    log_odds += waves(inputs.ranks) @ flat[inputs.width :]
    return logistic(log_odds).reshape(len(log_odds), *weights.shape[1:])


def design_matrix(inputs: Inputs) -> "csr_array":
    """Shape (designs, inputs + waves)."""
    from scipy.sparse import csr_array, hstack

    starts, features = inputs.features
    present = csr_array((np.ones(len(features), np.float32), features, starts), shape=(len(starts) - 1, inputs.width))
    return hstack([present, csr_array(waves(inputs.ranks))], format="csr")


def fit_logistic(inputs: Inputs, had: Floats, penalties: Sequence[Penalty]) -> Floats:
    """Weights for `logistic_risks`, from ones and zeros of shape (designs, defects). Each fit starts from the last."""
    by_row = design_matrix(inputs)
    by_column = by_row.tocsc()
    columns = by_column.indptr.astype(np.int64), by_column.indices.astype(np.int32), by_column.data
    fitted = np.zeros((by_row.shape[1], len(penalties), had.shape[1]), np.float32)
    for first in range(0, had.shape[1], _LANES):
        target = np.ascontiguousarray(had[:, first : first + _LANES])
        weights = np.zeros((by_row.shape[1], target.shape[1]), np.float32)
        weights[0] = np.log((target.sum(0) + 0.5) / (len(had) - target.sum(0) + 0.5))
        risks = logistic(by_row @ weights)
        for place, (lasso, ridge) in enumerate(penalties):
            for _ in range(_MOST_SWEEPS):
                errors = target - risks
                # The floor shortens Newton's step at a surprising case, where it would overshoot; the optimum stays.
                curvature = np.maximum(risks * (1 - risks), np.abs(errors) / 3) + np.float32(1e-6)
                sums = np.stack([curvature.sum(0), errors.sum(0), *np.zeros((4, target.shape[1]), np.float32)])
                _sweep(*columns, curvature, errors, weights, sums, np.float32(lasso), np.float32(ridge))
                risks, before = logistic(by_row @ weights), risks
                if np.square(risks - before).sum() < 1e-4 * target.sum():
                    break
            fitted[:, place, first : first + _LANES] = weights
    return fitted


@kernel
def _sweep(
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
    values: Floats,
    curvature: Floats,
    errors: Floats,
    weights: Floats,
    sums: Floats,
    lasso: np.float32,
    ridge: np.float32,
) -> None:
    """Move each weight in turn to the optimum of the quadratic approximation, the intercept moving along with it.

    `sums` brings the column sums of `curvature` and `errors`, and four rows of scratch.
    """
    lanes = weights.shape[1]
    total, shift, slope, first, second, step = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    for k in range(lanes):
        shift[k] /= total[k]
    for column in range(1, len(starts) - 1):
        for k in range(lanes):
            slope[k] = first[k] = second[k] = 0
        for at in range(starts[column], starts[column + 1]):
            row, value = rows[at], values[at]
            for k in range(lanes):
                slope[k] += value * errors[row, k]
            for k in range(lanes):
                first[k] += value * curvature[row, k]
            for k in range(lanes):
                second[k] += value * value * curvature[row, k]
        for k in range(lanes):
            bend = max(second[k] - first[k] * first[k] / total[k], np.float32(0))
            pull = slope[k] - shift[k] * first[k] + bend * weights[column, k]
            step[k] = (pull - max(-lasso, min(lasso, pull))) / (bend + ridge) - weights[column, k]
            weights[column, k] += step[k]
            shift[k] -= step[k] * first[k] / total[k]
        for at in range(starts[column], starts[column + 1]):
            row, value = rows[at], values[at]
            for k in range(lanes):
                errors[row, k] -= value * step[k] * curvature[row, k]
    for k in range(lanes):
        weights[0, k] += shift[k]
