"""How near the conditions of past runs were to those of the run in question."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from memory.episodes.history import CastingHistory
from memory.episodes.log import condition
from memory.index.similarity import NEUTRAL

_BLANK = NEUTRAL / 2
"""The closeness of a run whose condition was not noted: less than most that were, but not ruled out."""


def condition_names(history: CastingHistory) -> set[str]:
    def names() -> set[str]:
        log = history.log
        noted = np.unique(log.condition_names[log.live[log.condition_rows]]).tolist()
        return {log.words["condition"].keys[number].partition(": ")[0] for number in noted}

    return history.memo("conditions", names)


def closeness(history: CastingHistory, rows: NDArray[np.integer], conditions: Mapping[str, float | str]) -> NDArray:
    """For each episode, the mean over the conditions, from 0 to 1.

    WordTable are the same or not. Numbers are compared by their spread in the log, not by their ratio as sizes are:
    a pouring temperature 3% lower is another run altogether.
    """
    total = np.zeros(len(rows))
    for name, value in conditions.items():
        numbers, words, spread = history.memo(("condition", name), lambda name=name: _column(history, name))  # type: ignore[misc]
        if isinstance(value, str):
            wanted = history.log.words["condition"].numbers.get(condition(name, value)[0], -2)
            total += np.where(words[rows] < 0, _BLANK, words[rows] == wanted)
        else:
            total += np.nan_to_num(1 / (1 + np.abs(numbers[rows] - value) / spread), nan=_BLANK)
    return total / len(conditions)


def _column(history: CastingHistory, name: str) -> tuple[NDArray[np.float64], NDArray[np.int32], float]:
    """By episode: the condition as a number or NaN, and as a word or -1. Then the numbers' spread."""
    log = history.log
    of_name = np.array([key.partition(": ")[0] == name for key in log.words["condition"].keys])
    noted = of_name[log.condition_names] & log.live[log.condition_rows]
    numbers, words = np.full(len(log.ids), np.nan), np.full(len(log.ids), -1, np.int32)
    numbers[log.condition_rows[noted]] = log.condition_values[noted]
    words[log.condition_rows[noted]] = log.condition_names[noted]
    known = numbers[~np.isnan(numbers)]
    gaps = np.abs(known - np.median(known)) if len(known) else known
    # Of the gaps, the median: one mistyped temperature must not make all others look alike.
    return numbers, words, float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
