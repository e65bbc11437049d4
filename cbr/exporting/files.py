"""Tables as files that a spreadsheet opens. Text stays text in them, and numbers keep every digit."""

import codecs
import csv
from collections.abc import Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

from cbr.exporting.results import Format
from cbr.formatting import guarded
from memory.errors import LimitError
from memory.progress import stage

if TYPE_CHECKING:
    import pandas as pd


_CHUNK = 50_000
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_575, 16_384, 32_767


def write_table(table: "pd.DataFrame", stream: BinaryIO, format: Format, *, for_excel: bool = True) -> None:
    """Excel takes CSV for UTF-8 only after a byte-order mark, so a file `for_excel` gets one unless it is ASCII."""
    if format == "xlsx":
        _write_workbook(table, stream)
        return
    pieces = _csv_pieces(table)
    if for_excel:
        whole = list(pieces)
        pieces = iter(whole if all(map(bytes.isascii, whole)) else [codecs.BOM_UTF8, *whole])
    stream.writelines(pieces)


def _csv_pieces(table: "pd.DataFrame") -> Iterator[bytes]:
    for rows in _chunks(table, guard=True):
        # Only with its default line end does the writer quote both CR and LF within a cell.
        lines: list[str] = []
        csv.writer(SimpleNamespace(write=lines.append), delimiter=table.attrs.get("separator", ",")).writerows(rows)
        yield "".join([line[:-2] + "\n" for line in lines]).encode(errors="replace")


def _write_workbook(table: "pd.DataFrame", stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    if len(table) > _SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS:
        raise LimitError(f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns; write this table as CSV")
    with Workbook(stream, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(cells for rows in _chunks(table, guard=False) for cells in rows):
            for column, cell in enumerate(cells):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float):
                    sheet.write_number(row, column, _Exact(cell))
                elif cell and len(cell) > _SHEET_TEXT:
                    raise LimitError(f"a cell of a sheet holds {_SHEET_TEXT:,} characters; write this table as CSV")
                elif cell and cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for markup
                    sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
                elif cell:
                    sheet.write_string(row, column, cell)


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and some need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _chunks(table: "pd.DataFrame", *, guard: bool) -> Iterator[list[Any]]:
    """The header and then the rows, as numbers, text and None."""
    yield [[_cell(str(name), guard) for name in table.columns]]
    with stage("Writing the table", len(table)) as advance:
        for start in range(0, len(table), _CHUNK):
            chunk = table.iloc[start : start + _CHUNK]
            yield list(zip(*(_cells(column, guard) for _, column in chunk.items()), strict=True))
            advance(len(chunk))


def _cells(column: "pd.Series", guard: bool) -> list[Any]:
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y-%m-%d")
    if column.dtype.kind in "iuf" or column.dtype == "str":  # values repeat, and each is computed once
        codes, distinct = column.factorize()
        cells = [*(_cell(value, guard) for value in distinct.tolist()), None]
        return list(map(cells.__getitem__, codes.tolist()))
    return [_cell(value, guard) for value in column.to_numpy(object, na_value=None).tolist()]


def _cell(value: Any, guard: bool) -> Any:
    if isinstance(value, str):
        return guarded(value) if guard else value
    if isinstance(value, float):
        return None if value - value != 0 else int(value) if value.is_integer() and abs(value) < 1e15 else float(value)
    if value is None or isinstance(value, int):
        return value
    if hasattr(value, "tolist"):
        return _cell(value.tolist(), guard)
    return _cell("; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value), guard)
