"""The paper's up/down conversion, packed into one word for each part, and the rule by which two parts match."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from memory import limits
from memory.errors import InputError

Criterion = Literal["fixed", "moving", "average", "deviation"]
MAX_PERIODS = 64
GROUPS = 36
"""How many basis parts are picked at most, unless the user says otherwise."""
_TIE = 1e-9
"""Demand within this share of its criterion equals it: a mean of fractions is rarely exact."""


@dataclass(frozen=True)
class Rule:
    """Two parts match if they go the same way in `min_matches` of the last `periods`, by default three quarters.

    A period is up if demand is above the `fixed` level (`level`, or the mean of these periods), the `moving` level
    (the period before) or the `average` of the `window` periods before, or if it reaches the mean plus one `deviation`.
    """

    criterion: Criterion = "fixed"
    periods: int = 12
    min_matches: int | None = None
    level: float | None = None
    window: int = 3

    def checked(self) -> "Rule":
        """The same rule in plain Python numbers, if it makes sense."""
        limits.check_choice("criterion", self.criterion, get_args(Criterion))
        periods = limits.check_whole("periods", self.periods, 2, MAX_PERIODS)
        window = limits.check_whole("window", self.window, 1, MAX_PERIODS)
        matches = None if self.min_matches is None else limits.check_whole("min_matches", self.min_matches, 1)
        level = None if self.level is None else limits.check_number("level", self.level)
        if matches and matches > periods:
            raise InputError.at("min_matches", f"{matches} is more than the {periods} periods compared")
        if level is not None and self.criterion != "fixed":
            raise InputError.at("level", "belongs to the fixed criterion alone")
        return Rule(self.criterion, periods, matches, level, window)

    @property
    def needed(self) -> int:
        return self.min_matches or -(-3 * self.periods // 4)

    def within(self, on_record: int) -> "Rule":
        """A history shorter than `periods` is compared whole, unless it is too short to tell or a count was asked."""
        return replace(self, periods=on_record) if 6 <= on_record < self.periods and not self.min_matches else self


class Directions(NamedTuple):
    """Bit t of a part's words stands for the t-th of the periods compared."""

    up: NDArray[np.uint64]
    known: NDArray[np.uint64]
    sparse: NDArray[np.bool_]  # no demand in over half of the known periods
    flat: NDArray[np.bool_]  # the same demand in all of them

    def take(self, rows: NDArray[np.integer]) -> "Directions":
        return Directions(*(column[rows] for column in self))


def up_or_down(demand: NDArray[np.float64], rule: Rule) -> Directions:
    """Convert the last periods of `demand` (parts, periods)."""
    recent = np.ascontiguousarray(demand[:, -rule.periods :].T)  # a row for each period is quicker to sum over
    stated = ~np.isnan(recent)
    count = stated.sum(axis=0)
    with np.errstate(invalid="ignore"):
        criterion = _criterion(demand, recent, count, rule)
        excess, tie = recent - criterion, _TIE * np.abs(criterion)
        up = excess >= -tie if rule.criterion == "deviation" else excess > tie
    flat = ~(np.fmax.reduce(recent, initial=-np.inf) > np.fmin.reduce(recent, initial=np.inf))
    return Directions(_packed(up), _packed(~np.isnan(excess)), 2 * (recent == 0).sum(axis=0) > count, flat)


def arrows(up: int, known: int, periods: int) -> str:
    """Oldest first: 1 for up, 0 for down, - for unknown."""
    return "".join(str(up >> t & 1) if known >> t & 1 else "-" for t in range(periods))


def _criterion(demand: NDArray, recent: NDArray, count: NDArray, rule: Rule) -> NDArray[np.float64]:
    if rule.criterion in ("moving", "average"):
        window = 1 if rule.criterion == "moving" else rule.window
        before = np.full((len(recent) + window - 1, len(demand)), np.nan)
        on_record = demand[:, -len(recent) - window : -1].T
        before[len(before) - len(on_record) :] = on_record
        return sliding_window_view(before, window, axis=0).mean(axis=-1) if len(recent) else recent
    if rule.level is not None:
        return np.full(len(demand), rule.level, np.float64)
    mean = np.nansum(recent, axis=0) / count
    if rule.criterion == "fixed":
        return mean
    return mean + np.sqrt(np.nansum((recent - mean) ** 2, axis=0) / (count - 1))


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    words = np.zeros(bits.shape[1], np.uint64)
    for period, row in enumerate(bits):
        words |= row.astype(np.uint64) << np.uint64(period)
    return words
