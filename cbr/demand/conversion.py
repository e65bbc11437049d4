"""The paper's data conversion, which brings a part's demand to the scale of its basis, and its measures of error.

Series are the rows of arrays of shape (parts, periods); `basis` repeats each part's basis. NaN is unknown.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Conversion = Literal["normal", "mean"]
Negatives = Literal["shift", "clip", "keep"]
Series = NDArray[np.float64]

SIGNAL_LIMIT = 4  # the paper's bound on the tracking signal
_ROUNDING = 1e-9
"""Differences within this share of the demand are the rounding of a conversion, not errors."""


class Errors(NamedTuple):
    """Of each part against its basis, over the periods that both know. A positive signal means more than the basis."""

    mad: Series
    mse: Series
    mape: Series  # in percent
    signal: Series
    peak_signal: Series  # the running signal that lies farthest from zero


def convert(demand: Series, basis: Series, conversion: Conversion) -> Series:
    """Give each part its basis's mean and, if `normal`, its deviation too. A constant part becomes that mean."""
    both = ~np.isnan(demand + basis)
    demand, basis = np.where(both, demand, np.nan), np.where(both, basis, np.nan)
    basis_mean = _mean(basis)
    departures = _without_rounding(demand - _mean(demand), demand)
    if conversion == "normal":
        variance = _mean(departures**2)
        departures *= np.sqrt(_mean((basis - basis_mean) ** 2) / np.where(variance > 0, variance, 1))
    return basis_mean + departures


def correct_negatives(
    converted: Series, basis: Series, groups: NDArray[np.int64], negatives: Negatives
) -> tuple[Series, Series]:
    """`shift` lifts each whole group, basis included, by its lowest negative value; `clip` sets such values to 0."""
    if negatives == "clip":
        return np.maximum(converted, 0), basis
    if negatives == "keep":
        return converted, basis
    lowest = np.zeros(groups.max(initial=0) + 1)
    np.fmin.at(lowest, groups, np.fmin.reduce(converted, axis=1, initial=0))
    return converted - lowest[groups, None], basis - lowest[groups, None]


def errors(demand: Series, basis: Series) -> Errors:
    """The part is the actual and its basis the forecast, as in the paper.

    In MAPE a period without demand counts 100%, or 0% if the basis had none either. Without errors the signal is 0.
    """
    error = _without_rounding(demand - basis, basis)
    size, actual = np.abs(error), np.abs(_without_rounding(demand, basis))
    running_size = np.nancumsum(size, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.where(actual > 0, size / actual, np.sign(size))
        running_mad = running_size / (~np.isnan(error)).cumsum(axis=1)
        # Rounded, so that a signal which is 0 or 4 by construction does not miss it by a hair.
        running = np.where(running_size > 0, np.nancumsum(error, axis=1) / running_mad, 0).round(9) + 0.0
    peak = np.take_along_axis(running, np.abs(running).argmax(axis=1, keepdims=True), axis=1)
    return Errors(_mean(size)[:, 0], _mean(error**2)[:, 0], 100 * _mean(share)[:, 0], running[:, -1], peak[:, 0])


def _mean(series: Series) -> Series:
    with np.errstate(invalid="ignore"):
        return np.nansum(series, axis=1, keepdims=True) / (~np.isnan(series)).sum(axis=1, keepdims=True)


def _without_rounding(differences: Series, scale: Series) -> Series:
    return np.where(np.abs(differences) <= _ROUNDING * _mean(np.abs(scale)), 0, differences)
