"""Episodes counted by cure or by cause."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from cbr.postmortem.results import Case, Cure
from memory.episodes.history import CastingHistory
from memory.episodes.log import NONE
from memory.ragged import Ragged


@dataclass(frozen=True)
class EpisodeCounts:
    """An entry for each combination of the words in `columns`, in order of their numbers.

    `episodes` lists each entry's, newest first, and `by_outcome` (outcomes, entries) how they ended.
    """

    history: CastingHistory
    columns: tuple[str, ...]
    keys: NDArray[np.int64]
    episodes: Ragged
    by_outcome: NDArray[np.int64]

    @classmethod
    def of(cls, history: CastingHistory, rows: NDArray[np.integer], *columns: str) -> "EpisodeCounts":
        """Those of the episodes `rows` that have a word in each column."""
        keys = _keys(history, rows, columns)
        rows = rows[keys >= 0]
        keys, entries = np.unique(keys[keys >= 0], return_inverse=True)
        counts = np.bincount(history.log.outcome[rows] * len(keys) + entries, minlength=3 * len(keys)).reshape(3, -1)
        return cls(history, columns, keys, Ragged.grouping(entries, rows, len(keys)), counts)

    def entries(self, rows: NDArray[np.integer]) -> NDArray[np.int64]:
        """The entry of each of these episodes of these counts, or NONE where it lacks a word."""
        keys = _keys(self.history, rows, self.columns)
        return np.where(keys < 0, NONE, self.keys.searchsorted(keys))

    def under(self, word: int) -> slice:
        """The entries with this word in the first of two columns."""
        return slice(*self.keys.searchsorted([word << 32, (word + 1) << 32]).tolist())

    def word(self, entry: int) -> int:
        """An entry's word in the last column."""
        return self.keys.item(entry) & 0xFFFFFFFF

    @cached_property
    def totals(self) -> NDArray[np.int64]:
        return self.by_outcome.sum(axis=0)

    @cached_property
    def popularity(self) -> NDArray[np.float64]:
        """A weight for each entry's cure: the root of its uses for any defect.

        A cure that the shop often applies is likelier to be chosen again. On the log of docs/benchmarks.md this adds
        one point to the vote of the similar parts.
        """
        cures = self.history.log.cure[self.history.defect_episodes]
        return np.sqrt(np.bincount(cures[cures != NONE])[self.keys & 0xFFFFFFFF])

    def cure(self, entry: int, cited: Sequence[Case], *, failed_on_similar: bool = False) -> Cure:
        """An entry of counts whose last column is the cure."""
        if (words := self._words.get(entry)) is None:
            log, rows = self.history.log, self.episodes.row(entry)
            causes = Counter(log.cause[rows].tolist())
            cause = max(causes, key=lambda cause: (cause != NONE, causes[cause]))
            defects = sorted(self.history.defect_names[defect] for defect in set(log.defect[rows].tolist()))
            words = self._words[entry] = (
                log.words["cure"].names[self.word(entry)],
                log.name("cause", cause),
                (*defects,),
            )
        return Cure(*words, *self.by_outcome[:, entry].tolist(), failed_on_similar, tuple(cited))  # type: ignore[call-arg]

    @cached_property
    def _words(self) -> dict[int, tuple[str, str | None, tuple[str, ...]]]:
        return {}


def count_all_cures(history: CastingHistory) -> EpisodeCounts:
    """Every defect's cures."""
    return history.memo("cures", lambda: EpisodeCounts.of(history, history.defect_episodes, "defect", "cure"))


def count_episodes(history: CastingHistory, defects: Sequence[int], *columns: str) -> EpisodeCounts:
    """Of these defects. Combinations of defects are too many to keep in the memo."""
    count = partial(EpisodeCounts.of, history, history.episodes_of(defects), *columns)
    return history.memo((defects[0], *columns), count) if len(defects) == 1 else count()


def best(scores: NDArray, limit: int) -> list[int]:
    """The places of the highest scores, ties by place."""
    if len(scores) <= max(limit, 256):
        return np.argsort(-scores, kind="stable")[:limit].tolist()
    places = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    return places[np.argsort(-scores[places], kind="stable")[:limit]].tolist()


def _keys(history: CastingHistory, rows: NDArray[np.integer], columns: Sequence[str]) -> NDArray[np.int64]:
    """Negative where a word is NONE."""
    keys = np.zeros(len(rows), np.int64)
    for column in columns:
        keys = keys << 32 | getattr(history.log, column)[rows]
    return keys
