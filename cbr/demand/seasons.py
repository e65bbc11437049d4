"""Seasonal profiles: the catalogue's, corrected by a part's group and then by the part, each as far as it is shown.

A swing is a period's demand as a share above or below its trend. Swings have the shape (parts, years, season), and the
last year ends with the history, so a profile starts with the first period to come.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.demand.averaging import model_weights
from memory.compiled import inlined, kernel
from memory.designs import Floats

_MIN_REPEATS = 3
"""So many periods must have been seen in two years before a season can be told from noise."""
_YEAR_WEIGHT = 0.8  # of each year, beside the year after it
_MIN_FACTOR = 0.01  # keeps a division by the factor finite
_MIN_VARIANCE = 0.003
"""No part counts for more in a pool than one whose swings have this variance."""
_AMPLITUDE_VARIANCE = 0.25
"""How much parts differ in the strength with which they follow a borrowed profile."""
_STRENGTHS, _SMOOTHNESS = (0.05, 0.2, 0.8, 3, 12, 50, 500), (0.0, 1.5, 3.0)
"""The profiles considered: signal-to-noise ratio of the first harmonic, and the power by which later ones fall."""
_WHITE_SERIES = 5
"""The noise is taken to be white with the weight of this many series."""


class _SeasonalStats(NamedTuple):
    """What the years of each series show. Evidence is on the square-root scale, where one large order is no season."""

    recent: Floats  # the mean swing of each period, with the latest years counting most
    mean: Floats  # the same on the square-root scale, with all years alike
    squares: Floats  # of the years about that mean
    repeats: Floats  # their degrees of freedom
    times: Floats  # how often a period was seen, as a harmonic mean
    colour: Floats  # the noise in each wave, from all series: a wandering level puts more into the slow ones


def seasonal_factors(demand: Floats, season: int, groups: NDArray[np.int64], matched_on: int, temper: float) -> Floats:
    """Factors of shape (parts, season) that average 1.

    `groups` (-1 for none) were formed on the last `matched_on` periods. `temper` tempers a part's own evidence.
    """
    parts, periods = demand.shape
    if periods < season + _MIN_REPEATS:
        return np.ones((parts, season))
    years = -(-periods // season)
    swings = np.full((parts, years * season), np.nan)
    _fill_swings(demand, season, swings)
    known = ~np.isnan(swings)
    filled = np.where(known, swings, 0)
    weights = 1 / (np.einsum("ij,ij->i", filled, filled) / np.maximum(known.sum(axis=1), 1) + _MIN_VARIANCE)
    with np.errstate(invalid="ignore"):
        common = (weights @ filled) / (weights @ known)
    offers = [np.zeros((parts, season))]
    if parts > 1:
        offers[0] += _shrink(common.reshape(1, years, season), [offers[0][:1]], temper)
    if periods > matched_on and groups.max() >= 0:
        # Members were chosen for sharing the noise of those periods, so only earlier ones show what else they share.
        known[:, -matched_on:] = False
        departures = np.where(known, filled - common, 0).reshape(parts, years, season)
        offers.append(offers[0] + _group_profiles(departures, known.reshape(departures.shape), groups))
    factors = np.maximum(1 + _shrink(swings.reshape(parts, years, season), offers, temper), _MIN_FACTOR)
    return factors / factors.mean(axis=1, keepdims=True)


def _group_profiles(departures: Floats, known: NDArray[np.bool_], groups: NDArray[np.int64]) -> Floats:
    """For each part, the mean departure of the others in its group, less the share that their noise would explain."""
    counts = np.einsum("iys->is", known, dtype=float)
    own, seen = np.einsum("iys->is", departures) / np.maximum(counts, 1), counts > 0
    variance = np.einsum("iys,iys->i", departures, departures) / np.maximum(_total(counts), 1)
    weights = (groups >= 0) * (_total(counts) > 0) / (variance + _MIN_VARIANCE)
    groups = np.unique(groups, return_inverse=True)[1]

    def of_others(values: Floats) -> Floats:
        return np.stack([np.bincount(groups, column)[groups] - column for column in values.T], axis=1)

    mass = of_others(weights[:, None] * seen)
    profiles = np.where(mass > 1e-9, of_others(weights[:, None] * own) / np.maximum(mass, 1e-9), 0)
    own_noise = _total(own**2) / np.maximum(_total(seen), 1)
    noise, total = of_others(np.stack([weights**2 * own_noise, weights], axis=1)).T
    signal = _total(profiles**2) / np.maximum(_total(mass > 1e-9), 1) * total**2
    kept = np.maximum(1 - 2 * noise / np.maximum(signal, 1e-300), 0) * (groups >= 0) * (weights > 0)
    return profiles * kept[:, None]


def _shrink(swings: Floats, offers: list[Floats], temper: float) -> Floats:
    """Weigh the profiles on offer to each series, and add the harmonics of its own that repeat from year to year."""
    _, years, season = swings.shape
    seen, (waves, harmonics) = _summarise(swings), _waves(season)
    repeated = (seen.repeats >= _MIN_REPEATS)[:, None]
    offers = [offer * np.where(repeated, _amplitude(seen, offer)[:, None], 1) for offer in offers]
    ratios = years * np.array([0 * harmonics] + [a * harmonics**-b for a in _STRENGTHS for b in _SMOOTHNESS])

    def log_likelihood(offer: Floats) -> Floats:
        power = ((seen.mean - offer) @ waves) ** 2 * seen.times[:, None] / seen.colour
        residual = np.log(seen.squares[:, None] + power @ (1 / (1 + ratios)).T)
        return -0.5 * (np.log1p(ratios).sum(axis=1) + (seen.repeats + season - 1)[:, None] * residual)

    prior = np.append(len(ratios) - 1, np.ones(len(ratios) - 1))  # even odds on no season of its own
    weights = model_weights(
        temper * np.hstack([log_likelihood(offer) for offer in offers]), np.tile(prior, len(offers))
    )
    profiles = np.zeros_like(seen.recent)
    for offer, weight in zip(offers, np.hsplit(weights, len(offers)), strict=True):
        kept = weight @ (ratios / (1 + ratios)) * repeated
        profiles += _total(weight)[:, None] * offer + ((seen.recent - offer) @ waves * kept) @ waves.T
    return profiles


def _summarise(swings: Floats) -> _SeasonalStats:
    _, years, season = swings.shape
    known = ~np.isnan(swings)
    filled, counts = np.where(known, swings, 0), np.einsum("iys->is", known, dtype=float)
    recency = _YEAR_WEIGHT ** np.arange(years)[::-1]
    recent = recency @ filled / np.maximum(recency @ known, 1e-9)

    roots = 2 * np.sqrt(1 + filled) * known
    roots -= (np.einsum("iys->i", roots) / np.maximum(_total(counts), 1))[:, None, None] * known
    mean = np.einsum("iys->is", roots) / np.maximum(counts, 1)
    scatter = (roots - mean[:, None]) * known
    squares = np.einsum("iys,iys->i", scatter, scatter) + 1e-12
    sold = (counts > 0) & (recent > 1e-9 - 1)  # a period that was zero every year says nothing about the noise

    waves, harmonics = _waves(season)
    spectrum = (1 / squares).repeat(years) @ (scatter.reshape(-1, season) @ waves) ** 2 * season + _WHITE_SERIES
    colour = (np.bincount(harmonics, spectrum)[1:] / np.bincount(harmonics)[1:])[harmonics - 1]
    times = season / _total(1 / np.maximum(counts, 0.5))
    return _SeasonalStats(recent, mean, squares, _total((counts - 1) * sold), times, colour / colour.mean())


def _amplitude(seen: _SeasonalStats, offer: Floats) -> Floats:
    """How strongly each series follows the profile offered: its regression on it, drawn toward 1."""
    mean, noise = seen.mean, seen.squares / np.maximum(seen.repeats, 1) / seen.times
    size, along = _total(offer**2), _total(mean * offer)
    unexplained = (_total(mean**2) - along**2 / (size + 1e-12)) / mean.shape[1]
    uncertainty = np.maximum(noise, unexplained) / _AMPLITUDE_VARIANCE
    return (along + uncertainty) / (size + uncertainty)


def _waves(season: int) -> tuple[Floats, NDArray[np.int64]]:
    """An orthonormal basis of the profiles that average 0, as columns, and the harmonic of each."""
    harmonics = np.arange(2, season + 1) // 2
    waves = np.cos(2 * np.pi * np.outer(np.arange(season), harmonics) / season - np.arange(season - 1) % 2 * np.pi / 2)
    return waves / np.linalg.norm(waves, axis=0), harmonics


def _total(table: NDArray) -> Floats:
    """`sum(axis=1)`, which is several times slower on short rows."""
    return table @ np.ones(table.shape[1])


@kernel
def _fill_swings(demand: Floats, season: int, swings: Floats) -> None:
    """The trend is the centred mean of a year, continued in a line where there is no whole year around."""
    periods, half = demand.shape[1], season // 2
    trend, offset = np.empty(periods), swings.shape[1] - periods
    for part in range(len(demand)):
        series, first, last = demand[part], -1, -1
        for t in range(half, periods - half):
            total, count = 0.0, 0.0
            for u in range(t - half, t + half + 1):
                if series[u] == series[u]:
                    weight = 0.5 if abs(u - t) == half else 1.0
                    total, count = total + weight * series[u], count + weight
            trend[t] = np.nan
            if count >= 0.8 * season and total > 0:
                trend[t], first, last = total / count, t if first < 0 else first, t
        if first < 0:
            continue
        reach = min(season, last - first)
        for edge, step in ((last, 1), (first, -1)):
            growth = _steady_growth(series, edge + step * half, step, min(reach + 1, season), season)
            for t in range(edge + step, periods if step > 0 else -1, step):
                trend[t] = max(trend[t - step] + growth, trend[edge] / 2) if abs(t - edge) <= half else np.nan
        for t in range(periods):
            swings[part, offset + t] = series[t] / trend[t] - 1


@inlined
def _steady_growth(series: Floats, end: int, step: int, pairs: int, season: int) -> float:
    """Growth per period toward `end`, from changes over a year, damped as far as these are few or disagree."""
    total, squares, count = 0.0, 0.0, 0
    for t in range(end, end - step * pairs, -step):
        change = series[t] - series[t - step * season]
        if change == change:
            total, squares, count = total + change, squares + change * change, count + 1
    return total**3 / (count * squares * season**2) if squares else 0.0
