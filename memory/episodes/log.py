"""The episodes as columns, with their words numbered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.episodes.runs import number_runs
from memory.records import Outcome
from memory.store.episodes import StoredEpisode
from memory.vocabulary import Kind, Vocabulary, fold

OUTCOMES: tuple[Outcome | None, ...] = ("worked", "failed", None)
WORKED, FAILED, UNVERIFIED = range(3)
KINDS: tuple[Kind, ...] = ("defect", "cause", "cure")
NONE = -1
"""In place of a case, a word or a day."""


@dataclass(frozen=True)
class WordTable:
    """A word's number is its place in both lists. Its name is the first spelling on record, or its alias's target."""

    keys: list[str]
    names: list[str]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {key: number for number, key in enumerate(self.keys)}


@dataclass(frozen=True)
class EpisodeLog:
    """Episodes that are `live`, and others that have since been replaced.

    `pieces` holds those poured and scrapped, where both are known. Those poured count once for each `run`.
    A condition in words is named `name: value`.
    """

    ids: list[str]
    revisions: list[str | None]
    dates: list[str | None]
    live: NDArray[np.bool_]
    case: NDArray[np.int32]
    defect: NDArray[np.int32]
    cause: NDArray[np.int32]
    cure: NDArray[np.int32]
    outcome: NDArray[np.int32]
    day: NDArray[np.int32]
    run: NDArray[np.int32]
    pieces: NDArray[np.float64]
    condition_rows: NDArray[np.int32]
    condition_names: NDArray[np.int32]
    condition_values: NDArray[np.float64]
    words: dict[str, WordTable]

    @classmethod
    def build(
        cls,
        episodes: Sequence[StoredEpisode],
        cases: Mapping[int | None, int],
        vocabulary: Vocabulary,
        after: "EpisodeLog | None" = None,
    ) -> "EpisodeLog":
        """Episodes by their design's id, which `cases` numbers; following those of an earlier log if one is given."""
        words, earlier = {}, after.words if after else {}
        columns: dict[str, NDArray] = {}
        for kind in KINDS:
            spelled = [getattr(episode, kind) for _, episode, _ in episodes]
            known = {text: (vocabulary.key(kind, text), vocabulary.spelling(kind, text)) for text in _distinct(spelled)}
            in_use = getattr(after, kind)[after.live] if after else None
            words[str(kind)], columns[kind] = _numbered(spelled, known, earlier.get(kind), in_use)
        noted = [
            (row, *condition(name, value))
            for row, (_, episode, _) in enumerate(episodes, len(after.ids) if after else 0)
            for name, value in episode.conditions.items()
        ]
        names = [name for _, name, _ in noted]
        known = {name: (name, name) for name in names}
        words["condition"], numbers = _numbered(names, known, earlier.get("condition"), None)
        dates = [episode.date for _, episode, _ in episodes]
        counted = ((e.poured, e.scrapped) if e.poured and e.scrapped is not None else (0, 0) for _, e, _ in episodes)
        log = cls(
            ids=[episode.episode or "" for _, episode, _ in episodes],
            revisions=[episode.revision for _, episode, _ in episodes],
            dates=dates,
            live=np.ones(len(episodes), bool),
            case=np.array([cases.get(design, NONE) for design, _, _ in episodes], np.int32),
            outcome=np.array([OUTCOMES.index(episode.outcome) for _, episode, _ in episodes], np.int32),
            day=np.array([date.fromisoformat(day).toordinal() if day else NONE for day in dates], np.int32),
            run=np.array(number_runs(episodes, len(after.ids) if after else 0), np.int32),
            pieces=np.array(list(counted), np.float64).reshape(-1, 2),
            condition_rows=np.array([row for row, _, _ in noted], np.int32),
            condition_names=numbers,
            condition_values=np.array([value for _, _, value in noted], np.float64),
            words=words,
            **columns,
        )
        return (
            replace(log, **{name: _joined(getattr(after, name), getattr(log, name)) for name in _COLUMNS})
            if after
            else log
        )

    def name(self, kind: str, number: int) -> str | None:
        return None if number == NONE else self.words[kind].names[number]


_COLUMNS = tuple(field.name for field in fields(EpisodeLog) if field.name != "words")


def condition(name: str, value: float | str) -> tuple[str, float]:
    """How a condition is held: a number under its name, or NaN under `name: value`."""
    return (f"{name}: {fold(value)}", np.nan) if isinstance(value, str) else (name, value)


def _distinct(texts: Sequence[str | None]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def _numbered(
    texts: Sequence[str | None], known: Mapping[str, tuple[str, str]], old: WordTable | None, in_use: NDArray | None
) -> tuple[WordTable, NDArray[np.int32]]:
    """Number `texts` by the key and name that `known` gives each. An old word no longer `in_use` is spelled again."""
    numbers, names = (dict(old.numbers), list(old.names)) if old else ({}, [])
    unused = (
        set() if in_use is None else set(np.flatnonzero(np.bincount(in_use + 1, minlength=len(names) + 1)[1:] == 0))
    )
    of_text: dict[str | None, int] = {None: NONE}
    for text, (key, name) in known.items():
        of_text[text] = number = numbers.setdefault(key, len(names))
        if number == len(names) or number in unused:
            names[number : number + 1] = [name]
            unused.discard(number)
    return WordTable(list(numbers), names), np.array([of_text[text] for text in texts], np.int32)


def _joined(first: list | NDArray, second: Any) -> Any:
    return first + second if isinstance(first, list) else np.concatenate([first, second])
