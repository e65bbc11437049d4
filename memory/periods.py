"""Days, weeks and months as whole numbers that count from the start of 1970. Weeks start on Monday."""

import datetime
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memory.errors import InputError
from memory.records import Grain

GRAINS: tuple[Grain, ...] = ("day", "week", "month")
"""Finest first."""
PER_YEAR: dict[Grain, int] = {"week": 52, "month": 12}
BUSY = 20
"""Where fewer parts have demand in a usual period, a quiet one may be chance."""
_FIRST_THURSDAY = 3  # 1 January 1970 was this many days into its week


def period_of(days: ArrayLike, grain: Grain) -> NDArray[np.int64]:
    """The period that holds each day."""
    days = np.asarray(days, np.int64)
    if grain == "month":
        return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return (days + _FIRST_THURSDAY) // 7 if grain == "week" else days


def first_day(periods: ArrayLike, grain: Grain) -> NDArray[np.int64]:
    periods = np.asarray(periods, np.int64)
    if grain == "month":
        return periods.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return periods * 7 - _FIRST_THURSDAY if grain == "week" else periods


def weekday(days: ArrayLike) -> NDArray[np.int64]:
    """0 for Monday."""
    return (np.asarray(days, np.int64) + _FIRST_THURSDAY) % 7


def today() -> int:
    return _day_number(datetime.date.today())


def period_names(periods: Iterable[int], grain: Grain) -> list[str]:
    """2024-03, 2024-W11 (by ISO 8601) or 2024-03-05."""
    days = first_day(list(periods), grain).astype("datetime64[D]")
    if grain == "week":
        thursdays = days + 3  # a week belongs to the year of its Thursday
        years = thursdays.astype("datetime64[Y]")
        return [f"{year}-W{days // 7 + 1:02}" for year, days in zip(years, (thursdays - years).view("i8"), strict=True)]
    return np.datetime_as_string(days, "M" if grain == "month" else "D").tolist()


def parse_period(name: str) -> tuple[Grain, int]:
    """The reverse of `period_names`."""
    text = str(name).strip().upper()
    forms: dict[Grain, tuple[str, str]] = {
        "month": (r"\d{4}-\d\d", "-01"),
        "week": (r"\d{4}-W\d\d", "-1"),
        "day": (r"\d{4}-\d\d-\d\d", ""),
    }
    for grain, (pattern, to_first_day) in forms.items():
        if re.fullmatch(pattern, text):
            try:
                return grain, int(period_of(_day_number(datetime.date.fromisoformat(text + to_first_day)), grain))
            except ValueError:
                break
    raise InputError.at("period", f"must be a month (2024-03), a week (2024-W11) or a day (2024-03-05), not {name!r}")


def _day_number(date: datetime.date) -> int:
    return (date - datetime.date(1970, 1, 1)).days
