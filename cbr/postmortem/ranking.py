"""The order of cures, for a postmortem and for a prediction alike: by use on similar parts, and by outcome."""

import numpy as np
from numpy.typing import NDArray

from cbr.frozen import frozen
from cbr.postmortem.counts import EpisodeCounts
from cbr.postmortem.neighbours import NearEpisodes
from cbr.postmortem.results import Case, Cure
from memory.episodes.history import CastingHistory
from memory.episodes.log import FAILED, NONE, OUTCOMES, WORKED

CITED = 3
_DISTANT_TRIALS = 10
"""However often a cure was tried on unlike parts, it counts as so many trials here."""


class CureRanking:
    """The counted cures, scored by their use on parts like this one, and by their outcomes.

    `net_failures` counts how much more often each failed than worked on the most similar parts.
    """

    def __init__(self, counts: EpisodeCounts, near: NearEpisodes) -> None:
        self._counts, self._near, self._entries = counts, near, counts.entries(near.rows)
        self._outcomes = counts.history.log.outcome[near.rows]
        local, similar = self._by_outcome(near.weights), self._by_outcome(near.similar)
        self.net_failures = np.maximum(similar[FAILED] - similar[WORKED], 0)
        use = local.sum(axis=0) + near.background * counts.totals
        weighted = use * np.where(self.net_failures > 0, 1, counts.popularity)
        use = weighted * (use.sum() / (weighted.sum() or 1))
        distant = counts.by_outcome - local
        trials = local + distant * (_DISTANT_TRIALS / np.maximum(distant[WORKED] + distant[FAILED], _DISTANT_TRIALS))
        # Use saturates, so that a habit that works half the time does not outrank a rarer cure that nearly always does.
        self.scores = (
            np.sqrt(use / (use + 1)) * success_lower_bound(trials[WORKED], trials[FAILED]) / (1 + self.net_failures)
        )
        self.scores -= counts.totals == counts.by_outcome[FAILED]  # what has only ever failed comes last

    def cure(self, entry: int, outcome: int | None = None) -> Cure:
        """It cites the most similar episodes, or only those with this outcome."""
        places, others = self._entries == entry, self._counts.episodes.row(entry)
        if outcome is not None:
            places, others = places & (self._outcomes == outcome), others[:0]
        cited = cite_nearest(self._counts.history, self._near, places.nonzero()[0], others, CITED)
        return self._counts.cure(entry, cited, failed_on_similar=self.net_failures.item(entry) > 0)

    def _by_outcome(self, weights: NDArray) -> NDArray:
        width = len(self._counts.keys) + 1
        return np.bincount(self._outcomes * width + self._entries + 1, weights, 3 * width).reshape(3, width)[:, 1:]


def success_lower_bound(worked: NDArray, failed: NDArray) -> NDArray[np.float64]:
    """A success rate that is a cautious reading of the counts: its posterior mean less one standard deviation.

    That is 0.73 for nine of ten, 0.43 for one of one, 0.21 for a cure never verified and 0.10 for one failure.
    """
    mean = (worked + 1) / (worked + failed + 2)
    return mean - np.sqrt(mean * (1 - mean) / (worked + failed + 3))


def cite_nearest(
    history: CastingHistory, near: NearEpisodes, places: NDArray[np.int64], others: NDArray, limit: int
) -> list[Case]:
    """The near episodes at `places`, and then as many of the `others` as there is room for."""
    rows = {near.rows.item(place): near.similarities.item(place) for place in places[:limit].tolist()}
    if len(rows) < limit:
        rows |= {row: None for row in others[: 2 * limit].tolist() if row not in rows}
    return [cite(history, row, similarity) for row, similarity in list(rows.items())[:limit]]


def cite(history: CastingHistory, row: int, similarity: float | None = None) -> Case:
    log = history.log
    case = log.case.item(row)
    return frozen(
        Case,
        episode=log.ids[row],
        part=None if case == NONE else history.index.part(case),
        revision=log.revisions[row],
        date=log.dates[row],
        defect=history.defect_names[log.defect.item(row)],
        cause=log.name("cause", log.cause.item(row)),
        cure=log.name("cure", log.cure.item(row)),
        outcome=OUTCOMES[log.outcome.item(row)],
        similarity=similarity,
    )
