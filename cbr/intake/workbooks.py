"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from cbr.intake import limits
from cbr.intake.layout import TOP_ROWS, Heading, find_heading
from cbr.intake.table import Table, as_text, column_of_cells
from cbr.intake.terms import TableName
from memory.errors import InputError
from memory.vocabulary import fold

_ROW = re.compile(rb'<(?:\w+:)?c r="[A-Z]+(\d{5,})"[^>/]*>')
_COLUMN = re.compile(rb'<(?:\w+:)?c r="([A-Z]{2,3})\d+"[^>/]*>')


def read_workbook(content: bytes, table: TableName, wanted: str | None) -> Table:
    try:
        if content.startswith(b"PK"):
            _check_archive(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            name, sheet, heading = _choose_sheet(book, table, wanted)
            rows = _cells(sheet)
            _fill_merged(rows, sheet, heading.body)
            several = len(book.sheet_names) > 1
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError) as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    body = rows[heading.body :]
    columns = [column_of_cells("", [_plain(row[place]) for row in body]) for place in range(len(rows[0]))]
    heading.label(columns)
    notes = [f"read the sheet {name!r}"] * several + heading.notes
    return Table(columns, np.arange(len(body)) + heading.body + 1, separator="", notes=notes)


def _check_archive(content: bytes) -> None:
    """Refuse what would exhaust memory: the reader allocates the whole rectangle around a sheet's values."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        limits.check_size("bytes when unpacked", sum(member.file_size for member in members), limits.UNPACKED_BYTES)
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                sheet = archive.read(member)
                if letters := max(set(_COLUMN.findall(sheet)), key=lambda name: (len(name), name), default=b""):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
                    limits.check_shape(max(map(int, _ROW.findall(sheet)), default=9_999), columns, limits.SHEET_CELLS)


def _choose_sheet(book: CalamineWorkbook, table: TableName, wanted: str | None) -> tuple[str, Any, Heading]:
    """The sheet that is asked for, or is named after the table, or is the only one to look like it."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if fold(sheet.name) == fold(wanted or table)]
    if wanted and not names:
        raise InputError(f"has no sheet {wanted!r}, only {_listed([sheet.name for sheet in sheets])}")
    found = []
    for name in names or [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]:
        sheet = _load(book, name)
        top = [[as_text(_plain(cell)).strip() for cell in row] for row in _cells(sheet, 4 * TOP_ROWS)]
        if heading := find_heading(top, table):
            found.append((name, sheet, heading))
    likely = [each for each in found if each[2].familiar and sum(map(bool, each[2].headers)) > 1] or found
    if not likely:
        raise InputError("is empty")
    if len(likely) > 1:
        raise InputError(f"has the sheets {_listed([name for name, *_ in likely])}; choose one with --sheet")
    return likely[0]


def _load(book: CalamineWorkbook, name: str) -> Any:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except CalamineError:  # OpenDocument offers no merged cells
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end:
        limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1, limits.SHEET_CELLS)
    return sheet


def _cells(sheet: Any, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True) if sheet.end else []


def _plain(cell: Any) -> Any:
    return cell.value if type(cell) is CellError else cell


def _fill_merged(rows: list[list[Any]], sheet: Any, body: int) -> None:
    """A cell that is merged over several rows speaks for each of them."""
    try:
        ranges = sheet.merged_cell_ranges
    except CalamineError:
        return
    for (top, left), (bottom, _) in ranges:
        if body <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
