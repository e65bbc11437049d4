"""Wrong measures: placeholders, slips, a box's size, a set's weight and impossible densities."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.formatting import amount, figure
from cbr.record_checks.comparison import SHOWN, most_informative, relevance, standardise
from cbr.record_checks.findings import ALL_SIDES, FLAGGED_ABOVE, Finding, Kind
from cbr.record_checks.likelihood import score_measure
from cbr.record_checks.neighbours import NeighbourSearch
from cbr.record_checks.placeholders import placeholders, without_placeholders
from memory.designs import SIDES, Floats
from memory.progress import stage

UNJUDGED = -4.0
"""The lowest score, which a part also gets if nothing can be compared with it."""
DENSEST = 22.6
"""Osmium, in g/cm³."""
_MIN_PARTS = 4  # parts that must have a measure for it to be checked
_MEASURES_OVER_TRAITS = 3.0  # the weight of measures in choosing comparables, where features and names have 1
_INCH, _POUND = 25.4, 0.45359237

# Each factor by which a value may be off, with its prior chance.
_DIGITS = {10.0: 1e-3, 0.1: 1e-3, 100.0: 2e-4, 0.01: 2e-4, 1000.0: 4e-4, 0.001: 4e-4}
_INCHES = {1 / _INCH: 2e-4, _INCH: 5e-5}
_SETS = dict.fromkeys((2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 12.0, 20.0, 24.0, 25.0, 50.0), 1e-4)
_BOXES = dict.fromkeys((1.6, 1.9, 2.3, 2.8, 3.4, 4.1, 5.0), 2e-4)
_SLIPS = {
    "weight": _DIGITS | _SETS | {1 / _POUND: 5e-5},
    ALL_SIDES: {factor: chance / 4 for factor, chance in _DIGITS.items()} | _INCHES | _BOXES,
} | dict.fromkeys(SIDES, _DIGITS | _INCHES)
_WEIGHT_UNITS = {
    1000.0: "grams entered as kilograms",
    0.001: "tonnes entered as kilograms",
    1 / _POUND: "pounds entered as kilograms",
}
_LENGTH_UNITS = {
    0.1: "centimetres entered as millimetres, or a lost digit",
    0.001: "metres entered as millimetres",
    1 / _INCH: "inches entered as millimetres",
    _INCH: "millimetres converted as if they were inches",
}


class _FieldScores(NamedTuple):
    """One field of every part: the arrays of its `MeasureScores`, and the rows of comparable parts."""

    odds: Floats
    blame: Floats
    expected: Floats
    factor: Floats
    comparables: NDArray[np.int64]

    @classmethod
    def blank(cls, count: int) -> "_FieldScores":
        blame, expected, factor = np.full((3, count), np.nan)
        return cls(np.full(count, UNJUDGED), blame, expected, factor, np.full((count, SHOWN), -1))


def check_measures(given: Mapping[str, Floats], search: NeighbourSearch) -> tuple[Floats, list[Finding]]:
    """Every part's score, and a finding for each one that is flagged."""
    count = search.traits.shape[0]
    measures = without_placeholders(given)
    fields = dict(_judge_fields(measures, search, count))
    odds = np.array([np.full(count, UNJUDGED), *(field.odds for field in fields.values())]).max(axis=0)
    with np.errstate(all="ignore"):
        density = measures.get("weight", np.full(count, np.nan)) / _volume(measures) * 1e6
    dense = np.isfinite(density) & (density > DENSEST)

    findings = list(_placeholder_findings(given))
    for row in np.flatnonzero((odds > FLAGGED_ABOVE) | dense).tolist():
        suspects = [name for name, field in fields.items() if field.odds[row] > min(odds[row] / 3, FLAGGED_ABOVE) > 0]
        if dense[row]:
            suspects = [name for name in suspects if name in ("weight", ALL_SIDES, *SIDES)]
        if suspects:
            name = max(suspects, key=lambda name: fields[name].blame[row])
            finding = _explain(row, odds[row], name, fields[name], measures)
        else:
            finding = Finding(row, 0, "density", "weight", "", measures["weight"][row])
        findings.append(_with_density(finding, density[row], dense.mean()) if dense[row] else finding)
    return odds, findings


def _judge_fields(
    measures: Mapping[str, Floats], search: NeighbourSearch, count: int
) -> Iterator[tuple[str, _FieldScores]]:
    preparation, standard = standardise(measures, count)
    names, deviations = preparation.measures, np.array([scale.deviation for scale in preparation.scales])
    marks = search.traits[:, most_informative(search.traits)].toarray() > 0
    targets = {name: (measures[name], [name]) for name in names}
    if set(SIDES) <= set(names):
        targets[ALL_SIDES] = np.cbrt(_volume(measures)), list(SIDES)
    with stage("Comparing each measure with like parts", len(targets)) as advance:
        for name, (values, own) in targets.items():
            if len(rows := np.flatnonzero(np.isfinite(values))) >= _MIN_PARTS:
                is_own = np.isin(names, own)
                others, target = standard[:, ~is_own], np.clip(standard[rows][:, is_own].mean(axis=1), -3, 3)
                near = search.neighbours(others * relevance(others[rows], target) * _MEASURES_OVER_TRAITS, rows)
                found = score_measure(
                    values[rows], others[rows] * deviations[~is_own], marks[rows], near, _SLIPS.get(name, _DIGITS)
                )
                judged = _FieldScores.blank(count)
                for whole, part in zip(judged[:-1], found, strict=True):
                    whole[rows] = part
                judged.comparables[rows, : near.rows.shape[1]] = rows[near.rows[:, :SHOWN]]
                if name == ALL_SIDES:
                    _require_every_side(judged, measures)
                yield name, judged
            advance(1)


def _require_every_side(box: _FieldScores, measures: Mapping[str, Floats]) -> None:
    """One wrong side also changes the box. The sides are blamed together only if all are off the same way."""
    sides = np.log([measures[side] for side in SIDES])
    off = sides - np.median(sides[:, box.comparables[:, :3]], axis=2)
    together = np.abs(off.sum(axis=0)) / 9 < (off * np.sign(off.sum(axis=0))).min(axis=0)
    box.odds[~together] = UNJUDGED


def _volume(measures: Mapping[str, Floats]) -> Floats:
    length, width, height = (measures.get(side, np.float64("nan")) for side in SIDES)
    return np.asarray(length * width * height)


def _score_of_rule(share: float) -> float:
    """A broken rule is always flagged, but says less about one part the more parts break it."""
    return FLAGGED_ABOVE + 0.1 - float(np.log10(share))


def _placeholder_findings(given: Mapping[str, Floats]) -> Iterator[Finding]:
    fillers = placeholders(given)
    shares = {name: float(filler.mean()) for name, filler in fillers.items()}
    in_order = [name for name in dict.fromkeys([*SIDES, *fillers]) if name in fillers]
    for row in np.flatnonzero(np.any(list(fillers.values()), axis=0)).tolist():
        names = [name for name in in_order if fillers[name][row]]
        stated = ", ".join(f"{name} is {amount(name, given[name][row], 12)}" for name in names)
        why = "no real part can have that" if given[names[0]][row] <= 0 else "that looks like a placeholder"
        score = _score_of_rule(min(shares[name] for name in names))
        yield Finding(row, score, "placeholder", names[0], f"{stated}: {why}.", given[names[0]][row])


def _explain(row: int, odds: float, name: str, field: _FieldScores, measures: Mapping[str, Floats]) -> Finding:
    expected, factor = float(field.expected[row]), float(field.factor[row])
    kind: Kind = "slip" if factor > 0 else "outlier"
    units = _WEIGHT_UNITS if name == "weight" else _LENGTH_UNITS if name in (ALL_SIDES, *SIDES) else {}
    guess = units.get(factor, "a slipped digit or decimal point") if factor > 0 else ""
    if name == ALL_SIDES:
        value, expected = float(_volume({side: measures[side][row] for side in SIDES})), expected**3
        times = np.cbrt(value / expected)
        sides = " × ".join(figure(measures[side][row], 6) for side in SIDES)
        stated = f"sides are {sides} mm, each about {figure(times, 2)} times those of comparable parts"
        if times > 1 and factor not in _DIGITS | _INCHES:
            kind, guess = "box", "the size of the packaging, not of the part"
    else:
        value = float(measures[name][row])
        stated = f"{name} is {amount(name, value, 6)} where comparable parts suggest {amount(name, expected)}"
        if name == "weight" and factor in _SETS:
            kind, guess = "set", f"the weight of a set of about {value / expected:.0f}, not of one piece"
        elif value == 0:
            kind, guess = "placeholder", "a placeholder"
    reason = f"{stated}: perhaps {guess}." if guess else f"{stated}."
    comparables = field.comparables[row]
    return Finding(row, odds, kind, name, reason, value, expected, comparables[comparables >= 0].tolist())


def _with_density(finding: Finding, density: float, share: float) -> Finding:
    impossible = f"Its weight and sides make a density of at least {figure(density)} g/cm³, which no material has."
    return finding._replace(
        score=max(finding.score, _score_of_rule(share)),
        kind="density" if finding.kind == "outlier" else finding.kind,
        reason=f"{finding.reason} {impossible}".strip(),
    )
