"""The likely causes of a defect, and its cures, from the episodes of similar parts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.answers import Case, Cause, Cure, Postmortem
from cbr.troubleshooting.asking import Asked, respell, unknown_notes
from cbr.troubleshooting.conditions import closeness, condition_names
from cbr.troubleshooting.history import History
from cbr.troubleshooting.ledger import Ledger, assured_rate
from cbr.troubleshooting.log import FAILED, NONE, WORKED
from memory.search.similarity import Query

_NEAREST = 100
"""The parts with each defect whose similarity is measured. The rest count alike, and little."""
_SHARPNESS = 5
_BACKGROUND = 0.3
"""What all of a defect's episodes weigh together, beside 1 for each of the most similar part's."""
_DISTANT_TRIALS = 10
"""However often a cure was tried on unlike parts, it counts as so many trials here."""
_SIMILAR = 0.8
"""The share of the best similarity from which a failure is one on a similar part."""
_CONFIRMATION = np.array([1.5, 0.5, 1.0])
"""By outcome: a cure that worked bears out its cause, and one that failed casts doubt on it."""
_CAUSES, _CURES_PER_CAUSE, _CITED = 5, 3, 3


class _Near(NamedTuple):
    """The episodes most like the question, most similar first. `background` is what any episode weighs besides."""

    rows: NDArray[np.integer]
    similarities: NDArray[np.float64]
    weights: NDArray[np.float64]
    similar: NDArray[np.bool_]
    background: float


class _Ledgers(NamedTuple):
    """Of the episodes `rows`, newest first."""

    rows: NDArray[np.integer]
    causes: Ledger
    cures: Ledger
    cures_by_cause: Ledger

    @classmethod
    def of(cls, history: History, defects: Sequence[int]) -> "_Ledgers":
        rows = np.concatenate([history.troubles[:0], *map(history.troubles_by_defect.row, defects)])
        rows = rows[np.argsort(-history.log.day[rows], kind="stable")]
        return cls(rows, *(Ledger.of(history, rows, *columns) for columns in (["cause"], ["cure"], ["cause", "cure"])))


def postmortem(
    history: History, names: Sequence[str], asked: Asked, conditions: Mapping[str, float | str], limit: int
) -> Postmortem:
    numbers = {name: known_defect(history, name) for name in names}
    defects = list(dict.fromkeys(number for number in numbers.values() if number != NONE))
    ledgers = history.keep(("ledgers", *sorted(defects)), lambda: _Ledgers.of(history, sorted(defects)))
    noted = {name: value for name, value in conditions.items() if name in condition_names(history)}
    near = _nearest(history, defects, ledgers.rows, asked.query, noted)
    cures = _Ranking(ledgers.cures, near)

    unknown = asked.unknown(history)
    if strange := [name for name in names if numbers[name] == NONE]:
        recorded = np.flatnonzero(np.diff(history.troubles_by_defect.starts)).tolist()
        unknown[:0] = respell("defect", strange, [history.defect_names[defect] for defect in recorded])
    if strange := [name for name in conditions if name not in noted]:
        unknown += respell("condition", strange, condition_names(history))
    notes = unknown_notes(unknown)
    if defects and (asked.design.features or asked.design.measures) and not near.similar.any():
        notes.append("No similar part had this trouble: the causes and cures are from unlike parts or the handbook.")
    if defects and not len(ledgers.cures.keys):
        notes.append("No cure is on record for it.")
    elif defects and not ledgers.cures.counts[[WORKED, FAILED]].any():
        notes.append("No outcome is on record: these cures were tried, and none is known to have worked.")
    return Postmortem(
        tuple(history.defect_names[defect] for defect in defects),
        _causes(ledgers, near),
        tuple(cures.cure(entry) for entry in _best(cures.scores, limit)),
        tuple(cures.cure(entry, FAILED) for entry in _best(cures.setbacks, limit) if cures.setbacks[entry] > 0),
        tuple(_cite(history, near, np.arange(len(near.rows)), ledgers.rows, limit)),
        len(ledgers.rows),
        tuple(unknown),
        tuple(notes),
    )


def known_defect(history: History, name: str) -> int:
    """Its number, or NONE if no episode has it."""
    number = history.log.words["defect"].numbers.get(history.vocabulary.key("defect", name), NONE)
    return number if number != NONE and len(history.troubles_by_defect.row(number)) else NONE


def _nearest(
    history: History, defects: Sequence[int], every: NDArray, query: Query, conditions: Mapping[str, float | str]
) -> _Near:
    """Given both a design and conditions, each has half the say."""
    rows, similarities = every[:0], np.empty(0)
    described = bool(query.features or query.measures)
    for defect in defects if described else ():
        cases, found = history.cases.nearest(query, _NEAREST, history.having(defect))
        episodes = history.troubles_by_case.take(np.array(cases, np.int64))
        own = history.log.defect[episodes.items] == defect
        rows = np.concatenate([rows, episodes.items[own]])
        similarities = np.concatenate([similarities, np.array(found)[episodes.owners()[own]]])
    precedent = similarities >= query.precedent
    if conditions and len(rows):
        similarities = (similarities + closeness(history, rows, conditions)) / 2
    elif conditions:
        rows, similarities = every, closeness(history, every, conditions)
        precedent = np.full(len(rows), not described)
    order = np.argsort(-similarities, kind="stable")
    rows, similarities, best = rows[order], similarities[order], similarities.max(initial=0)
    if not best:
        return _Near(rows[:0], similarities[:0], similarities[:0], precedent[:0], 1.0)
    similar = precedent[order] & (similarities >= _SIMILAR * best)
    return _Near(rows, similarities, (similarities / best) ** _SHARPNESS, similar, _BACKGROUND / len(every))


class _Ranking:
    """The cures of a ledger, scored by how much they were used on parts like this one, and by how they fared."""

    def __init__(self, ledger: Ledger, near: _Near) -> None:
        self._ledger, self._near, self._entries = ledger, near, ledger.entries(near.rows)
        self._outcomes = ledger.history.log.outcome[near.rows]
        local, similar = self._by_outcome(near.weights), self._by_outcome(near.similar)
        distant = ledger.counts - local
        trials = local + distant * (_DISTANT_TRIALS / np.maximum(distant[WORKED] + distant[FAILED], _DISTANT_TRIALS))
        use = local.sum(axis=0) + near.background * ledger.totals
        self.setbacks = np.maximum(similar[FAILED] - similar[WORKED], 0)
        # Use saturates, so that a habit that works half the time does not outrank a rarer cure that nearly always does.
        self.scores = np.sqrt(use / (use + 1)) * assured_rate(trials[WORKED], trials[FAILED]) / (1 + self.setbacks)
        self.scores -= ledger.totals == ledger.counts[FAILED]  # what has only ever failed comes last

    def cure(self, entry: int, outcome: int | None = None) -> Cure:
        """It cites the most similar episodes, or only those with this outcome."""
        places, others = self._entries == entry, self._ledger.episodes.row(entry)
        if outcome is not None:
            places, others = places & (self._outcomes == outcome), others[:0]
        cited = _cite(self._ledger.history, self._near, places.nonzero()[0], others, _CITED)
        return self._ledger.cure(entry, cited, failed_on_similar=self.setbacks.item(entry) > 0)

    def _by_outcome(self, weights: NDArray) -> NDArray:
        width = len(self._ledger.keys) + 1
        return np.bincount(self._outcomes * width + self._entries + 1, weights, 3 * width).reshape(3, width)[:, 1:]


def _causes(ledgers: _Ledgers, near: _Near) -> tuple[Cause, ...]:
    ledger, history = ledgers.causes, ledgers.causes.history
    if not len(ledger.keys):
        return ()
    entries, cures = ledger.entries(near.rows), _Ranking(ledgers.cures_by_cause, near)
    confirmed = near.weights * _CONFIRMATION[history.log.outcome[near.rows]]
    weights = np.bincount(entries + 1, confirmed, len(ledger.keys) + 1)[1:]
    weights = weights + near.background * (_CONFIRMATION @ ledger.counts)
    causes = []
    for entry in _best(weights, _CAUSES):
        span = ledgers.cures_by_cause.under(ledger.word(entry))
        causes.append(
            Cause(
                history.log.words["cause"].names[ledger.word(entry)],
                float(weights[entry] / weights.sum()),
                ledger.totals.item(entry),
                tuple(cures.cure(span.start + place) for place in _best(cures.scores[span], _CURES_PER_CAUSE)),
                tuple(_cite(history, near, (entries == entry).nonzero()[0], ledger.episodes.row(entry), _CITED)),
            )
        )
    return tuple(causes)


def _cite(history: History, near: _Near, places: NDArray[np.int64], others: NDArray, limit: int) -> list[Case]:
    """The near episodes at `places`, and then as many of the `others` as there is room for."""
    rows = {near.rows.item(place): near.similarities.item(place) for place in places[:limit].tolist()}
    if len(rows) < limit:
        rows |= {row: None for row in others[: 2 * limit].tolist() if row not in rows}
    return [history.cite(row, similarity) for row, similarity in list(rows.items())[:limit]]


def _best(scores: NDArray[np.float64], limit: int) -> list[int]:
    """The places of the highest scores, ties by place."""
    if len(scores) <= 256 or len(scores) <= limit:
        return np.argsort(-scores, kind="stable")[:limit].tolist()
    places = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    return places[np.argsort(-scores[places], kind="stable")[:limit]].tolist()
