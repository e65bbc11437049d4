"""From measures to points: a logarithm or Box-Cox, z-scores, estimates for the gaps, and principal components."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.names import MAX_MEASURES, Transform
from cbr.formatting import counted
from memory.designs import SIDES, Floats, is_commercial
from memory.errors import InputError
from memory.vocabulary import nearest_spellings

PHYSICAL = ("weight", *SIDES, "volume", "density")
"""The paper's six measures. None of them can truly be zero or negative."""
VARIANCE_KEPT = 0.95
_CHUNK = 4096


@dataclass(frozen=True)
class Standardiser:
    """How one measure becomes a z-score.

    A measure that takes zero or negative values has a `knee`, and its logarithm is sign(x)·log(1 + |x| / knee).
    `power` is Box-Cox's λ, which is 0 for the plain logarithm; None leaves the values as they are.
    """

    measure: str
    power: float | None
    knee: float | None = None
    pivot: float = 0.0
    mean: float = 0.0
    deviation: float = 1.0

    def scores(self, values: Floats) -> Floats:
        """NaN for a value that is missing or impossible."""
        values = _possible(self.measure, values)
        if self.power is not None:
            values = _box_cox(_logarithm(values, self.knee) - self.pivot, self.power)
        return (values - self.mean) / self.deviation


@dataclass(frozen=True)
class Preparation:
    """What was learned from the catalogue, so that a new design is treated as its parts were."""

    scales: tuple[Standardiser, ...]
    correlation: Floats
    axes: Floats  # (measures, dimensions)
    origin: Floats

    @property
    def measures(self) -> list[str]:
        return [scale.measure for scale in self.scales]

    def scores(self, measures: Mapping[str, Any], count: int = 1) -> Floats:
        """Z-scores of shape (count, measures), with NaN for gaps. `measures` holds columns, or one design's values."""
        return _scores(self.scales, measures, count)

    def points(self, scores: Floats) -> Floats:
        return (_fill_gaps(scores, self.correlation) - self.origin) @ self.axes


class Prepared(NamedTuple):
    """`points` and `scores` have a row for each of `rows`: the parts that have at least one usable measure.

    `scores` are the z-scores of `preparation.measures`, with NaN where `points` rest on an estimate.
    `notes` say in plain words what was handled, and how.
    """

    rows: NDArray[np.int64]
    points: Floats
    scores: Floats
    preparation: Preparation
    notes: list[str]


def default_measures(measures: Mapping[str, Floats]) -> list[str]:
    """The paper's six if most measured parts have a weight and three sides, else all that are not commercial."""
    known = {name: ~np.isnan(values) for name, values in measures.items() if not is_commercial(name)}
    known = {name: has for name, has in known.items() if has.any()}
    if all(name in known for name in PHYSICAL):
        boxed = np.logical_and.reduce([known[name] for name in ("weight", *SIDES)])
        if 2 * boxed.sum() >= np.logical_or.reduce(list(known.values())).sum():
            return list(PHYSICAL)
    return sorted(known, key=lambda name: (-known[name].sum(), name))


def prepare(
    measures: Mapping[str, Floats],
    count: int,
    chosen: Sequence[str] | None = None,
    *,
    transform: Transform = "log",
    pca: bool = True,
) -> Prepared:
    """Prepare the columns of `count` parts. Where no part has a usable measure, the result has no rows."""
    names = list(dict.fromkeys(chosen)) if chosen else default_measures(measures)
    _require(names, measures)
    notes = []
    if len(names) > MAX_MEASURES:
        notes.append(f"Only {MAX_MEASURES} measures can be used; left out: {', '.join(names[MAX_MEASURES:])}.")
        del names[MAX_MEASURES:]

    columns = {name: _possible(name, measures[name]) for name in names}
    measured = np.zeros(count, bool)
    for values in columns.values():
        measured |= ~np.isnan(values)
    rows = np.flatnonzero(measured)
    scales = tuple(scale for name, values in columns.items() if (scale := _fit_scale(name, values, transform)))
    scores = _scores(scales, {name: values[rows] for name, values in columns.items()}, len(rows))
    notes += _handling({name: measures[name] for name in names}, scales, scores)
    correlation = _correlation(scores)
    filled = _fill_gaps(scores, correlation)
    origin = filled.sum(axis=0) / max(len(rows), 1)
    axes = _principal_axes(filled - origin) if pca and scales else np.eye(len(scales), max(len(scales), 1))
    # Rounded, because a matrix product may treat two identical rows differently in the last digit.
    points = ((filled - origin) @ axes).round(10)
    return Prepared(rows, points, scores, Preparation(scales, correlation, axes, origin), notes)


def _require(names: Sequence[str], measures: Mapping[str, Floats]) -> None:
    for name in names:
        if name not in measures:
            known = nearest_spellings(name, measures) or sorted(measures)[:12]
            raise InputError.at("measures", f"no part has {name!r}" + (f"; try {', '.join(known)}" if known else ""))


def _handling(given: Mapping[str, Floats], scales: Sequence[Standardiser], scores: Floats) -> list[str]:
    """A note for each way in which values were treated, with the measures and the number of parts concerned."""
    used = {scale.measure: scale for scale in scales}
    nonpositive = {name: int((values <= 0).sum()) for name, values in given.items()}
    counts = {
        "Zero or negative, so taken as missing": {name: n for name, n in nonpositive.items() if name in PHYSICAL},
        "Zero or negative, so the logarithm is shifted": {name: nonpositive[name] for name in used if used[name].knee},
        "Missing, so judged by the other measures": dict(zip(used, np.isnan(scores).sum(axis=0), strict=True)),
    }
    listed = {how: [f"{name} ({counted(n, 'part')})" for name, n in each.items() if n] for how, each in counts.items()}
    listed["Left out, since no two parts differ in it"] = [name for name in given if name not in used]
    return [f"{how}: {', '.join(names)}." for how, names in listed.items() if names]


def _possible(name: str, values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan) if name in PHYSICAL else values


def _logarithm(values: Floats, knee: float | None) -> Floats:
    if knee:
        return np.sign(values) * (np.log(np.abs(values) + knee) - np.log(knee))
    return np.log(np.where(values > 0, values, np.nan))


def _box_cox(logarithms: Floats, power: float) -> Floats:
    # The clip keeps the square of an absurd value finite.
    return np.expm1(np.minimum(power * logarithms, 100)) / power if power else logarithms


def _fit_scale(name: str, values: Floats, transform: Transform) -> Standardiser | None:
    """None for a measure that tells no parts apart."""
    values = values[~np.isnan(values)]
    # A derived density that is constant still differs in its last digits, which z-scores would magnify.
    if not len(values) or np.ptp(values) <= 1e-9 * np.abs(values).max():
        return None
    scale = Standardiser(name, None)
    if transform != "none":
        knee = float(np.quantile(np.abs(values[values != 0]), 0.1)) if values.min() <= 0 else None
        logarithms = _logarithm(values, knee)
        pivot = float(logarithms.mean())
        scale = Standardiser(name, _likeliest_power(logarithms - pivot) if transform == "box-cox" else 0.0, knee, pivot)
    scores = scale.scores(values)
    unit = float(np.abs(scores).max()) or 1.0  # the square of an absurd density would overflow
    mean, deviation = (float(moment(scores / unit)) * unit for moment in (np.mean, np.std))
    return replace(scale, mean=mean, deviation=deviation) if deviation else None


def _likeliest_power(logarithms: Floats) -> float:
    """With logarithms centred on zero the Jacobian drops out, and the likeliest λ is that of least variance."""
    from scipy.optimize import minimize_scalar

    return float(minimize_scalar(lambda power: np.log(_box_cox(logarithms, power).var()), bounds=(-2, 2)).x)


def _scores(scales: Sequence[Standardiser], measures: Mapping[str, Any], count: int) -> Floats:
    scores = np.empty((count, len(scales)))
    for column, scale in enumerate(scales):
        scores[:, column] = scale.scores(np.asarray(measures.get(scale.measure, np.nan), np.float64))
    return scores


def _correlation(scores: Floats) -> Floats:
    """Each pair over the parts that have both, then made safely invertible: volume follows from the sides exactly."""
    known, values = (~np.isnan(scores)).astype(np.float64), np.nan_to_num(scores)
    squares = (values**2).T @ known
    # Two imaginary parts without correlation keep a pair that is seldom seen together from looking certain.
    variances, axes = np.linalg.eigh(
        (values.T @ values + 2 * np.eye(len(squares))) / (np.sqrt(squares * squares.T) + 2)
    )
    return (axes * np.maximum(variances, 0.02)) @ axes.T


def _fill_gaps(scores: Floats, correlation: Floats) -> Floats:
    """Replace each NaN by its expected value, given the row's other scores."""
    filled = scores.copy()
    gapped = np.flatnonzero(np.isnan(scores).any(axis=1))
    for start in range(0, len(gapped), _CHUNK):
        rows = gapped[start : start + _CHUNK]
        known = ~np.isnan(scores[rows])
        among_known = np.where(known[:, :, None] & known[:, None, :], correlation, np.eye(len(correlation)))
        weights = np.linalg.solve(among_known, np.nan_to_num(scores[rows])[:, :, None])[:, :, 0]
        filled[rows] = np.where(known, scores[rows], weights @ correlation)
    return filled


def _principal_axes(centred: Floats) -> Floats:
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = variances[::-1], axes[:, ::-1]
    axes = axes[:, : np.searchsorted(np.cumsum(variances) / variances.sum(), VARIANCE_KEPT, side="right") + 1]
    # An axis has no direction of its own; this one puts large parts on the positive side.
    return axes * np.where(axes.sum(axis=0) < 0, -1, 1)
