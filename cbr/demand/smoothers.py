"""A small bank of damped-trend smoothers, run side by side on each part and averaged by how well each predicted it.

Each is the Kalman filter of a local level or trend with fixed variances. Its gains depend only on the number of periods
seen, so they are computed once; and a short history needs no starting values to be fitted.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.demand.averaging import model_weights
from cbr.demand.history import YEARS_READ
from memory.compiled import kernel
from memory.designs import Floats

_LEVEL_NOISES = (0, 0.004, 0.03, 0.2, 2)  # from a fixed level to one that follows every period
SMOOTHERS = np.array(
    [(level, 0, 0, 0.14) for level in _LEVEL_NOISES]
    + [(level, slope, 0.93, 0.016) for level in _LEVEL_NOISES for slope in (0.003, 0.03)]
    + [(level, slope, 0.9, 0.016) for level in (0, 0.06, 1) for slope in (0.0015, 0.025, 0.4)]
    + [(0, 0.1, 0.99, 0.004), (0, 1, 0.999, 0.001)]
)
"""By month: the variances of the level's step and of the slope, over that of the noise; the damping; the prior."""
_ERROR_DISCOUNT = 0.95
"""What an error still counts for a month later."""
_LEAD_MONTHS = 6
"""A smoother is judged on the next period and on the total of this many months, which is what a planner orders."""
_LEAD_WEIGHT = 2.0  # of the error in that total


class SmootherBank(NamedTuple):
    """Tables of shape (periods seen, smoothers), and then what is constant."""

    level_gain: Floats
    slope_gain: Floats
    precision: Floats  # of the next error, given the noise
    log_spread: Floats  # the discounted sum of the log variances of the errors so far
    slope_variance: Floats
    level_noise: Floats
    slope_noise: Floats
    damping: Floats
    memory: float
    lead: int


class SmootherFits(NamedTuple):
    """Of shape (parts, smoothers), and then by part."""

    level: Floats
    slope: Floats
    squares: Floats  # discounted, of the errors one period ahead
    lead_squares: Floats
    errors: Floats  # how many went into those sums, discounted alike
    unseen: Floats  # periods since the last known one
    seen: NDArray[np.int64]


class Outlook(NamedTuple):
    """Demand without its season, of shape (parts, horizon), and how many periods old each part's level is."""

    mean: Floats
    variance: Floats
    age: Floats


def smooth(demand: Floats, factors: Floats, horizon: int, temper: float) -> Outlook:
    """Every part needs a known period. `factors` start with the first period to come; `temper` tempers the fit."""
    bank = smoother_bank(factors.shape[1])
    fits = run_smoothers(demand, factors, bank)
    latest, errors = fits.seen - 1, fits.errors[:, None]
    likelihood = temper * (bank.log_spread[latest] + errors * np.log(fits.squares + 1e-300))
    likelihood += _LEAD_WEIGHT / bank.lead * errors * np.log(fits.lead_squares + 1e-300)
    weights = model_weights(-0.5 * likelihood, SMOOTHERS[:, 3])

    reach = np.cumsum(bank.damping[:, None] ** np.arange(1, horizon + 1), axis=1)
    mean = np.einsum("ij,ij->i", weights, fits.level)[:, None] + (weights * fits.slope) @ reach
    # Until three errors have been seen, the missing ones are taken to be half of the level.
    missing = np.maximum(4 - fits.seen, 0)[:, None]
    noise = weights * (fits.squares + missing * fits.level**2 / 4) / (errors + missing)
    end = demand.shape[1] - 1
    spread = 1 + np.outer(bank.level_noise, np.arange(1, horizon + 1))
    spread += bank.slope_noise[:, None] * np.cumsum(reach**2, axis=1) + 2 * bank.slope_gain[end, :, None] * reach
    spread += bank.slope_variance[end, :, None] * reach**2
    gains = bank.level_gain[latest]
    unsure = np.einsum("ij,ij->i", noise, gains) + fits.unseen * (noise @ bank.level_noise)
    age = 1 / np.einsum("ij,ij->i", weights, gains) - 1
    return Outlook(np.maximum(mean, 0), noise @ spread + unsure[:, None], age)


def run_smoothers(demand: Floats, factors: Floats, bank: SmootherBank) -> SmootherFits:
    if demand.shape[1] > len(bank.level_gain) or len(factors) != len(demand):
        raise ValueError(f"a history of shape {demand.shape} does not fit the smoothers or the factors")
    parts = len(demand)
    by_smoother, by_part = np.zeros((4, parts, len(SMOOTHERS))), np.zeros((2, parts))
    fits = SmootherFits._make([*by_smoother, *by_part, np.zeros(parts, np.int64)])
    _run(np.ascontiguousarray(demand), np.ascontiguousarray(factors), bank, fits)
    return fits


@cache
def smoother_bank(season: int) -> SmootherBank:
    month = 12 / season  # the length of a period
    level_noise, slope_variance = SMOOTHERS[:, 0] * month, SMOOTHERS[:, 1] * month**2
    damping, memory = SMOOTHERS[:, 2] ** month, _ERROR_DISCOUNT**month
    slope_noise = slope_variance * (1 - damping**2)
    tables = np.zeros((5, YEARS_READ * season, len(SMOOTHERS)))
    tables[0, 0], tables[4, 0] = 1, slope_variance
    for seen in range(1, tables.shape[1]):
        # With the noise as the unit, the gains equal the level's variance and its covariance with the slope.
        level, both, _, log_spread, slope = tables[:, seen - 1]
        level = level + 2 * damping * both + damping**2 * slope + level_noise
        both, slope = damping * both + damping**2 * slope, damping**2 * slope + slope_noise
        error = level + 1
        log_spread = memory * log_spread + np.log(error)
        tables[:, seen] = level / error, both / error, 1 / error, log_spread, slope - both**2 / error
    return SmootherBank._make([*tables, level_noise, slope_noise, damping, memory, round(_LEAD_MONTHS / month)])


@kernel
def _run(demand: Floats, factors: Floats, bank: SmootherBank, fits: SmootherFits) -> None:
    periods, season, smoothers = demand.shape[1], factors.shape[1], len(bank.damping)
    level_gain, slope_gain, precision, damping = bank.level_gain, bank.slope_gain, bank.precision, bank.damping
    level, slope = np.empty(smoothers), np.empty(smoothers)
    squares, lead_squares = np.empty(smoothers), np.empty(smoothers)
    lead_damping = np.empty(smoothers)
    for s in range(smoothers):
        lead_damping[s] = damping[s] ** (bank.lead / 3)
    # Running totals over the known periods: of demand, of the factors, and of the factors times the period.
    totals, factor, memory = np.zeros((periods + 1, 3)), np.empty(periods), bank.memory
    for part in range(len(demand)):
        for t in range(periods):
            factor[t], value = factors[part, (t - periods) % season], demand[part, t]
            weight = factor[t] if value == value else 0.0
            totals[t + 1, 0] = totals[t, 0] + (value if value == value else 0.0)
            totals[t + 1, 1], totals[t + 1, 2] = totals[t, 1] + weight, totals[t, 2] + weight * t
        seen, unseen, errors = 0, 0, 0.0
        for t in range(periods):
            value = demand[part, t] / factor[t]
            if value != value:
                unseen += 1
                for s in range(smoothers if seen else 0):
                    slope[s] *= damping[s]
                    level[s] += slope[s]
                continue
            # Dividing by a small factor magnifies noise, so a period out of season counts for less.
            weight = min(factor[t], 1.0)
            if not seen:
                for s in range(smoothers):
                    level[s] = weight * value + (1 - weight) * totals[periods, 0] / totals[periods, 1]
                    slope[s] = squares[s] = lead_squares[s] = 0.0
            else:
                stop = min(t + bank.lead, periods)
                judged = 1.0 if seen > 3 else 0.0
                ordered, span = totals[stop, 0] - totals[t, 0], totals[stop, 1] - totals[t, 1]
                ahead = totals[stop, 2] - totals[t, 2] - t * span
                for s in range(smoothers):
                    step = slope[s] * damping[s]
                    expected, gain = level[s] + step, level_gain[seen, s]
                    error = weight * (value - expected)
                    lead_error = ordered - span * expected - ahead * step * lead_damping[s]
                    squares[s] = memory * squares[s] + error * error * precision[seen, s]
                    lead_squares[s] = memory * lead_squares[s] + judged * lead_error * lead_error
                    error /= 1 - gain + gain * weight
                    level[s], slope[s] = expected + gain * error, step + slope_gain[seen, s] * error
                errors = memory * errors + 1
            seen, unseen = seen + 1, 0
        fits.errors[part], fits.seen[part], fits.unseen[part] = errors, seen, unseen
        for s in range(smoothers):
            fits.level[part, s], fits.slope[part, s] = level[s], slope[s]
            fits.squares[part, s], fits.lead_squares[part, s] = squares[s], lead_squares[s]
