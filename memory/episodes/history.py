"""The designs that were cast and their episodes, at one moment. It never changes, so its counts are computed once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory.derived.cache import Derived, Source
from memory.designs import Designs, Flags
from memory.episodes.log import NONE, EpisodeLog
from memory.index.incremental import DesignIndex, Masks, Segment
from memory.progress import stage
from memory.ragged import Ragged
from memory.store.aliases import read_vocabulary
from memory.store.designs import read_designs
from memory.store.episodes import read_episodes
from memory.vocabulary import Vocabulary

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class CastingHistory:
    """A case is a revision that was cast: a design of `index`."""

    index: DesignIndex
    log: EpisodeLog
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.index)

    def only(self, cases: Flags, episodes: Flags) -> "CastingHistory":
        """For a snapshot: only these cases and, of their episodes and the handbook's, only these."""
        live = self.index.live & cases
        log = replace(self.log, live=self.log.live & episodes & np.r_[live, True][self.log.case])
        return CastingHistory(replace(self.index, removed=np.flatnonzero(~live)), log, self.vocabulary)

    def memo(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something from this history once."""
        if (result := self._memo.get(key)) is None:
            result = self._memo[key] = compute()
        return result

    @cached_property
    def _memo(self) -> dict[Hashable, Any]:
        return {}

    @property
    def defect_names(self) -> list[str]:
        return self.log.words["defect"].names

    @cached_property
    def defect_episodes(self) -> NDArray[np.int64]:
        """The episodes with a defect, newest first."""
        rows = np.flatnonzero(self.log.live & (self.log.defect != NONE))
        return rows[np.argsort(-self.log.day[rows], kind="stable")]

    @cached_property
    def episodes_by_case(self) -> Ragged:
        rows = self.defect_episodes[self.log.case[self.defect_episodes] != NONE]
        return Ragged.grouping(self.log.case[rows], rows, len(self.index.live))

    @cached_property
    def episodes_by_defect(self) -> Ragged:
        return Ragged.grouping(self.log.defect[self.defect_episodes], self.defect_episodes, len(self.defect_names))

    @cached_property
    def case_defects(self) -> Ragged:
        """The defects of each case."""
        by_case = self.episodes_by_case
        return Ragged.from_pairs(by_case.owners(), self.log.defect[by_case.items], by_case.height)

    @cached_property
    def defect_counts(self) -> NDArray[np.int64]:
        """How many cases had each defect."""
        return np.bincount(self.case_defects.items, minlength=len(self.defect_names))

    @cached_property
    def sound(self) -> Flags:
        return self.index.live & (np.diff(self.case_defects.starts) == 0)

    @cached_property
    def first_days(self) -> NDArray[np.int32]:
        """When each case first appears in the log."""
        rows = np.flatnonzero(self.log.live & (self.log.case != NONE) & (self.log.day != NONE))
        days = np.full(len(self.index.live), never := np.iinfo(np.int32).max, np.int32)
        np.minimum.at(days, self.log.case[rows], self.log.day[rows])
        return np.where(days == never, NONE, days)

    def episodes_of(self, defects: Sequence[int]) -> NDArray[np.integer]:
        """Newest first."""
        if len(defects) == 1:
            return self.episodes_by_defect.row(defects[0])
        return self.defect_episodes[np.isin(self.log.defect[self.defect_episodes], defects)]

    def having(self, defect: int) -> Masks:
        """Limits a search to the cases that had this defect."""
        cases = self.log.case[self.episodes_by_defect.row(defect)]
        return self.index.mask(cases[cases != NONE])


def _case_numbers(designs: Designs, first: int) -> dict[int | None, int]:
    return {design: case for case, design in enumerate(designs.ids.tolist(), first)}


def _build(source: Source) -> CastingHistory:
    with stage("Reading the history"):
        designs, vocabulary = read_designs(source.db, "cast"), read_vocabulary(source.db)
        log = EpisodeLog.build(read_episodes(source.db), _case_numbers(designs, 0), vocabulary)
        return CastingHistory(DesignIndex(Segment.build(designs)), log, vocabulary)


def _catch_up(source: Source, history: CastingHistory, parts: frozenset[str]) -> CastingHistory:
    recent = read_designs(source.db, "cast", parts)
    index = history.index.updated(parts, recent)
    kept = replace(history.log, live=np.r_[index.live, "" not in parts][history.log.case])
    cases = _case_numbers(recent, len(index.base))
    log = EpisodeLog.build(read_episodes(source.db, parts), cases, history.vocabulary, kept)
    return CastingHistory(index, log, history.vocabulary)


# Catching up is exact. Past a quarter of the cases it saves too little over a build.
HISTORY = Derived("history", ("parts", "episodes", "aliases"), _build, max_lag=0.25, catch_up=_catch_up)
