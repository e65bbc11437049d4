"""A table as it was found, whatever its format: columns of cells that nobody has interpreted yet."""

import datetime
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.formatting import unguarded
from cbr.importing.results import Decimal

Texts = NDArray[np.object_]
Strings = Any
"""An array of text, of numpy or of pandas. With pyarrow, pandas holds a million cells without an object for each."""
Floats = NDArray[np.float64]
Places = NDArray[np.int64]
Mask = NDArray[np.bool_]

SAMPLE = 1_000  # cells of a column from which its role and format are guessed
ERRORS = frozenset({"#n/a", "#n/v", "#ref!", "#div/0!", "#value!", "#name?", "#num!", "#null!", "#wert!", "#bezug!"})
"""What a spreadsheet shows for a formula that has no value."""
BLANKS = ERRORS | {"", "-", "--", "---", "–", "—", "?", "na", "n/a", "n.a.", "n.a", "null", "<na>", "\\n"}
"""What people and programs write, in any case, for a value that they do not have."""


@dataclass(eq=False)
class Column:
    """`load` gives the cells as text. `values` holds those that the format stores as numbers, and NaN for the rest."""

    header: str
    load: Callable[[], Strings]
    values: Floats | None = None
    numeric: bool = False
    """Every cell is blank or in `values`, so that the text is seldom needed."""
    mark: Decimal | None = None
    """The decimal mark with which `values` were written in a text file."""
    listed: bool = False
    """Its cells were lists, and are joined by ";"."""
    verbatim: bool = False
    """Its text is not to be `composed`: its header states its role, or its file is all ASCII."""
    guarded: bool = False
    """Its cells may start with the apostrophe that keeps a spreadsheet from running them."""
    group: str = ""
    """The upper of two headers."""
    unit: str = ""
    """From a row of units."""

    @cached_property
    def raw(self) -> Strings:
        return self.load()

    @cached_property
    def distinct(self) -> tuple[Places, list[str]]:
        """The distinct texts, and which of them each row has. Most work is done once for each."""
        if len(set(self.sample)) == len(
            self.sample
        ):  # as with ids; sorting their hashes is quicker than numbering them
            texts = self.at(slice(None))
            if np.diff(np.sort(np.fromiter(map(hash, texts), np.int64, len(texts)))).all():
                return np.arange(len(texts)), texts
        codes, raw = pd.factorize(self.raw)
        written = np.asarray(raw, object).tolist()
        if (texts := self._cleaned(written)) == written:
            return codes, texts
        merged, fewer = pd.factorize(objects(texts))
        return merged[codes], fewer.tolist()

    @cached_property
    def sample(self) -> list[str]:
        """Texts that are not blank, from all over the column."""
        if self.numeric and self.values is not None:
            return list(map(as_text, _spread(self.values[~np.isnan(self.values)]).tolist()))
        texts = self.at(_spread(np.flatnonzero(self.raw != "")))
        return [text for text in texts if text.casefold() not in BLANKS]

    def at(self, rows: Places | slice) -> list[str]:
        """The text of some cells, without padding; "" where blank."""
        if isinstance(rows, np.ndarray) and len(rows) * 200 < len(self.raw):  # pyarrow would copy the whole column
            return self._cleaned([self.raw[row] for row in rows.tolist()])
        return self._cleaned(np.asarray(self.raw[rows], object).tolist())

    def text(self, row: int) -> str:
        return self._cleaned([self.raw[row]])[0]

    def filled(self, rows: Places) -> Mask:
        if self.numeric and self.values is not None:
            return ~np.isnan(self.values[rows])
        return objects(self.at(rows)) != ""

    def each(self, change: Callable[[str], Any]) -> Texts:
        """`change` of every cell."""
        codes, texts = self.distinct
        return objects(list(map(change, texts)))[codes]

    def where(self, test: Callable[[str], object], hint: str = "") -> Places:
        """The rows whose text passes a test, which only text that holds `hint` can."""
        codes, texts = self.distinct
        passing = (
            [code for code, text in enumerate(texts) if hint in text and test(text)] if hint in self._all_text else []
        )
        return np.flatnonzero(np.isin(codes, passing)) if passing else np.zeros(0, np.int64)

    @cached_property
    def blank(self) -> Places:
        if self.numeric and self.values is not None:
            return np.flatnonzero(np.isnan(self.values))
        codes, texts = self.distinct
        return np.zeros(0, np.int64) if all(texts) else np.flatnonzero(codes == texts.index(""))

    def cells(self, rows: Places, *, typed: bool) -> Texts:
        """Some cells as they were written or, where they were `typed`, as numbers."""
        texts = objects(self.at(rows))
        if typed and self.values is not None:
            return np.where(np.isnan(self.values[rows]), texts, self.values[rows].astype(object))
        return texts

    def take(self, rows: Places) -> "Column":
        return replace(self, load=lambda: self.raw[rows], values=None if self.values is None else self.values[rows])

    @cached_property
    def _all_text(self) -> str:
        return "".join(self.distinct[1])

    def _cleaned(self, texts: list[str]) -> list[str]:
        texts = list(map(str.strip, map(unguarded, texts) if self.guarded else texts))
        return texts if self.verbatim or all(map(str.isascii, texts)) else list(map(composed, texts))


@dataclass(eq=False)
class Table:
    """`rows` numbers the rows as the user sees them. In a `typed` table the columns' own types are believed."""

    columns: list[Column]
    rows: Places
    file: str = ""
    typed: bool = False
    separator: str = ","
    """Between the cells of a text file; "" in a workbook. Only a comma says anything about the decimal mark."""
    printable: bool = False
    """No cell holds a control character."""
    overflow: list[Column] = field(default_factory=list)
    """The cells of a text file that lie beyond its last header."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def name_rows(self, rows: Sequence[int] | Places) -> str:
        return "row " + ", ".join(map(str, self.rows[rows[:10]])) + "…" * (len(rows) > 10)

    def drop(self, rows: Sequence[int] | Places) -> None:
        if len(rows):
            kept = np.delete(np.arange(len(self)), rows)
            self.columns = [column.take(kept) for column in self.columns]
            self.overflow = [column.take(kept) for column in self.overflow]
            self.rows = self.rows[kept]


def nothing(rows: int) -> Texts:
    """None for each row, which costs no memory and which `given` knows at once. It cannot be written to."""
    return np.broadcast_to(np.array(None), rows)


def given(values: NDArray) -> Mask:
    """Where there is neither None nor NaN."""
    return np.full(len(values), values[0] is not None) if values.strides == (0,) and len(values) else pd.notna(values)


def composed(text: str) -> str:
    """Text without the differences that nobody can see: separate accents and no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def objects(items: Sequence[Any]) -> Texts:
    return np.fromiter(items, object, len(items))


def column_of_cells(header: str, cells: Sequence[Any]) -> Column:
    """A column from Python values of any mixture of types."""
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return Column(header, lambda: objects(cells))
    numbers = {kind for kind in kinds if issubclass(kind, Real) and kind is not bool}
    column = Column(header, lambda: objects(list(map(as_text, cells))), listed=not kinds.isdisjoint(_LISTS))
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


def _spread(items: NDArray) -> NDArray:
    return items[:: len(items) // SAMPLE + 1]
