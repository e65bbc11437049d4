"""Finding the table in a file: its header below any title, and its rows without the totals."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

import numpy as np

from cbr.importing.dates import is_month, parse_date
from cbr.importing.headers import familiar_roles, split_tag, words
from cbr.importing.numbers import CURRENCIES, parse_number
from cbr.importing.results import TableName
from cbr.importing.table import BLANKS, Column, Table
from cbr.units import dimension_of, usual_unit

TOP_ROWS = 60
"""The header is looked for among this many rows that are not empty."""
_MAX_TOTALS = 10_000
"""Of the rows that start with a blank, this many are searched for a total; any further one is a bad row."""
_TOTAL_WORD = re.compile(
    r"\W*((grand|sub|overall|gesamt|zwischen)[ -]?)?(totals?|totais|sum|summe|soma|gesamt|ergebnis)( geral)?\W*",
    re.I,
)
_TOTAL = re.compile(f"{_TOTAL_WORD.pattern}|.+ (total|ergebnis)", re.I)
_TOTAL_HINTS = ("ota", "OTA", "umme", "rgebnis")
_SAP_TOTAL = re.compile(r"\*+")
_REMARK = re.compile(r"#\s|```|//\s")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d\s]{1,4}[23]?")

Rows = list[list[str]]


@dataclass
class Heading:
    """The header is row `first` of the file, counted from 0, and the data starts at row `body`."""

    first: int
    body: int
    headers: list[str]
    familiar: int
    groups: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    titled: bool = False

    def label(self, columns: list[Column]) -> None:
        for attribute, labels in (("header", self.headers), ("group", self.groups), ("unit", self.units)):
            for column, label in zip(columns, labels, strict=False):
                setattr(column, attribute, label)

    @property
    def notes(self) -> list[str]:
        return [f"the header is row {self.first + 1}; what is above it was left out"] if self.titled else []


def find_heading(rows: Rows, table: TableName) -> Heading | None:
    """The well-filled row that names most roles, joined with a second header above or below it."""
    used = [at for at, row in enumerate(rows) if any(row) and not _REMARK.match(row[0])][:TOP_ROWS]
    if not used:
        return None
    filled = {at: sum(map(bool, rows[at])) for at in used}
    widest = sorted(filled.values())[-1 - len(used) // 4]
    scores = {at: _familiarity(rows[at], table) for at in used if filled[at] >= min(widest, 2)}
    full = [at for at in scores if filled[at] * 2 >= widest or scores[at]]
    full = [at for at in full if not _repeats_itself(rows[at]) or at + 1 not in full]
    wordy = [at for at in full if at == full[0] or _is_wordy(rows[at], table)]
    first = max(wordy, key=lambda at: (scores[at], filled[at] * 2 >= widest, -at))

    heading = Heading(first, first + 1, rows[first], scores[first])
    below = [rows[at] for at in used if at > first]
    if first + 1 in filled and _is_second_header(heading.headers, below, table):
        heading.headers, heading.groups = _joined(rows[first], below.pop(0))
        heading.body += 1
    elif first - 1 in filled and any(rows[first - 1][1:]):
        heading.headers, heading.groups = _joined(rows[first - 1], rows[first])
        heading.first -= 1
    if heading.body in filled and _are_units(below):
        heading.units = [cell.strip("()[]") if cell not in BLANKS else "" for cell in below[0]]
        heading.body += 1
    heading.titled = any(map(any, rows[: heading.first]))
    return heading


def tidy(found: Table, table: TableName, *, saved: bool) -> None:
    """Drop empty rows and nameless empty columns and, from a `saved` file, totals, repeated headers and footers."""
    for column in found.columns:
        column.verbatim |= split_tag(column.header, table)[1] is not None
    empty = found.columns[0].blank if found.columns else np.arange(len(found))
    for column in found.columns[1:] + found.overflow:
        empty = empty[~column.filled(empty)] if len(empty) else empty
    for place, column in reversed(list(enumerate(found.columns))):
        if not column.header and len(column.blank) == len(found):
            del found.columns[place]
        elif not column.header:
            column.header = f"Unnamed: {place}"
    found.drop(empty)
    if saved and not any(split_tag(column.header, table)[1] == "part" for column in found.columns):
        if left_out := _not_data(found):
            found.notes.append(f"left out as totals, repeated headers or footers: {found.name_rows(left_out)}")
        found.drop(left_out)


def may_be_total(text: str) -> bool:
    """Whether a row with this id might be left out."""
    return bool(_TOTAL.fullmatch(text) or _REMARK.match(text))


def _not_data(found: Table) -> list[int]:
    if not len(found):
        return []
    first = found.columns[0]
    suspects = [np.arange(max(len(found) - 5, 0), len(found)), first.blank[:_MAX_TOTALS]]
    if not first.numeric:
        suspects += [
            first.where(first.header.__eq__, first.header),
            *(first.where(_TOTAL.fullmatch, hint) for hint in _TOTAL_HINTS),
        ]
    rows = np.unique(np.concatenate(suspects))
    worded = [column for column in found.columns if not column.numeric]
    filled = sum((column.filled(rows) for column in found.columns), np.zeros(len(rows), int))
    left_out = first.where(_SAP_TOTAL.fullmatch, "*").tolist() if found.separator == "|" else []
    for row, cells in zip(rows.tolist(), filled.tolist(), strict=True):
        texts = [text for column in worded if (text := column.text(row)) and not parse_number(text)]
        if cells > 1:
            total = len(texts) == 1 and _TOTAL.fullmatch(texts[0]) and (cells > 2 or not _has_twin(found, row))
            last = row == len(found) - 1 and not first.numeric and _TOTAL_WORD.fullmatch(first.text(row))
            repeated = all(column.text(row) == column.header for column in worded[:2]) and len(worded) > 1
            if total or last or repeated:
                left_out.append(row)
        elif texts and row >= len(found) - 5 and len(found.columns) > 1:
            apart = row > 0 and (found.rows[row] - found.rows[row - 1] > 1 or row - 1 in left_out)
            if may_be_total(texts[0]) or (apart and texts[0].count(" ") > 1):
                left_out.append(row)
    return sorted(set(left_out))


def _has_twin(found: Table, row: int) -> bool:
    """Whether a row that says "total" may be a part with a numeric id and that word for its name."""
    first = found.columns[0]
    return bool(first.filled(np.array([row]))[0]) and (first.numeric or bool(parse_number(first.text(row))))


def _familiarity(row: list[str], table: TableName) -> int:
    periods = [bool(parse_date(cell)) or is_month(cell) for cell in row[:40]] if table == "demand" else []
    return len(familiar_roles(row, table)) + (len(periods) > 2 and sum(periods) * 2 > len(periods))


def _repeats_itself(row: list[str]) -> bool:
    """As an upper header does that was merged once, and now names its group over every column."""
    cells = [cell for cell in row if cell]
    return sum(cell == after for cell, after in pairwise(cells)) * 2 >= len(cells) > 2


def _is_wordy(row: list[str], table: TableName) -> bool:
    return not any(parse_number(cell) and not (table == "demand" and parse_date(cell)) for cell in row)


def _over_numbers(rows: Rows) -> list[bool]:
    """For each filled cell of the first row, whether it is a word that stands over numbers."""

    def numeric(place: int) -> bool:
        cells = [row[place] for row in rows[1:12] if place < len(row) and row[place].casefold() not in BLANKS]
        return bool(cells) and all(map(parse_number, cells))

    filled = [(place, cell) for place, cell in enumerate(rows[0]) if cell.casefold() not in BLANKS]
    return [not parse_number(cell) and numeric(place) for place, cell in filled]


def _is_second_header(upper: list[str], rows: Rows, table: TableName) -> bool:
    """Whether the row below the header goes on with it, under cells that were merged."""
    under_gaps = ["" if above else cell for above, cell in zip_longest(upper, rows[0], fillvalue="")]
    return _is_wordy(rows[0], table) and any(_over_numbers([under_gaps, *rows[1:]]))


def _are_units(rows: Rows) -> bool:
    cells = [cell for cell in rows[0] if cell]
    shaped = all(usual_unit(cell) or cell.upper() in CURRENCIES or _UNIT.fullmatch(cell) for cell in cells)
    first = rows[0][0]  # where a row of data has its id
    no_id = not first or bool(usual_unit(first)) or first[0] in "([" or (first == "-" and any(map(usual_unit, cells)))
    return shaped and no_id and all(_over_numbers(rows))


def _split_group(group: str) -> tuple[str, str] | None:
    """The name and the unit of `Dimensions (in)`. The unit holds for each column below it."""
    found = re.fullmatch(r"(.*?) ?[(\[]([^(\[]+)[)\]]", group[:200])
    return (found[1], found[2]) if found and usual_unit(found[2]) else None


def _joined(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """The headers and groups of two rows. The lower is the header, unless it makes no sense alone."""
    width = max(len(upper), len(lower))
    upper, lower = upper + [""] * (width - len(upper)), lower + [""] * (width - len(lower))
    headers, groups, group = [], [], ""
    for above, cell in zip(upper, lower, strict=True):
        group = above or group
        vague = lower.count(cell) > 1 or is_month(cell) or words(cell) in (("net",), ("gross",))
        if cell and usual_unit(cell) and dimension_of("_".join(words(group))):
            headers.append(f"{group} ({cell})")
        elif cell and (sized := _split_group(group)) and not cell.endswith((")", "]")):
            headers.append(f"{sized[0] * vague} {cell} ({sized[1]})".strip())
        else:
            headers.append(f"{group} {cell}".strip() if cell and vague else cell or above)
        groups.append(group if cell else "")
    return headers, groups
