"""The episodes of a defect that are most like the casting in question, by its design and by the run's conditions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.postmortem.conditions import closeness
from memory.episodes.history import CastingHistory
from memory.index.similarity import Query

NEAREST = 100
"""The parts with each defect whose similarity is measured. The rest count alike, and little."""
_NEAREST_OF_ALL = 60
"""The same for all defects together, where a prediction has no time for a search each."""
_SIMILARITY_POWER = 5  # the power of the relative similarity that weights a vote; 3 and 4 do equally well
_BACKGROUND = 0.3
"""What all of a defect's episodes weigh together, beside 1 for each of the most similar part's."""
_SIMILAR = 0.8
"""The share of the best similarity from which a precedent counts as a similar part."""


class NearEpisodes(NamedTuple):
    """Episodes, most similar first. `background` is what any episode weighs besides: one figure, or one an entry."""

    rows: NDArray[np.integer]
    similarities: NDArray[np.float64]
    weights: NDArray[np.float64]
    similar: NDArray[np.bool_]
    background: float | NDArray[np.float64]


def nearest_episodes(
    history: CastingHistory,
    defects: Sequence[int],
    query: Query,
    conditions: Mapping[str, float | str] | None = None,
) -> NearEpisodes:
    """Given both a design and conditions, each has half the weight."""
    every = np.concatenate([np.empty(0, np.int32), *map(history.episodes_by_defect.row, defects)])
    rows, similarities = every[:0], np.empty(0)
    described = bool(query.features or query.measures)
    for defect in defects if described else ():
        among = history.memo(("having", defect), partial(history.having, defect))
        cases, found = history.index.search(query, NEAREST, among)
        episodes = history.episodes_by_case.take(np.array(cases, np.int64))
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
        return NearEpisodes(rows[:0], similarities[:0], similarities[:0], precedent[:0], 1.0)
    return _weighed(rows, similarities, best, precedent[order], _BACKGROUND / len(every))


def nearest_episodes_of_all(history: CastingHistory, query: Query, defects: NDArray[np.int64]) -> NearEpisodes:
    """Every defect's episodes from one search, each weighed against the best of its own defect.

    `defects` has that of each entry of the counts that are to be ranked.
    """
    with_defects = history.memo("cases with defects", lambda: history.index.mask(np.flatnonzero(~history.sound)))
    cases, found = history.index.search(query, _NEAREST_OF_ALL, with_defects)
    episodes = history.episodes_by_case.take(np.array(cases, np.int64))
    similarities, had = np.array(found)[episodes.owners()], history.log.defect[episodes.items]
    best = np.zeros(len(history.defect_names))
    np.maximum.at(best, had, similarities)
    background = np.where(best[defects] > 0, _BACKGROUND / np.diff(history.episodes_by_defect.starts)[defects], 1.0)
    return _weighed(episodes.items, similarities, best[had], similarities >= query.precedent, background)


def _weighed(
    rows: NDArray[np.integer],
    similarities: NDArray[np.float64],
    best: float | NDArray[np.float64],
    precedent: NDArray[np.bool_],
    background: float | NDArray[np.float64],
) -> NearEpisodes:
    similar = precedent & (similarities >= _SIMILAR * best)
    return NearEpisodes(rows, similarities, (similarities / best) ** _SIMILARITY_POWER, similar, background)
