"""What was cast and what came of it, at one moment. It never changes, so its tallies are worked out once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cbr.frozen import frozen
from cbr.troubleshooting.answers import Case, CastPart
from cbr.troubleshooting.cases import Among, Cases, Flags, word_stamps
from cbr.troubleshooting.log import NONE, OUTCOMES, Log
from cbr.troubleshooting.ragged import Ragged
from memory.designs import Designs
from memory.store.aliases import read_vocabulary
from memory.store.database import Connection
from memory.store.derived import Bundle
from memory.store.designs import read_designs
from memory.store.episodes import read_episodes
from memory.vocabulary import Vocabulary

TOPICS = ("parts", "episodes", "aliases")
"""The changes that a history follows."""
Kept = TypeVar("Kept")
_MOST_KEPT_BRIEFLY = 60


@dataclass(frozen=True, eq=False)
class History:
    cases: Cases
    log: Log
    vocabulary: Vocabulary
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _lately: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def read(cls, db: Connection) -> "History":
        designs, vocabulary = read_designs(db, "cast"), read_vocabulary(db)
        return cls(Cases.build(designs), Log.build(read_episodes(db), _numbers(designs, 0), vocabulary), vocabulary)

    @classmethod
    def load(cls, bundle: Bundle, vocabulary: Vocabulary) -> "History":
        return cls(Cases.load(bundle), Log.load(bundle), vocabulary)

    def bundle(self) -> Bundle:
        return self.cases.bundle() | self.log.bundle()

    def rereading(self, db: Connection, parts: Collection[str]) -> "History":
        """This snapshot with `parts` ("" for handbook advice) as they are now."""
        recent = read_designs(db, "cast", parts)
        cases = self.cases.replacing(parts, recent)
        kept = replace(self.log, live=np.r_[cases.live, "" not in parts][self.log.case])
        log = Log.build(read_episodes(db, parts), _numbers(recent, len(self.cases.live)), self.vocabulary, kept)
        return History(cases, log, self.vocabulary)

    def only(self, cases: Flags, episodes: Flags) -> "History":
        """What would be known from just these cases and, of their episodes and the handbook's, just these."""
        live = self.cases.live & cases
        log = replace(self.log, live=self.log.live & episodes & np.r_[live, True][self.log.case])
        return History(replace(self.cases, live=live), log, self.vocabulary)

    def keep(self, key: Hashable, make: Callable[[], Kept], *, briefly: bool = False) -> Kept:
        """Work something out from this history once; or `briefly`, if callers can ask for any number of its kind."""
        shelf = self._lately if briefly else self._kept
        if (kept := shelf.get(key)) is None:
            if briefly and len(shelf) >= _MOST_KEPT_BRIEFLY:
                shelf.clear()
            kept = shelf[key] = make()
        return kept

    @property
    def defect_names(self) -> list[str]:
        return self.log.words["defect"].names

    @cached_property
    def troubles(self) -> NDArray[np.int64]:
        """The episodes with a defect, newest first."""
        rows = np.flatnonzero(self.log.live & (self.log.defect != NONE))
        return rows[np.argsort(-self.log.day[rows], kind="stable")]

    @cached_property
    def troubles_by_case(self) -> Ragged:
        rows = self.troubles[self.log.case[self.troubles] != NONE]
        return Ragged.grouping(self.log.case[rows], rows, len(self.cases.live))

    @cached_property
    def troubles_by_defect(self) -> Ragged:
        return Ragged.grouping(self.log.defect[self.troubles], self.troubles, len(self.defect_names))

    @cached_property
    def had(self) -> Ragged:
        """The defects of each case."""
        by_case = self.troubles_by_case
        return Ragged.from_pairs(by_case.owners(), self.log.defect[by_case.items], by_case.height)

    @cached_property
    def affected(self) -> NDArray[np.int64]:
        """How many cases had each defect."""
        return np.bincount(self.had.items, minlength=len(self.defect_names))

    @cached_property
    def sound(self) -> Flags:
        return self.cases.live & (np.diff(self.had.starts) == 0)

    @cached_property
    def stamps(self) -> NDArray[np.uint64]:
        """One for each case, sorted. It changes with anything about the case that a risk model learns from."""
        defects = word_stamps(self.log.words["defect"].keys)[self.had.items]
        sums = np.bincount(self.had.owners(), defects, self.had.height).astype(np.uint64)
        return np.sort((self.cases.stamps + sums)[self.cases.live])

    @cached_property
    def first_days(self) -> NDArray[np.int32]:
        """When each case first appears in the log."""
        rows = np.flatnonzero(self.log.live & (self.log.case != NONE) & (self.log.day != NONE))
        days = np.full(len(self.cases.live), never := np.iinfo(np.int32).max, np.int32)
        np.minimum.at(days, self.log.case[rows], self.log.day[rows])
        return np.where(days == never, NONE, days)

    def episodes_of(self, defects: Sequence[int]) -> NDArray[np.integer]:
        """Newest first."""
        if len(defects) == 1:
            return self.troubles_by_defect.row(defects[0])
        return self.troubles[np.isin(self.log.defect[self.troubles], defects)]

    def having(self, defect: int) -> Among:
        def mask() -> Among:
            chosen = np.zeros(len(self.cases.live) + 1, bool)
            chosen[self.log.case[self.troubles_by_defect.row(defect)]] = True
            return self.cases.among(chosen[:-1])

        return self.keep(("having", defect), mask)

    def cite(self, row: int, similarity: float | None = None) -> Case:
        log = self.log
        case = log.case.item(row)
        return frozen(
            Case,
            episode=log.ids[row],
            part=None if case == NONE else self.cases.parts[case],
            revision=log.revisions[row],
            date=log.dates[row],
            defect=self.defect_names[log.defect.item(row)],
            cause=log.name("cause", log.cause.item(row)),
            cure=log.name("cure", log.cure.item(row)),
            outcome=OUTCOMES[log.outcome.item(row)],
            similarity=similarity,
        )

    def cast_parts(self, cases: Sequence[int], similarities: Sequence[float]) -> tuple[CastPart, ...]:
        found, names, had = [], self.defect_names, self.had.take(np.array(cases, np.int64))
        starts, numbers = had.starts.tolist(), had.items.tolist()
        for case, similarity, start, end in zip(cases, similarities, starts, starts[1:], strict=False):
            designs, row = self.cases.locate(case)
            episode = self._any_episode.item(case)
            revision = None if episode == NONE else self.log.revisions[episode]
            defects = tuple(sorted([names[defect] for defect in numbers[start:end]]))
            part, name = designs.parts[row], designs.names[row]
            found.append(
                frozen(CastPart, part=part, revision=revision, name=name, similarity=similarity, defects=defects)
            )
        return tuple(found)

    @cached_property
    def _any_episode(self) -> NDArray[np.int64]:
        rows, found = np.flatnonzero(self.log.live), np.full(len(self.cases.live) + 1, NONE)
        found[self.log.case[rows]] = rows
        return found


def _numbers(designs: Designs, first: int) -> dict[int | None, int]:
    return {design: case for case, design in enumerate(designs.ids.tolist(), first)}
