"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

import numpy as np
import pandas as pd

from cbr.export import unguarded
from cbr.intake import limits
from cbr.intake.layout import TOP_ROWS, Heading, Rows, find_heading
from cbr.intake.numbers import parse_number, shown_marks
from cbr.intake.table import BLANKS, ERRORS, SAMPLE, Column, Table, Texts
from cbr.intake.terms import Decimal, TableName
from memory.errors import InputError, LimitError
from memory.progress import stage

SEPARATORS = (",", ";", "\t", "|")
_HEAD_BYTES = 2**22
_CHUNK_CELLS = 400_000
_BLANKS = [spelling for word in BLANKS - ERRORS for spelling in (word, word.upper())]
_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;]*(?=[\r\n])', re.I)
_PLAIN = re.compile(r"(-?(0|[1-9][0-9]{0,9})([.,][0-9]+)?([eE][-+]?[0-9]+)?)?")


def read_delimited(text: bytes, table: TableName) -> Table:
    """`text` is UTF-8."""
    if hint := _HINT.match(text):
        text = text[hint.end() :]
    lines = text[:_HEAD_BYTES].splitlines(keepends=True)
    if len(text) > _HEAD_BYTES and len(lines) > 1:
        lines.pop()
    separator, heading = _find_dialect(lines, (hint[1].decode(),) if hint else SEPARATORS, table)
    records = _records(lines, separator)
    start = [end for _, end in islice(records, heading.body)][-1]
    sample = [row for row, _ in islice(records, SAMPLE + 1)]
    width = max(place for place, header in enumerate(heading.headers, 1) if header)

    body = _Body(text[start:], separator, max([width, *map(len, sample)]), heading.body)
    columns = body.columns(sample if len(sample) > SAMPLE else [])
    heading.headers = [unguarded(header) for header in heading.headers]
    heading.label(columns)
    rows = np.arange(body.length) + heading.body + 1
    return Table(columns[:width], rows, separator=separator, overflow=columns[width:], notes=heading.notes)


def _records(lines: list[bytes], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and the byte at which it ends."""
    ends = np.cumsum(list(map(len, lines)))
    reader = csv.reader((line.decode(errors="ignore") for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield [cell.strip() for cell in row], int(ends[reader.line_num - 1])
    except csv.Error:
        raise LimitError(
            f"has a cell of more than {csv.field_size_limit():,} characters by line {reader.line_num}; "
            "is a closing quote missing?"
        ) from None


def _find_dialect(lines: list[bytes], separators: tuple[str, ...], table: TableName) -> tuple[str, Heading]:
    """The separator under which the file has a familiar header, as high up as can be, and rows that fit it."""
    found, failure = [], InputError("is empty")
    for separator in separators:
        try:
            rows: Rows = [row for row, _ in islice(_records(lines, separator), 4 * TOP_ROWS)]
            limits.check_size("columns", max(map(len, rows), default=0), limits.COLUMNS)
        except LimitError as error:
            if separator.encode() in lines[0] and not any(
                other.encode() in lines[0] for other in {*separators} - {separator}
            ):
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

    def __init__(self, text: bytes, separator: str, width: int, rows_above: int) -> None:
        self._text, self._separator, self._rows_above = text, separator, rows_above
        self._width = width + 1  # a spare column shows the cells that a stray separator has pushed out
        self._guarded = b"'" in text
        self.length = 0

    def columns(self, sample: Rows) -> list[Column]:
        """Where `sample` shows plain numbers, the parser converts them, which is several times quicker than text."""
        plain = self._plain_columns(sample)
        decimal = "," if "comma" in plain.values() else "."
        quick = {place for place, mark in plain.items() if mark != ("point" if decimal == "," else "comma")}
        parsed = self._parse(quick, decimal)
        as_text = cache(lambda: self._parse(set(), decimal))

        def is_sure(place: int, cells: np.ndarray) -> bool:
            # Among whole numbers, a later 1.500 may be one too.
            settled = plain[place] or decimal == "," or self._separator == "," or b"." not in self._text
            return cells.dtype.kind == "i" or (cells.dtype.kind == "f" and bool(settled))

        def texts(place: int) -> Texts | Iterator[str]:
            cells = (as_text() if place in quick else parsed)[place]
            return map(unguarded, cells) if self._guarded else cells

        return [
            Column("", partial(texts, place), cells.astype(float), numeric=True, mark=plain[place])
            if place in quick and is_sure(place, cells)
            else Column("", partial(texts, place))
            for place, cells in enumerate(parsed)
        ]

    def _plain_columns(self, sample: Rows) -> dict[int, Decimal | None]:
        """The decimal mark of each column of plain numbers; None for whole ones. The first column is mostly the id."""
        plain: dict[int, Decimal | None] = {}
        for place in range(1, self._width - 1 if sample else 0):
            cells = {row[place] for row in sample if place < len(row)} - {*_BLANKS}
            if any(cells) and all(map(_PLAIN.fullmatch, cells)):
                marks = shown_marks(map(parse_number, cells))
                if len(marks) == 1 or not re.search("[.,]", "".join(cells)):
                    plain[place] = next(iter(marks), None)
        return plain

    def _parse(self, quick: set[int], decimal: str) -> list[np.ndarray]:
        while True:
            limits.check_size("columns", self._width - 1, limits.COLUMNS)
            try:
                chunks = list(self._chunks(quick, decimal))
                return [np.concatenate(pieces) for pieces in zip(*chunks, strict=True)]
            except pd.errors.ParserError as error:
                if wider := re.search(r"saw (\d+)", str(error)):
                    self._width = max(int(wider[1]), min(2 * self._width, limits.COLUMNS)) + 1
                elif quote := re.search(r"inside string starting at row (\d+)", str(error)):
                    row = int(quote[1]) + self._rows_above
                    raise InputError(f"has a quote in row {row} that is never closed") from None
                else:
                    raise InputError(f"cannot be read as a table: {error}") from None

    def _chunks(self, quick: set[int], decimal: str) -> Iterator[list[np.ndarray]]:
        # The parser takes the table's width from its first line.
        stream = io.BytesIO(self._separator.join(map(str, range(self._width))).encode() + b"\n" + self._text)
        reader = pd.read_csv(
            stream,
            sep=self._separator,
            decimal=decimal,
            index_col=False,
            dtype={place: object for place in range(self._width) if place not in quick},
            na_values=dict.fromkeys(quick, _BLANKS),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(_CHUNK_CELLS // self._width, SAMPLE),
        )
        self.length, done = 0, 0
        with reader, stage("Reading the file", len(self._text)) as advance:
            for chunk in reader:
                self.length += len(chunk)
                limits.check_shape(self.length, self._width - 1)
                advance(stream.tell() - done)
                done = stream.tell()
                yield [cells.to_numpy(object if cells.dtype.kind == "b" else None) for _, cells in chunk.items()]
