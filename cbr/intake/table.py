"""A table as it was found, whatever its format: columns of cells that nobody has interpreted yet."""

import datetime
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.intake.terms import Decimal

Texts = NDArray[np.object_]
Floats = NDArray[np.float64]
Places = NDArray[np.int64]
Mask = NDArray[np.bool_]

SAMPLE = 1_000
ERRORS = frozenset({"#n/a", "#n/v", "#ref!", "#div/0!", "#value!", "#name?", "#num!", "#null!", "#wert!", "#bezug!"})
"""What a spreadsheet shows for a formula that has no value."""
BLANKS = ERRORS | {"", "-", "--", "---", "–", "—", "?", "na", "n/a", "n.a.", "n.a", "null", "<na>", "\\n"}
"""What people and programs write, in any case, for a value that they do not have."""


@dataclass(eq=False)
class Column:
    """`load` gives the cells as text. `values` holds those that the format stores as numbers, and NaN for the rest."""

    header: str
    load: Callable[[], Iterable[str]]
    values: Floats | None = None
    numeric: bool = False
    """Every cell is blank or in `values`, so that the text is seldom needed."""
    mark: Decimal | None = None
    """The decimal mark with which `values` were written in a text file."""
    listed: bool = False
    """Its cells were lists, and are joined by ";"."""
    verbatim: bool = False
    """Its header states its role, so its text is not `composed`."""
    group: str = ""
    """The upper of two headers."""
    unit: str = ""
    """From a row of units."""

    @cached_property
    def texts(self) -> Texts:
        """Without padding; "" where blank."""
        texts = list(map(str.strip, self.load()))
        return objects(texts if self.verbatim or all(map(str.isascii, texts)) else list(map(composed, texts)))

    @cached_property
    def distinct(self) -> tuple[Places, list[str]]:
        """The distinct texts, and which of them each row has. Most work is done once for each."""
        codes, texts = pd.factorize(self.texts)
        return codes, texts.tolist()

    @cached_property
    def sample(self) -> list[str]:
        """Texts that are not blank, from all over the column."""
        if self.numeric and self.values is not None:
            return list(map(as_text, _spread(self.values[~np.isnan(self.values)])))
        return [text for text in _spread(self.texts[self.texts != ""]) if text.casefold() not in BLANKS]

    def filled(self, rows: Places) -> Mask:
        return ~np.isnan(self.values[rows]) if self.numeric and self.values is not None else self.texts[rows] != ""

    def each(self, change: Callable[[str], Any]) -> Texts:
        """`change` of every cell."""
        codes, texts = self.distinct
        return objects(list(map(change, texts)))[codes]

    def cells(self, rows: Places, *, typed: bool) -> Texts:
        """Some cells as they were written or, where they were `typed`, as numbers."""
        if typed and self.values is not None:
            return np.where(np.isnan(self.values[rows]), self.texts[rows], self.values[rows].astype(object))
        return self.texts[rows]

    def take(self, rows: Places) -> "Column":
        return replace(self, load=lambda: self.texts[rows], values=None if self.values is None else self.values[rows])


@dataclass(eq=False)
class Table:
    """`rows` numbers the rows as the user sees them. In a `typed` table the columns' own types are believed."""

    columns: list[Column]
    rows: Places
    file: str = ""
    typed: bool = False
    separator: str = ","
    """Between the cells of a text file; "" in a workbook. Only a comma says anything about the decimal mark."""
    overflow: list[Column] = field(default_factory=list)
    """The cells of a text file that lie beyond its last header."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def drop(self, rows: Sequence[int] | Places) -> None:
        if len(rows):
            kept = np.delete(np.arange(len(self)), rows)
            self.columns = [column.take(kept) for column in self.columns]
            self.overflow = [column.take(kept) for column in self.overflow]
            self.rows = self.rows[kept]


def composed(text: str) -> str:
    """Text without the differences that nobody can see: separate accents, no-break spaces, half characters."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode()).replace("\xa0", " ")


def objects(items: Sequence[Any]) -> Texts:
    return np.fromiter(items, object, len(items))


def column_of_cells(header: str, cells: Sequence[Any]) -> Column:
    """A column from Python values of any mixture of types."""
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return Column(header, lambda: cells)
    numbers = {kind for kind in kinds if issubclass(kind, Real) and kind is not bool}
    column = Column(header, lambda: map(as_text, cells), listed=not kinds.isdisjoint(_LISTS))
    if numbers:
        column.values = np.array([_as_float(cell) if type(cell) in numbers else np.nan for cell in cells])
        exact = not (np.abs(column.values) >= 2**53).any()
        column.numeric = exact and all(type(cell) in numbers or not as_text(cell) for cell in cells)
    return column


_LISTS = (list, tuple, set, frozenset, np.ndarray)


def as_text(cell: Any) -> str:
    """A value as a person would type it: an id that a spreadsheet holds as 123.0 is "123"."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, _LISTS):
        return ";".join(sorted(map(as_text, cell)) if isinstance(cell, set | frozenset) else map(as_text, cell))
    return str(cell)


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf


def _spread(items: NDArray) -> list:
    return items[:: len(items) // SAMPLE + 1].tolist()
