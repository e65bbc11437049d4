"""Dates and periods as people write them. A column has one order of day and month, which its cells settle together."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

from cbr.importing.results import DateOrder
from memory.records import Grain
from memory.vocabulary import fold

_MONTH_NAMES = (
    "january januar janeiro enero janvier",
    "february februar fevereiro febrero février",
    "march märz mrz março marzo mars",
    "april abril avril",
    "may mai maio mayo",
    "june juni junho junio juin",
    "july juli julho julio juillet",
    "august agosto août",
    "september setembro septiembre septembre",
    "october oktober outubro octubre octobre",
    "november novembro noviembre novembre",
    "december dezember dezembro diciembre décembre",
)
MONTHS = {
    name[:letters]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for letters in range(3, len(name) + 1)
    if name[:letters] != "jui"
}
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
YEARS = range(1900, 2200)
_SERIALS = range(20_000, 80_000)  # 1954 to 2119
_SERIAL_ZERO = datetime.date(1899, 12, 30)
_TIME = re.compile(r"(?<=\d)(t|,? )\d\d?: ?\d\d(: ?\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:? ?\d\d)?)?$")
_ISO = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:$|[T ][0-9]{2}:)")
_WEEK = frozenset({"w", "wk", "week", "cw", "kw", "kalenderwoche", "woche", "semana"})
_YEAR_WEEK = re.compile(r"(?P<year>\d{4})(?:[-/ ]|\.?(?=\d\d))(?P<week>\d\d?)")
_WEEK_YEAR = re.compile(r"(?P<week>\d\d?)[-/. ](?P<year>\d{4})")
_MONTH = frozenset({"month", "monat", "mês", "mes"})


class Period(NamedTuple):
    start: datetime.date
    grain: Grain


Readings = dict[DateOrder, Period]
"""What a cell means in each order that fits it."""


def parse_date(text: str) -> Readings:
    if len(text) > 60:
        return {}
    if iso := _ISO.match(text):
        period = _period(*iso.groups())
        return dict.fromkeys(ORDERS, period) if period else {}
    text = _TIME.sub("", fold(text))
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text) and int(text[:5]) in _SERIALS:
        return dict.fromkeys(ORDERS, Period(_SERIAL_ZERO + datetime.timedelta(int(text[:5])), "day"))
    if compact := re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})?(?:\.0)?", text):
        text = "-".join(filter(None, compact.groups()))
    if re.search(r"[^\w\s.,/'-]|^[0-9]{4}[.,]1$", text):  # 2024.1 may be what a spreadsheet left of 2024.10
        return {}
    pieces = re.findall(r"[0-9]+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th|m(?=\d))(?![a-z])|\b(de|of)\b", " ", text))
    digits, names = [piece for piece in pieces if piece.isdecimal()], [piece for piece in pieces if piece.isalpha()]
    if len(digits) == 3 and not names and len(digits[0]) != 4:
        return _three_numbers(digits, text)
    period = _certain(digits, names)
    return dict.fromkeys(ORDERS, period) if period else {}


def is_month(text: str) -> bool:
    return text.casefold().rstrip(".") in MONTHS


def names_part_of_year(header: str) -> bool:
    return not (_MONTH | _WEEK).isdisjoint(re.findall(r"\w+", fold(header))[:1])


def names_week(header: str) -> bool:
    return not _WEEK.isdisjoint(re.findall(r"\w+", fold(header)))


def as_week(text: str) -> str:
    """In a column of weeks, `202403` and `03/2024` are not March."""
    found = _YEAR_WEEK.fullmatch(text) or _WEEK_YEAR.fullmatch(text)
    return f"{found['year']}-W{found['week']}" if found else text


def fitting_orders(cells: Iterable[Readings]) -> list[DateOrder]:
    """The orders under which the most cells are dates: one of them, unless they disagree about some cell."""
    cells = list(cells)
    counts = {order: sum(order in cell for cell in cells) for order in ORDERS}
    best = [order for order in ORDERS if counts[order] == max(counts.values())]
    return best[:1] + [order for order in best[1:] if any(cell.get(order) != cell.get(best[0]) for cell in cells)]


def _certain(digits: list[str], names: list[str]) -> Period | None:
    """The spellings that can be read in only one way."""
    if len(digits) == 2 and len(digits[1]) == 4:
        digits = digits[::-1]
    year_first = bool(digits) and len(digits[0]) == 4
    match digits, names:
        case [year, month, day], []:
            return _period(year, month, day)
        case [year, month], [] if year_first:
            return _period(year, month)
        case [year], [name] if name in MONTHS:
            return _period(year, str(MONTHS[name]))
        case [first, second], [name] if name in MONTHS:
            year, day = (first, second) if year_first else (second, first)
            return _period(year, str(MONTHS[name]), day)
        case [year, week], [name] if name in _WEEK and year_first and int(year) in YEARS and len(week) < 3:
            try:
                return Period(datetime.date.fromisocalendar(int(year), int(week), 1), "week")
            except ValueError:
                return None
    return None


def _three_numbers(digits: list[str], text: str) -> Readings:
    first, second, third = digits
    readings: dict[DateOrder, Period | None] = {"dmy": _period(third, second, first)}
    if "." not in text or not readings["dmy"]:  # with dots, the day comes first wherever it can
        readings["mdy"] = _period(third, first, second)
    if "-" in text:
        readings["ymd"] = _period(first, second, third)
    return {order: period for order, period in readings.items() if period}


def _period(year: str, month: str, day: str | None = None) -> Period | None:
    full = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 69 else 1900)
    if full not in YEARS or len(month) > 2 or len(day or "") > 2:
        return None
    try:
        return Period(datetime.date(full, int(month), int(day or 1)), "day" if day else "month")
    except ValueError:
        return None
