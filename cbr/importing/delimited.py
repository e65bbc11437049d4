"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from cbr.formatting import unguarded
from cbr.importing import limits
from cbr.importing.layout import TOP_ROWS, Heading, Rows, find_heading
from cbr.importing.numbers import parse_number, shown_marks
from cbr.importing.results import Decimal, TableName
from cbr.importing.table import BLANKS, ERRORS, SAMPLE, Column, Table
from memory.errors import InputError, LimitError
from memory.progress import stage

SEPARATORS = (",", ";", "\t", "|")
_HEAD_BYTES = 2**22  # searched for the header and the sample rows
_CHUNK_CELLS = 400_000
_TEXT = pd.StringDtype(na_value=np.nan)
# Before pandas 3.1, the default parser may miss a number's last digit, and an export would not import back unchanged.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
_BLANKS = [spelling for word in BLANKS - ERRORS for spelling in (word, word.upper())]
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;]*(?=[\r\n])', re.I)
_RULE = re.compile(rb"(?m)^[|+ :]*---[-|+ :]*(?=\r?$)")
_DRAWN = re.compile(_RULE.pattern + rb"\r?\n\|")
"""SAP's unconverted lists, like Markdown's tables, are drawn with bars and rules."""
_WORDED = re.compile(r"(?i)^(?!true|false).*?([a-df-z]|\d-)")
_PLAIN = re.compile(r"(-?(0|[1-9][0-9]{0,9})([.,][0-9]+)?([eE][-+]?[0-9]+)?)?")


def read_delimited(text: bytes, table: TableName) -> Table:
    """`text` is UTF-8."""
    if hint := _HINT.match(text):
        text = text[hint.end() :]
    if _DRAWN.search(text[:4096].partition(b'"')[0]):
        text = _RULE.sub(b"", text)
    separator, heading = _find_dialect(text, (hint[1].decode(),) if hint else SEPARATORS, table)
    records = _records(text, separator)
    start = [end for _, end in islice(records, heading.body)][-1]
    sample = [row for row, _ in islice(records, SAMPLE + 1)]
    width = max(place for place, header in enumerate(heading.headers, 1) if header)

    body = _Body(text, start, separator, max([width, *map(len, sample)]), heading.body)
    columns = body.columns(sample if len(sample) > SAMPLE else [])
    heading.headers = [unguarded(header) for header in heading.headers]
    heading.label(columns)
    rows = np.arange(body.length) + heading.body + 1
    found = Table(columns[:width], rows, separator=separator, overflow=columns[width:], notes=heading.notes)
    found.printable = _is_printable(text, separator, heading.body + body.length)
    return found


def _is_printable(text: bytes, separator: str, rows: int) -> bool:
    """Whether the only control characters are the ends of the rows. It saves a look at every cell."""
    codes = np.frombuffer(text, np.uint8)
    blocks = (codes[start : start + 2**18] for start in range(0, len(codes), 2**18))
    controls = sum(np.count_nonzero(block < 32) for block in blocks) + (text[-1] >= 32)
    if separator == "\t":
        controls -= text.count(b"\t") if b'"' not in text else 0
    return controls - (text.count(b"\r\n") if b"\r" in text else 0) == rows and b"\x7f" not in text


def _records(text: bytes, separator: str) -> Iterator[tuple[list[str], int]]:
    """The first rows, each with the byte at which it ends."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, 0, _HEAD_BYTES):
            end = line.end()
            yield line[0].decode(errors="ignore")

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield [cell.strip() for cell in row], end
    except csv.Error:
        raise LimitError(
            f"has a cell of more than {csv.field_size_limit():,} characters by line {reader.line_num}; "
            "is a closing quote missing?"
        ) from None


def _find_dialect(text: bytes, separators: tuple[str, ...], table: TableName) -> tuple[str, Heading]:
    """The separator under which the file has a familiar header, as high up as can be, and rows that fit it."""
    found, failure = [], InputError("is empty")
    first_line = next(_LINE.finditer(text, 0, _HEAD_BYTES), [b""])[0]
    for separator in separators:
        try:
            rows: Rows = [row for row, _ in islice(_records(text, separator), 2 * TOP_ROWS)]
            limits.check_size("columns", max(map(len, rows), default=0), limits.COLUMNS)
        except LimitError as error:
            if [each for each in separators if each.encode() in first_line] == [separator]:
                raise
            failure = error
            continue
        if heading := find_heading(rows, table):
            width, body = len(heading.headers), [row for row in rows[heading.body :] if any(row)]
            fitting = sum(min(width, 2) <= len(row) and not any(row[width:]) for row in body) >= 0.7 * len(body)
            rank = (heading.familiar > 0, width > 1 and fitting, -heading.first, heading.familiar, width)
            found.append((rank, separator, heading))
    if not found:
        raise failure
    return max(found, key=lambda each: each[0])[1:]


class _Body:
    """The rows below the header."""

    def __init__(self, text: bytes, start: int, separator: str, width: int, rows_above: int) -> None:
        self._text, self._start, self._separator, self._rows_above = text, start, separator, rows_above
        self._width = width
        self.length = 0

    def columns(self, sample: Rows) -> list[Column]:
        """Where `sample` shows plain numbers, the parser converts them, which is several times quicker than text."""
        plain = self._plain_columns(sample)
        decimal = "," if "comma" in plain.values() else "."
        quick = {place for place, mark in plain.items() if mark != ("point" if decimal == "," else "comma")}
        # Told that a column is text, the parser makes an object of each cell; left to find it out, it need not.
        inferred = quick | {place for place, cell in enumerate(sample[0] if sample else ()) if _WORDED.search(cell)}
        parsed = self._parse(inferred, quick, decimal)
        as_text = cache(lambda: self._parse(set(), set(), decimal))
        guarded, is_ascii = b"'" in self._text, self._text.isascii()

        def column(place: int, cells: pd.Series) -> Column:
            is_text = place not in quick and pd.api.types.infer_dtype(cells, skipna=False) == "string"
            found = Column(
                "",
                lambda: (cells if is_text else as_text()[place]).astype(_TEXT).array,
                verbatim=is_ascii,
                guarded=guarded,
            )
            kind = cells.dtype.kind if place in quick else ""
            if kind == "i" or (kind == "f" and (plain[place] or self._settles(decimal))):
                found.values, found.numeric, found.mark = cells.to_numpy(float), True, plain[place]
            return found

        return [column(place, cells) for place, cells in enumerate(parsed)]

    def _settles(self, decimal: str) -> bool:
        """Whether a 1.500 far down a column of whole numbers is sure to have been read rightly."""
        return decimal == "," or self._separator == "," or self._text.find(b".", self._start) < 0

    def _plain_columns(self, sample: Rows) -> dict[int, Decimal | None]:
        """The decimal mark of each column of plain numbers; None for whole ones. The first column is mostly the id."""
        plain: dict[int, Decimal | None] = {}
        for place in range(1, self._width if sample else 0):
            cells = {row[place] for row in sample if place < len(row)} - {*_BLANKS}
            if cells and all(map(_PLAIN.fullmatch, cells)):
                marks = {mark for mark in ".," if mark in "".join(cells)}
                shown = (shown_marks([parse_number(cell)]) for cell in cells)
                if not marks:
                    plain[place] = None
                elif len(marks) == 1 and (settled := next(filter(None, shown), None)):
                    plain[place] = next(iter(settled))
        return plain

    def _parse(self, inferred: set[int], quick: set[int], decimal: str) -> list[pd.Series]:
        while True:
            limits.check_size("columns", self._width, limits.COLUMNS)
            try:
                chunks = list(self._chunks(inferred, quick, decimal))
                return [_joined([chunk[place] for chunk in chunks]) for place in range(self._width)]
            except pd.errors.ParserError as error:
                if (widest := self._widest_row()) <= self._width:
                    raise InputError(f"cannot be read as a table: {error}") from None
                self._width = widest  # the rows that are too long become bad rows

    def _widest_row(self) -> int:
        """A quote that is never closed takes in the line added at the end, or more text than a cell may hold."""
        lines = io.StringIO(self._text[self._start :].decode() + "\n\0", newline="")
        widest, row, cells = 0, self._rows_above, []
        try:
            for cells in csv.reader(lines, delimiter=self._separator, skipinitialspace=True):
                widest, row = max(widest, len(cells)), row + 1
        except csv.Error:
            row += 1
        if cells != ["\0"]:
            raise InputError(f"has a quote in row {row} that is never closed")
        return widest

    def _chunks(self, inferred: set[int], quick: set[int], decimal: str) -> Iterator[pd.DataFrame]:
        stream = io.BytesIO(self._text)
        stream.seek(self._start)
        reader = pd.read_csv(
            stream,
            sep=self._separator,
            decimal=decimal,
            header=None,
            names=range(self._width),
            index_col=False,
            dtype={place: _TEXT for place in range(self._width) if place not in inferred},
            na_values=dict.fromkeys(quick, _BLANKS),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(_CHUNK_CELLS // self._width, SAMPLE),
            **_EXACT,
        )
        self.length, done = 0, 0
        with reader, stage("Reading the file", len(self._text)) as advance:
            for chunk in reader:
                self.length += len(chunk)
                limits.check_shape(self.length, self._width)
                advance(stream.tell() - done)
                done = stream.tell()
                yield chunk


def _joined(pieces: list[pd.Series]) -> pd.Series:
    """The parser takes TRUE for a boolean, which must not be taken for 1 beside the numbers of other chunks."""
    return pd.concat([piece.astype(object) if piece.dtype.kind == "b" else piece for piece in pieces])
