"""The risks of a design, each with the cases that bear on it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.frozen import frozen
from cbr.troubleshooting.advice import advised_cures
from cbr.troubleshooting.answers import Driver, Evidence, Prediction, Risk, Scrap
from cbr.troubleshooting.asking import Asked, lacking
from cbr.troubleshooting.history import History
from cbr.troubleshooting.risk.inputs import Inputs
from cbr.troubleshooting.risk.model import Assessor, can_learn
from cbr.troubleshooting.risk.repeats import Copies
from cbr.troubleshooting.risk.vote import VOTERS, base_rates, votes
from memory.search.similarity import Query
from memory.wording import SKETCHY, counted

WITNESSES = 20
"""The most similar cast parts that are shown as evidence, if so many are close."""
_CLOSE = 0.6
"""A witness is a precedent, and has at least this share of the best similarity."""
_CITED, _DRIVERS = 10, 3
_LEAST_ODDS = math.log(1.25)
_FAR_OUTSIDE = 2.0
_Z = 1.645


class Estimate(NamedTuple):
    """`risks` is by the history's defect numbers. `outside` names the measures far outside all that were cast."""

    risks: NDArray[np.float64]
    inputs: Inputs | None
    witnesses: list[int]
    similarities: list[float]
    precedent: bool
    sketchy: bool
    outside: list[str]


def estimate(assessor: Assessor, query: Query, leave_out: Sequence[int] = ()) -> Estimate:
    """The probabilities alone. The cases in `leave_out` neither vote nor witness."""
    history = assessor.history
    cases, similarities = history.cases.nearest(query, VOTERS, leave_out=leave_out)
    inputs = assessor.encode(query)
    risks = assessor.risks(inputs, votes(history, cases, similarities))
    if say := assessor.model.copy_say:
        risks = Copies.among(history, query, cases, similarities).correct(risks, say)

    best, outside = max(similarities, default=0.0), _far_outside(history, query)
    foreign = 2 * len(history.cases.feature_names.keys() & query.features) < len(query.features)
    precedent = best >= query.precedent and not foreign and not outside
    if not precedent:
        # Lacking what goes with a defect is no sign of safety where so much else is new.
        base = base_rates(history)
        if foreign or outside or best <= assessor.model.unusual:
            risks = np.maximum(risks, np.maximum(base, history.affected / max(history.cases.count, 1)))
        elif risks.sum() < base.sum():
            risks = np.minimum(risks + base * (1 - risks.sum() / base.sum()), np.maximum(risks, base))
    least = max(query.precedent, _CLOSE * best)
    close = sum(similarity >= least for similarity in similarities[:WITNESSES])
    sketchy = not precedent and bool(cases) and query.only_sketches(history.cases.features_of(cases[0]))
    return Estimate(risks, inputs, cases[:close], similarities[:close], precedent, sketchy, outside)


def predict(assessor: Assessor, asked: Asked, limit: int | None = None) -> Prediction:
    history = assessor.history
    own = history.cases.of_part(asked.design.part) if asked.design.part else []
    found = estimate(assessor, asked.query, own)
    recorded = history.keep("by name", lambda: _by_name(history))
    defects = recorded[np.argsort(-found.risks[recorded], kind="stable")][:limit]
    seen, drivers = _seen_on(history, found), _drivers(assessor, asked, found.inputs)
    cures = advised_cures(history, asked.query, defects.tolist())
    scrap, witnesses = history.keep("scrap", lambda: _shop_scrap(history)), len(found.witnesses)
    risks = [
        frozen(
            Risk,
            defect=history.defect_names[defect],
            probability=probability,
            base_rate=affected / history.cases.count,
            evidence=_evidence(history, seen[defect], witnesses) if defect in seen else _none_of(witnesses),
            raised_by=drivers.get(defect, ()),
            cures=cures.get(defect, ()),
            scrap=(defect in seen and _similar_scrap(history, seen[defect])) or scrap[defect],
        )
        for defect, probability, affected in zip(
            defects.tolist(), found.risks[defects].tolist(), history.affected[defects].tolist(), strict=True
        )
    ]
    unknown = asked.unknown(history)
    notes = [*caveats(assessor, found), *_own_record(history, own), *lacking(unknown)]
    similar = history.cast_parts(found.witnesses, found.similarities)
    return Prediction(
        tuple(risks), found.precedent, similar, tuple(unknown), history.cases.count, assessor.behind, tuple(notes)
    )


def caveats(assessor: Assessor, found: Estimate) -> list[str]:
    history, notes = assessor.history, []
    count = history.cases.count
    if not count:
        return ["No cast part is on record, so nothing can be predicted: import or record episodes."]
    if not found.precedent:
        why = SKETCHY if found.sketchy else "No precedent: nothing like this design has been cast."
        notes.append(f"{why} Its risks are guesses, and a low one is no sign of safety.")
    for name in found.outside:
        low, high = history.cases.measure_ranges[name]
        notes.append(f"Its {name} is far outside that of the cast parts, {low:g} to {high:g}.")
    if not history.affected.any():
        notes.append(f"No defect is on record for the {counted(count, 'cast part')}, so none can be predicted.")
    elif not can_learn(history):
        notes.append(
            f"The history of {counted(count, 'cast part')} is too short to learn from: the risks are a vote of the "
            "similar parts, drawn toward the base rate."
        )
    if not history.sound.any():
        notes.append(
            "No sound part is on record, so these figures are shares among parts that had trouble. Mark sound parts "
            "as cast, or import episodes with --complete."
        )
    if behind := assessor.behind:
        notes.append(
            f"The model has yet to learn from the latest records of {counted(behind, 'cast part')}; the evidence and "
            "cures include them."
        )
    return notes


class _Seen(NamedTuple):
    """An episode of a witness."""

    row: int
    witness: int
    similarity: float


def _by_name(history: History) -> NDArray[np.int64]:
    return np.array(sorted(np.flatnonzero(history.affected), key=history.defect_names.__getitem__), np.int64)


def _far_outside(history: History, query: Query) -> list[str]:
    ranges = history.cases.measure_ranges
    return [
        name
        for name, value in query.measures.items()
        if name in ranges
        and value != (nearest := min(max(value, ranges[name][0]), ranges[name][1]))
        and history.cases.gap(name, value, nearest) > _FAR_OUTSIDE
    ]


def _seen_on(history: History, found: Estimate) -> dict[int, list[_Seen]]:
    """The witnesses' episodes by defect, most similar first."""
    episodes, seen = history.troubles_by_case.take(np.array(found.witnesses, np.int64)), defaultdict(list)
    defects = history.log.defect[episodes.items].tolist()
    for row, witness, defect in zip(episodes.items.tolist(), episodes.owners().tolist(), defects, strict=True):
        seen[defect].append(_Seen(row, witness, found.similarities[witness]))
    return seen


def _evidence(history: History, seen: Sequence[_Seen], witnesses: int) -> Evidence:
    newest = {each.witness: each for each in reversed(seen)}
    if len(newest) < len(seen):  # each part is cited once before any is cited twice
        seen = sorted(seen, key=lambda each: newest[each.witness] is not each)
    cases = tuple([history.cite(each.row, each.similarity) for each in seen[:_CITED]])
    return Evidence(len(newest), witnesses, *_share(len(newest), witnesses), cases)


@lru_cache(maxsize=WITNESSES + 1)
def _none_of(witnesses: int) -> Evidence:
    return Evidence(0, witnesses, *_share(0, witnesses), ())


@lru_cache(maxsize=(WITNESSES + 1) ** 2)
def _share(had: int, of: int) -> tuple[float, float, str]:
    """Wilson's interval, and the counts in words."""
    if not of:
        return 0.0, 1.0, "no similar part has been cast"
    middle, half = had + _Z**2 / 2, _Z * math.sqrt(had * (of - had) / of + _Z**2 / 4)
    low, high = (middle - half) / (of + _Z**2), (middle + half) / (of + _Z**2)
    text = f"{had} of the {of} most similar cast parts" if of > 1 else f"{had} of the 1 similar cast part"
    return low if had else 0.0, high if had < of else 1.0, text


def _drivers(assessor: Assessor, asked: Asked, inputs: Inputs | None) -> dict[int, tuple[Driver, ...]]:
    if not inputs or not (learned := assessor.model.learned):
        return {}
    keys, effects = learned.drivers(inputs)
    names = [assessor.history.cases.feature_names.get(key) or asked.spellings[key] for key in keys]
    levels = ["low" if rank < 1 / 3 else "high" if rank > 2 / 3 else "middling" for rank in inputs.ranks[0].tolist()]
    names += [f"{level} {name}" for level, name in zip(levels, learned.encoder.measures, strict=True)]
    defects, recorded = assessor.learned_defects
    terms, columns = np.nonzero((effects > _LEAST_ODDS) & recorded)
    found = zip(effects[terms, columns].tolist(), terms.tolist(), defects[columns].tolist(), strict=True)
    drivers: dict[int, tuple[Driver, ...]] = {}
    for effect, term, defect in sorted(found, reverse=True):
        if len(stronger := drivers.get(defect, ())) < _DRIVERS:
            drivers[defect] = (*stronger, Driver(names[term], round(math.exp(effect), 2)))
    return drivers


def _similar_scrap(history: History, seen: Sequence[_Seen]) -> Scrap | None:
    poured = scrapped = 0
    for each in seen:
        poured += int(history.log.pieces.item(each.row, 0))
        scrapped += int(history.log.pieces.item(each.row, 1))
    return Scrap(poured, scrapped, scrapped / poured, "similar") if poured else None


def _shop_scrap(history: History) -> list[Scrap | None]:
    rows, log = history.troubles, history.log
    totals = (np.bincount(log.defect[rows], pieces).tolist() for pieces in log.pieces[rows].T)
    return [
        Scrap(int(poured), int(scrapped), scrapped / poured, "all") if poured else None
        for poured, scrapped in zip(*totals, strict=True)
    ]


def _own_record(history: History, own: Sequence[int]) -> list[str]:
    if not own:
        return []
    defects = sorted({history.defect_names[defect] for case in own for defect in history.had.row(case).tolist()})
    outcome = f"had {', '.join(defects)}" if defects else "was sound"
    return [f"{history.cases.parts[own[0]]} has itself been cast, and {outcome}. The evidence is from other parts."]
