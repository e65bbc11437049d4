"""The risks of a design, each with the cases that are evidence for it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.formatting import counted
from cbr.frozen import frozen
from cbr.postmortem.query import CaseQuery, unknown_name_notes
from cbr.postmortem.ranking import cite
from cbr.predict.advice import advised_cures
from cbr.predict.inputs import N_COSINES
from cbr.predict.model import RiskPredictor, can_learn
from cbr.predict.repeats import Copies
from cbr.predict.results import CastPart, Driver, Evidence, Prediction, Risk, Scrap
from cbr.predict.vote import N_VOTERS, base_rates, votes
from cbr.question import Design
from cbr.unknown import SKETCHY
from memory.episodes.history import CastingHistory
from memory.index.similarity import Query

N_NEIGHBOURS = 20
"""The most similar cast parts that are shown as evidence, if so many are close."""
_CLOSE = 0.6
"""A neighbour is a precedent, and has at least this share of the best similarity."""
_CITED, _DRIVERS = 10, 3
_MIN_ODDS = math.log(1.25)  # a smaller effect is not named in `raised_by`
_FAR_OUTSIDE = 2.0  # a gap on the search's scale, at which closeness is a third
_Z = 1.645  # for a 90% interval


class RiskEstimate(NamedTuple):
    """`risks` is by the history's defect numbers. `outside` names the measures far outside all that were cast."""

    risks: NDArray[np.float64]
    inputs: NDArray[np.float32] | None
    neighbours: list[int]
    similarities: list[float]
    precedent: bool
    sketchy: bool
    outside: list[str]


def estimate(predictor: RiskPredictor, query: Query, leave_out: Sequence[int] = ()) -> RiskEstimate:
    """The probabilities alone. The cases in `leave_out` neither vote nor neighbour."""
    history = predictor.history
    cases, similarities = history.index.search(query, N_VOTERS, leave_out=leave_out)
    learned = predictor.model.learned
    inputs = learned.encoder.encode(query) if learned and history.defect_counts.any() else None
    risks = predictor.risks(inputs, votes(history, cases, similarities))
    if weight := predictor.model.copy_weight:
        risks = Copies.among(history, query, cases, similarities).correct(risks, weight)

    best, outside = max(similarities, default=0.0), _far_outside(history, query)
    foreign = 2 * len(history.index.spellings.keys() & query.features) < len(query.features)
    precedent = best >= query.precedent and not foreign and not outside
    if not precedent:
        # Lacking what goes with a defect is not evidence that the design is safe where so much else is new.
        base = base_rates(history)
        if foreign or outside or best <= predictor.model.unusual:
            risks = np.maximum(risks, np.maximum(base, history.defect_counts / max(len(history), 1)))
        elif risks.sum() < base.sum():
            risks = np.minimum(risks + base * (1 - risks.sum() / base.sum()), np.maximum(risks, base))
    least = max(query.precedent, _CLOSE * best)
    close = sum(similarity >= least for similarity in similarities[:N_NEIGHBOURS])
    sketchy = not precedent and bool(cases) and query.only_sketches(history.index.keys_of(cases[0]))
    return RiskEstimate(risks, inputs, cases[:close], similarities[:close], precedent, sketchy, outside)


def predict(predictor: RiskPredictor, design: Design, limit: int | None = None) -> Prediction:
    history = predictor.history
    asked, own = CaseQuery.of(history, design), history.index.designs_of(design.part) if design.part else []
    found = estimate(predictor, asked.query, own)
    recorded = history.memo("by name", lambda: _by_name(history))
    defects = recorded[np.argsort(-found.risks[recorded], kind="stable")][:limit]
    seen, drivers = _seen_on(history, found), _drivers(predictor, asked, found.inputs)
    cures = advised_cures(history, asked.query, defects.tolist())
    scrap, neighbours = history.memo("scrap", lambda: _shop_scrap(history)), len(found.neighbours)
    risks = [
        frozen(
            Risk,
            defect=history.defect_names[defect],
            probability=probability,
            base_rate=defect_counts / len(history),
            evidence=_evidence(history, seen[defect], neighbours) if defect in seen else _none_of(neighbours),
            raised_by=drivers.get(defect, ()),
            cures=cures.get(defect, ()),
            scrap=(defect in seen and _similar_scrap(history, seen[defect])) or scrap[defect],
        )
        for defect, probability, defect_counts in zip(
            defects.tolist(), found.risks[defects].tolist(), history.defect_counts[defects].tolist(), strict=True
        )
    ]
    unknown = asked.unknown(history)
    notes = [*caveats(predictor, found), *_own_record(history, own), *unknown_name_notes(unknown)]
    similar = cast_parts(history, found.neighbours, found.similarities)
    return Prediction(
        tuple(risks), found.precedent, similar, tuple(unknown), len(history), predictor.behind, tuple(notes)
    )


def caveats(predictor: RiskPredictor, found: RiskEstimate) -> list[str]:
    history, notes = predictor.history, []
    count = len(history)
    if not count:
        return ["No cast part is on record, so nothing can be predicted: import or record episodes."]
    if not found.precedent:
        why = SKETCHY if found.sketchy else "No precedent: nothing like this design has been cast."
        notes.append(f"{why} Its risks are guesses, and a low one is not evidence that the design is safe.")
    for name in found.outside:
        low, high = _measure_ranges(history)[name]
        notes.append(f"Its {name} is far outside that of the cast parts, {low:g} to {high:g}.")
    if not history.defect_counts.any():
        notes.append(f"No defect is on record for the {counted(count, 'cast part')}, so none can be predicted.")
    elif not can_learn(history):
        notes.append(
            f"The history of {counted(count, 'cast part')} is too short to learn from: the risks are a vote of the "
            "similar parts, drawn toward the base rate."
        )
    if not history.sound.any():
        notes.append(
            "No sound part is on record, so these figures are shares among parts that had a defect. Mark sound parts "
            "as cast, or import the episodes as a complete log."
        )
    if behind := predictor.behind:
        notes.append(
            f"The model has not yet learned from the latest records of {counted(behind, 'cast part')}. "
            "The evidence and cures include them."
        )
    return notes


class _NeighbourEpisode(NamedTuple):
    """An episode of a neighbour."""

    row: int
    neighbour: int
    similarity: float


def _by_name(history: CastingHistory) -> NDArray[np.int64]:
    return np.array(sorted(np.flatnonzero(history.defect_counts), key=history.defect_names.__getitem__), np.int64)


def _measure_ranges(history: CastingHistory) -> dict[str, tuple[float, float]]:
    columns = ((name, history.index.values_of(name)) for name in history.index.measures)
    return history.memo(
        "ranges", lambda: {name: (values.min().item(), values.max().item()) for name, values in columns}
    )


def _far_outside(history: CastingHistory, query: Query) -> list[str]:
    ranges = _measure_ranges(history)
    return [
        name
        for name, value in query.measures.items()
        if value != (nearest := min(max(value, ranges[name][0]), ranges[name][1]))
        and np.ptp(history.index.scale_of(name).position([value, nearest])) > _FAR_OUTSIDE
    ]


def cast_parts(history: CastingHistory, cases: Sequence[int], similarities: Sequence[float]) -> tuple[CastPart, ...]:
    log, had = history.log, history.case_defects.take(np.array(cases, np.int64))
    revisions = history.memo(
        "revisions", lambda: dict(compress(zip(log.case.tolist(), log.revisions, strict=True), log.live.tolist()))
    )
    found, starts, names = [], had.starts.tolist(), [history.defect_names[defect] for defect in had.items.tolist()]
    for case, similarity, start, end in zip(cases, similarities, starts, starts[1:], strict=False):
        segment, row = history.index.locate(case)
        labels = {"part": segment.parts[row], "revision": revisions.get(case), "name": segment.names[row] or None}
        found.append(frozen(CastPart, **labels, similarity=similarity, defects=tuple(sorted(names[start:end]))))
    return tuple(found)


def _seen_on(history: CastingHistory, found: RiskEstimate) -> dict[int, list[_NeighbourEpisode]]:
    """The neighbours' episodes by defect, most similar first."""
    episodes, seen = history.episodes_by_case.take(np.array(found.neighbours, np.int64)), defaultdict(list)
    defects = history.log.defect[episodes.items].tolist()
    for row, neighbour, defect in zip(episodes.items.tolist(), episodes.owners().tolist(), defects, strict=True):
        seen[defect].append(_NeighbourEpisode(row, neighbour, found.similarities[neighbour]))
    return seen


def _evidence(history: CastingHistory, seen: Sequence[_NeighbourEpisode], neighbours: int) -> Evidence:
    newest = {each.neighbour: each for each in reversed(seen)}
    if len(newest) < len(seen):  # each part is cited once before any is cited twice
        seen = sorted(seen, key=lambda each: newest[each.neighbour] is not each)
    cases = tuple([cite(history, each.row, each.similarity) for each in seen[:_CITED]])
    return Evidence(len(newest), neighbours, *_share(len(newest), neighbours), cases)


@lru_cache(maxsize=N_NEIGHBOURS + 1)
def _none_of(neighbours: int) -> Evidence:
    return Evidence(0, neighbours, *_share(0, neighbours), ())


@lru_cache(maxsize=(N_NEIGHBOURS + 1) ** 2)
def _share(had: int, of: int) -> tuple[float, float, str]:
    """Wilson's interval, and the counts in words."""
    if not of:
        return 0.0, 1.0, "no similar part has been cast"
    middle, half = had + _Z**2 / 2, _Z * math.sqrt(had * (of - had) / of + _Z**2 / 4)
    low, high = (middle - half) / (of + _Z**2), (middle + half) / (of + _Z**2)
    text = f"{had} of the {of} most similar cast parts" if of > 1 else f"{had} of the 1 similar cast part"
    return low if had else 0.0, high if had < of else 1.0, text


def _drivers(predictor: RiskPredictor, asked: CaseQuery, inputs: NDArray | None) -> dict[int, tuple[Driver, ...]]:
    if inputs is None or not (learned := predictor.model.learned):
        return {}
    first = len(learned.encoder.features)
    features, cosines = inputs[:first].nonzero()[0], inputs[first:].reshape(N_COSINES, -1)
    of_measures = learned.effects[first:].reshape(*cosines.shape, len(learned.defects)) * cosines[..., None]
    effects = np.concatenate([learned.effects[features], of_measures.sum(axis=0)])
    keys = [learned.encoder.features[feature] for feature in features.tolist()]
    names = [predictor.history.index.spellings.get(key) or asked.spellings[key] for key in keys]
    levels = [
        "low" if cosine > 0.5 else "high" if cosine < -0.5 else "medium" for cosine in cosines[0].tolist()
    ]  # thirds
    names += [f"{level} {name}" for level, name in zip(levels, learned.encoder.measures, strict=True)]
    defects, recorded = predictor.learned_defects()
    terms, columns = np.nonzero((effects > _MIN_ODDS) & recorded)
    found = zip(effects[terms, columns].tolist(), terms.tolist(), defects[columns].tolist(), strict=True)
    drivers: dict[int, tuple[Driver, ...]] = {}
    for effect, term, defect in sorted(found, reverse=True):
        if len(stronger := drivers.get(defect, ())) < _DRIVERS:
            drivers[defect] = (*stronger, Driver(names[term], round(math.exp(effect), 2)))
    return drivers


def _similar_scrap(history: CastingHistory, seen: Sequence[_NeighbourEpisode]) -> Scrap | None:
    pieces, run = history.log.pieces.item, history.log.run.item
    poured = int(sum({run(each.row): pieces(each.row, 0) for each in seen if pieces(each.row, 0)}.values()))
    scrapped = min(int(sum(pieces(each.row, 1) for each in seen)), poured)
    return Scrap(poured, scrapped, scrapped / poured, "similar") if poured else None


def _shop_scrap(history: CastingHistory) -> list[Scrap | None]:
    log = history.log
    rows = history.defect_episodes[log.pieces[history.defect_episodes, 0] > 0]
    once = rows[np.unique(log.run[rows].astype(np.int64) << 32 | log.defect[rows], return_index=True)[1]]
    totals = [
        np.bincount(log.defect[own], log.pieces[own, column], len(history.defect_names)).tolist()
        for column, own in enumerate((once, rows))
    ]
    return [
        Scrap(int(poured), int(scrapped), scrapped / poured, "all") if poured else None
        for poured, scrapped in zip(*totals, strict=True)
    ]


def _own_record(history: CastingHistory, own: Sequence[int]) -> list[str]:
    if not own:
        return []
    defects = sorted(
        {history.defect_names[defect] for case in own for defect in history.case_defects.row(case).tolist()}
    )
    outcome = f"had {', '.join(defects)}" if defects else "was sound"
    return [f"{history.index.part(own[0])} has itself been cast, and {outcome}. The evidence is from other parts."]
