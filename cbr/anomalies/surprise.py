"""How surprising one measure of each part is, given the parts that are like it in everything else."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.anomalies.likeness import Floats, weighted_median
from cbr.anomalies.neighbours import Neighbours
from cbr.anomalies.regression import robust_ridge

_SAME = 0.002
"""Values this close on the scale are the same standard size."""
_OTHER_MISTAKES = 2e-4
"""The density, on the scale, of mistakes that follow no pattern."""
_LEAST_RATIO = 1.4
_FITTED_ON = 20_000


class Surprise(NamedTuple):
    """An entry for each part."""

    odds: Floats
    """The log10 odds that the value is wrong. They are never above even unless it lies well beyond its neighbours'."""
    blame: Floats
    """Ranks a part's surprising measures: it is high where a slip fits and the rest of the record is ordinary."""
    expected: Floats
    factor: Floats
    """The likeliest slip, or NaN if none fits."""


def surprise(values: Floats, others: Floats, neighbours: Neighbours, slips: Mapping[float, float]) -> Surprise:
    """Weigh "this value is right" against each of `slips`, a factor with its prior chance, and any other mistake.

    `others` holds the standardised measures by which the neighbours were found.
    """
    knee = _knee(values)
    scaled = np.arcsinh(values / knee)
    density = _Density(scaled, others, neighbours)
    factors = np.array(list(slips))
    wrong = np.array(
        [
            np.full(len(values), _OTHER_MISTAKES),
            *(chance * (values != 0) * density.at(np.arcsinh(values / by / knee)) for by, chance in slips.items()),
        ]
    )
    below = (density.weights * (density.adjusted < scaled[:, None])).sum(axis=1)
    beyond = (np.abs(below - 0.5) > 0.4) & (np.abs(scaled - density.centre) > np.log(_LEAST_RATIO))
    odds = np.log10(wrong.sum(axis=0) / density.at(scaled))
    remoteness = np.log10(neighbours.distances[:, :3].mean(axis=1) + 0.01)
    return Surprise(
        np.where(beyond, odds, np.minimum(odds, 0)),
        np.log10(wrong.sum(axis=0)) - 2 * (remoteness - np.median(remoteness)),
        np.sinh(np.clip(density.centre, -200, 200)) * knee,
        np.where(wrong[1:].max(axis=0) > _OTHER_MISTAKES / 20, factors[wrong[1:].argmax(axis=0)], np.nan),
    )


def _knee(values: Floats) -> float:
    """The scale, asinh(value / knee), is logarithmic above this: far below all values, unless they include zero."""
    sizes = np.abs(values[values != 0])
    small = float(np.quantile(sizes, 0.05)) if len(sizes) else 1.0
    return max(small if (values <= 0).any() else small * 1e-5, 1e-30)


class _Density:
    """For each part, the distribution of one measure that its neighbours imply. Its own value is left out.

    It mixes four shapes, in the shares that fit the catalogue best: the neighbours' very values and the catalogue's
    (for standard sizes), a narrow bell around each neighbour, and a wide one around their median.
    """

    def __init__(self, scaled: Floats, others: Floats, neighbours: Neighbours) -> None:
        self.weights = neighbours.weights().astype(np.float32)
        self._own, self._sorted, self._seen = scaled, np.sort(scaled), scaled[neighbours.rows].astype(np.float32)
        trend = others @ _slopes(scaled, others, neighbours)
        self.adjusted = ((scaled - trend)[neighbours.rows] + trend[:, None]).astype(np.float32)
        self.centre = weighted_median(self.adjusted, self.weights).astype(np.float64)
        self._spread = self._fit_spread(neighbours)
        shapes = self._shapes(scaled)
        self._shares = np.full(len(shapes), 1 / len(shapes))
        for _ in range(12):
            claims = self._shares[:, None] * shapes
            self._shares = ((claims / claims.sum(axis=0)).sum(axis=1) + 1) / (len(scaled) + len(shapes))

    def at(self, scaled: Floats) -> Floats:
        return self._shares @ self._shapes(scaled)

    def _shapes(self, scaled: Floats) -> Floats:
        single = scaled.astype(np.float32)[:, None]
        near = (self.weights * (np.abs(single - self._seen) < _SAME)).sum(axis=1) / (2 * _SAME)
        same = np.searchsorted(self._sorted, scaled + _SAME) - np.searchsorted(self._sorted, scaled - _SAME)
        same -= np.abs(scaled - self._own) < _SAME
        narrow = (self.weights * _bell(single - self.adjusted, 0.4 * self._spread.astype(np.float32)[:, None])).sum(
            axis=1
        )
        wide = _bell(scaled - self.centre, self._spread)
        # A standard size counts only so far as it is near what the neighbours suggest.
        standard = np.maximum(same, 0) / (len(scaled) * 2 * _SAME) * wide / self._marginal(scaled)
        return np.array([near, standard, narrow, wide + 1e-30])

    def _marginal(self, scaled: Floats) -> Floats:
        reach = 0.4
        count = np.searchsorted(self._sorted, scaled + reach) - np.searchsorted(self._sorted, scaled - reach)
        return (count + 5) / (len(scaled) * 2 * reach)

    def _fit_spread(self, neighbours: Neighbours) -> Floats:
        """Errors are larger where neighbours disagree or are far away; how much so is fitted."""
        gaps = np.minimum(np.abs(self.adjusted - self.centre[:, None]), 1.5)
        scatter = (self.weights * gaps).sum(axis=1) + 0.01
        distance = (self.weights * neighbours.distances).sum(axis=1) + 0.01
        clues = np.column_stack([np.ones(len(scatter)), np.log(scatter), np.log(distance)])
        clues[:, 1:] -= np.median(clues[:, 1:], axis=0)
        prior = np.array([np.log(np.median(scatter)), 0.5, 0.2])
        squares = (self._own - self.centre) ** 2 + 0.01**2
        fitted = prior
        for _ in range(15):  # Fisher scoring for the scale of Student's t
            ratios = squares / np.exp(2 * clues @ fitted)
            gradient = clues.T @ (4 * ratios / (3 + ratios) - 1) - 10 * (fitted - prior)
            fitted = fitted + np.linalg.solve(clues.T @ clues * 1.5 + 10 * np.eye(3), gradient)
        return np.exp(np.clip(clues @ fitted, -5, 3))


def _slopes(scaled: Floats, others: Floats, neighbours: Neighbours) -> Floats:
    """How the measure follows the others from a part to its neighbour. Distant pairs may hold mistakes."""
    ranks = np.unique(np.linspace(0, neighbours.rows.shape[1] - 1, 4).astype(int))
    rows = np.arange(0, len(scaled), 1 + len(scaled) // _FITTED_ON)
    first, second = np.repeat(rows, len(ranks)), neighbours.rows[rows][:, ranks].ravel()
    steps = others[first] - others[second]
    lengths = (steps**2).sum(axis=1)
    close = lengths <= np.quantile(lengths, 0.9)
    return robust_ridge(steps[close], (scaled[first] - scaled[second])[close], np.full(others.shape[1], 0.3))


def _bell(gaps: NDArray, spread: NDArray) -> NDArray:
    """Student's t with three degrees of freedom: real catalogues have long tails."""
    with np.errstate(over="ignore"):
        return 0.3676 / (spread * (1 + (gaps / spread) ** 2 / 3) ** 2)
