"""How surprising one measure of each part is, given the parts that are like it in everything else."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.record_checks.comparison import weighted_median
from cbr.record_checks.neighbours import Neighbours
from cbr.record_checks.regression import fit_spreads, robust_ridge, robust_spread
from memory.designs import Floats

_SAME = 0.002
"""Values this close on the scale are the same standard size."""
_NEXT_SIZE = 0.4
"""How far apart standard sizes typically are."""
_OTHER_MISTAKES = 2e-4
"""The density, on the scale, of mistakes that follow no pattern."""
_MIN_RATIO = 1.4  # a value nearer than this factor to the expected one is never flagged
_FITTED_ON = 8_000  # parts sampled to fit a trend


class MeasureScores(NamedTuple):
    """An entry for each part."""

    odds: Floats
    """The log10 odds that the value is wrong. They are never above even unless it lies well beyond its neighbours'."""
    blame: Floats
    """Ranks a part's surprising measures: it is high where a slip fits and the rest of the record is ordinary."""
    expected: Floats
    factor: Floats
    """The likeliest slip, or NaN if none fits or no part is alike enough to tell."""


def score_measure(
    values: Floats, others: Floats, marks: NDArray[np.bool_], neighbours: Neighbours, slips: Mapping[float, float]
) -> MeasureScores:
    """Weigh "this value is right" against each of `slips`, a factor with its prior chance, and any other mistake.

    `others` holds the logarithms of the measures by which the neighbours were found, and `marks` common traits.
    """
    knee = _knee(values)
    scaled = np.arcsinh(values / knee)
    density = _Mixture(scaled, _trend(scaled, others, marks, neighbours), neighbours)
    factors = np.array(list(slips))
    wrong = np.array(
        [
            np.full(len(values), _OTHER_MISTAKES),
            *(chance * (values != 0) * density.at(np.arcsinh(values / by / knee)) for by, chance in slips.items()),
        ]
    )
    below = (density.weights * (density.adjusted < scaled[:, None])).sum(axis=1)
    beyond = (np.abs(below - 0.5) > 0.4) & (np.abs(scaled - density.centre) > np.log(_MIN_RATIO))
    odds = np.log10(wrong.sum(axis=0) / density.fit_shares(wrong.sum(axis=0)))
    remoteness = np.log10(neighbours.distances[:, :3].mean(axis=1) + 0.01)
    fits = (wrong[1:].max(axis=0) > _OTHER_MISTAKES / 20) & (remoteness < max(np.median(remoteness) + 1.5, 1))
    return MeasureScores(
        np.where(beyond, odds, np.minimum(odds, 0)),
        np.log10(wrong.sum(axis=0)) - 2 * (remoteness - np.median(remoteness)),
        np.sinh(np.clip(density.centre, -200, 200)) * knee,
        np.where(fits, factors[wrong[1:].argmax(axis=0)], np.nan),
    )


def _knee(values: Floats) -> float:
    """The scale, asinh(value / knee), is logarithmic above this: far below all values, unless they include zero."""
    sizes = np.abs(values[values != 0])
    small = float(np.quantile(sizes, 0.05)) if len(sizes) else 1.0
    return max(small if (values <= 0).any() else small * 1e-5, 1e-30)


class _Mixture:
    """For each part, the distribution of one measure that its neighbours imply. Its own value is left out.

    It mixes six shapes, in the shares that fit the catalogue best: the neighbours' very values, a narrow bell around
    each, a wide one around their median, long tails, and the catalogue's standard sizes, both near by and further off.
    """

    def __init__(self, scaled: Floats, trend: Floats, neighbours: Neighbours) -> None:
        self.weights = neighbours.weights().astype(np.float32)
        self._own, self._order, self._seen = scaled, np.argsort(scaled), scaled[neighbours.rows].astype(np.float32)
        self.adjusted = ((scaled - trend)[neighbours.rows] + trend[:, None]).astype(np.float32)
        self.centre = weighted_median(self.adjusted, self.weights).astype(np.float64)
        self._spread = self._fit_spread(neighbours)
        self._own_shapes = self._shapes(scaled)
        self._shares = np.full(len(self._own_shapes), 1 / len(self._own_shapes))
        self.fit_shares(np.full(len(scaled), _OTHER_MISTAKES))

    def fit_shares(self, wrong: Floats) -> Floats:
        """Fit the mixture, leaving to mistakes the values that they explain better. Returns the density of each."""
        for _ in range(25):
            right = self._shares @ self._own_shapes
            claims = self._shares * (self._own_shapes @ (1 / (right + wrong))) + 1
            self._shares = claims / claims.sum()
        return self._shares @ self._own_shapes

    def at(self, scaled: Floats) -> Floats:
        return self._shares @ self._shapes(scaled)

    def _shapes(self, scaled: Floats) -> Floats:
        single, spread = scaled.astype(np.float32)[:, None], self._spread.astype(np.float32)[:, None]
        gaps, standard = scaled - self.centre, self._how_standard(scaled)
        return np.array(
            [
                np.einsum("ij,ij->i", self.weights, np.abs(single - self._seen) < _SAME) / (2 * _SAME),
                np.einsum("ij,ij->i", self.weights, _bell(single - self.adjusted, 0.4 * spread)),
                _bell(gaps, self._spread),
                _long_tailed(gaps, 2 * self._spread) + 1e-30,
                _bell(gaps, self._spread) * standard,
                _bell(gaps, np.hypot(self._spread, _NEXT_SIZE)) * np.maximum(standard - 3, 0),
            ]
        )

    def _how_standard(self, scaled: Floats) -> Floats:
        """How many times commoner these very values are, among the other parts, than those around them."""
        own, asked = self._own[self._order], scaled[self._order]  # values that ascend are found many times sooner

        def within(reach: float) -> Floats:
            others = np.searchsorted(own, asked + reach) - np.searchsorted(own, asked - reach)
            return np.maximum(others - (np.abs(asked - own) < reach), 0)

        standard = np.empty(len(own))
        standard[self._order] = within(_SAME) / _SAME / ((within(_NEXT_SIZE) + 20) / _NEXT_SIZE)
        return standard

    def _fit_spread(self, neighbours: Neighbours) -> Floats:
        """Errors are larger where neighbours disagree or are far away; how much so is fitted."""
        gaps = np.minimum(np.abs(self.adjusted - self.centre[:, None]), 1.5)
        scatter = (self.weights * gaps).sum(axis=1) + 0.01
        distance = (self.weights * neighbours.distances).sum(axis=1) + 0.01
        errors = np.hypot(self._own - self.centre, 0.01)
        return fit_spreads(errors, np.column_stack([scatter, distance]), [0.5, 0.2], robust_spread(errors))


def _trend(scaled: Floats, others: Floats, marks: NDArray[np.bool_], neighbours: Neighbours) -> Floats:
    """How the measure follows the others, and traits such as the material, from a part to its neighbour."""
    ranks = np.unique(np.linspace(0, neighbours.rows.shape[1] - 1, 4).astype(int))
    rows = np.arange(0, len(scaled), 1 + len(scaled) // _FITTED_ON)
    first, second = np.repeat(rows, len(ranks)), neighbours.rows[rows][:, ranks].ravel()
    lengths = ((others[first] - others[second]) ** 2).sum(axis=1)
    close = lengths <= np.quantile(lengths, 0.9)  # distant pairs may hold mistakes
    first, second, inputs = first[close], second[close], np.hstack([others, marks])
    steps = scaled[first] - scaled[second]
    penalties = np.repeat([0.01 + 4 * steps.var(), 10.0], [others.shape[1], marks.shape[1]])
    return inputs @ robust_ridge(inputs[first] - inputs[second], steps, penalties)


def _bell(gaps: NDArray, spread: NDArray) -> NDArray:
    """Student's t with seven degrees of freedom."""
    return 0.385 / spread * np.square(np.square(1 / (1 + np.square(gaps / spread) / 7)))


def _long_tailed(gaps: NDArray, spread: NDArray) -> NDArray:
    """Student's t with three."""
    return 0.3676 / spread * np.square(1 / (1 + np.square(gaps / spread) / 3))
