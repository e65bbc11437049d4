"""From a table of demand to forecasts with an 80% band. It sees nothing but the table that it is given."""

import numpy as np
from numpy.typing import NDArray

from cbr.demand.directions import Rule
from cbr.demand.lifetime import present_life
from cbr.demand.seasons import seasonal_factors
from cbr.demand.smoothers import smooth
from memory.designs import Floats
from memory.progress import stage

COVERAGE = 0.8
NORMAL_WIDTH = 1.2816
"""Standard deviations on either side that hold `COVERAGE` of a normal distribution."""
_INTERMITTENT = 0.15
"""Parts with a larger share of zeros are modelled apart."""
_LIKELIHOOD_POWERS = {False: (0.7, 0.5), True: (0.15, 0.3)}
"""For regular and for intermittent parts, the powers of the seasons' and the smoothers' likelihoods. Both assume
independent, normal errors and so overstate the evidence, most of all for lumpy demand."""
_USUAL_DECLINE, _DECLINE_VARIANCE, _DECLINE_DAMPING = -0.005, 0.01**2, 0.93
"""By month."""
_BLOCK = 20_000  # parts forecast at a time, which bounds the memory taken
_CALIBRATION_PARTS = 400  # parts sampled to calibrate the interval
_CALIBRATION_WEIGHT = 0.5
"""One hold-out period is one draw of the shocks that all parts share, so it gets no more than half the weight."""


def forecast_demand(demand: Floats, season: int, horizon: int, groups: NDArray[np.int64] | None = None) -> Floats:
    """The forecast, its low and its high, in the shape (3, parts, horizon); NaN for a part with no known period.

    `groups` are those of the default `Rule` at the end of `demand`, with -1 for a part in none.
    """
    parts = len(demand)
    groups = np.full(parts, -1) if groups is None else groups
    result, width = np.empty((3, parts, horizon)), _calibrate_interval(demand, season)
    blocks = -(-parts // _BLOCK)
    with stage("Forecasting", parts) as advance:
        # Each block takes parts from all over the catalogue, so what it learns from them holds for all.
        for rows in (slice(block, None, blocks) for block in range(blocks)):
            life = present_life(demand[rows], season)
            mean, variance, regular = _moments(life, season, horizon, groups[rows])
            result[0, rows] = mean
            result[1, rows], result[2, rows] = _band(life, mean, variance, regular, width)
            advance(len(life))
    return result


def is_intermittent(demand: Floats, season: int) -> NDArray[np.bool_]:
    """Whether each part has many zeros, other than those of an off season that comes back every year."""
    zero, sold = demand == 0, demand > 0

    def a_year_apart(earlier: NDArray[np.bool_], later: NDArray[np.bool_]) -> NDArray[np.int64]:
        return (earlier[:, :-season] & later[:, season:]).sum(axis=1)

    changes = a_year_apart(zero, sold) + a_year_apart(sold, zero)
    off_season = np.minimum(a_year_apart(zero, zero), a_year_apart(sold, sold)) >= season // 4 + 2 * changes
    return ((1 - _INTERMITTENT) * zero.sum(axis=1) > _INTERMITTENT * sold.sum(axis=1)) & ~off_season


def _moments(life: Floats, season: int, horizon: int, groups: NDArray[np.int64]) -> tuple[Floats, Floats, NDArray]:
    """The mean and variance of the demand to come, and which parts are regular."""
    mean, variance = np.full((2, len(life), horizon), np.nan)
    intermittent, selling = is_intermittent(life, season), (life > 0).any(axis=1)
    mean[intermittent & ~selling] = variance[intermittent & ~selling] = 0
    for kind, (in_season, in_smoother) in _LIKELIHOOD_POWERS.items():
        if not len(rows := np.flatnonzero(selling & (intermittent == kind))):
            continue
        demand = life[rows]
        factors = seasonal_factors(demand, season, groups[rows], Rule().periods, in_season)
        outlook = smooth(demand, factors, horizon, in_smoother)
        ahead = factors[:, np.arange(horizon) % season]
        mean[rows], variance[rows] = outlook.mean * ahead, outlook.variance * np.maximum(ahead, 1) ** 2
        if kind:
            mean[rows] *= _decline(demand, season, horizon, outlook.age)
    return mean, variance, selling & ~intermittent


def _decline(demand: Floats, season: int, horizon: int, age: Floats) -> Floats | float:
    """Service parts are asked for less as their products age. One part's few orders cannot show it, but many parts' do.

    The rate is the trend in the share of parts with an order, drawn toward a slow decline as far as it is uncertain.
    """
    recent = demand[:, -3 * season :]
    recent = recent[~np.isnan(recent).any(axis=1)]
    if len(recent) < 50 or recent.shape[1] < season or not recent.any():
        return 1.0
    months = (np.arange(recent.shape[1]) - (recent.shape[1] - 1) / 2) * 12 / season
    share = (recent > 0).mean(axis=0)
    share /= share.mean()
    trend = share @ months / (months @ months)
    # Twice the variance that independent periods would give, since neighbours share their shocks.
    uncertainty = 2 * ((share - 1 - trend * months) ** 2).sum() / (len(months) - 2) / (months @ months)
    rate = min(trend + (_USUAL_DECLINE - trend) * uncertainty / (uncertainty + _DECLINE_VARIANCE), 0)
    ahead = np.cumsum(_DECLINE_DAMPING ** (np.arange(horizon) * 12 / season))
    return np.exp(rate * 12 / season * (np.minimum(age, season)[:, None] + ahead))


def _cube_root_moments(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Demand is taken as gamma distributed, and so its cube root as normal (Wilson and Hilferty)."""
    root = np.cbrt(mean)
    spread = np.sqrt(variance) / (3 * np.where(mean > 0, mean, 1))
    return root * (1 - spread**2), root * spread


def _band(
    life: Floats, mean: Floats, variance: Floats, regular: NDArray[np.bool_], width: float
) -> tuple[Floats, Floats]:
    """An intermittent part is zero more often than one time in ten, so its band starts there."""
    centre, spread = _cube_root_moments(mean, variance)
    reach = np.where(regular, width, NORMAL_WIDTH)[:, None] * spread
    low, high = np.maximum(centre - reach, 0) * regular[:, None], np.maximum(centre + reach, 0)
    low, high = low * low * low, high * high * high
    counted = _is_counted(life)
    return np.minimum(np.where(counted, low.round(), low), mean), np.maximum(
        np.where(counted, high.round(), high), mean
    )


def _is_counted(demand: Floats) -> NDArray[np.bool_]:
    """Whether each part sells in whole pieces, as a column."""
    return np.logical_not((np.floor(demand) < demand).any(axis=1, keepdims=True))


def _calibrate_interval(demand: Floats, season: int) -> float:
    """How many standard deviations held 80% of regular parts' demand when the latest periods were held back."""
    held = min(season, demand.shape[1] // 6)
    sample = demand[:: -(-len(demand) // _CALIBRATION_PARTS) or 1]
    sample = sample[~is_intermittent(sample, season)]
    usual = 1.1 * NORMAL_WIDTH  # the model's own variance leaves out the uncertainty about its choice
    if held < 2 or not len(sample):
        return usual
    life = present_life(sample[:, :-held], season)
    mean, variance, regular = _moments(life, season, held, np.full(len(life), -1))
    centre, spread = _cube_root_moments(mean[regular], variance[regular])
    actual = sample[regular, -held:]
    actual = actual + _is_counted(life[regular]) * (mean[regular] - actual).clip(-0.5, 0.5)  # as the band is rounded
    with np.errstate(invalid="ignore", divide="ignore"):
        misses = np.abs(np.cbrt(actual) - centre) / np.where(spread > 1e-9 * centre, spread, np.nan)
    misses = misses[np.isfinite(misses)]
    if not len(misses):
        return usual
    evidence = _CALIBRATION_WEIGHT * len(misses) / (len(misses) + 10 * held)
    return float(evidence * np.clip(np.quantile(misses, COVERAGE), 0.5, 2.5) + (1 - evidence) * usual)
