"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from cbr.importing import limits
from cbr.importing.extents import check_extents
from cbr.importing.layout import TOP_ROWS, Heading, Rows, find_heading
from cbr.importing.results import TableName
from cbr.importing.table import Table, as_text, column_of_cells
from memory.errors import InputError
from memory.vocabulary import fold


def read_workbook(content: bytes, table: TableName, wanted: str | None) -> Table:
    try:
        check_extents(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            name, sheet, heading = _choose_sheet(book, table, wanted)
            body = {at: row for at, row in _rows(sheet).items() if at >= heading.body}
            _fill_merged(body, sheet)
            several = len(book.sheet_names) > 1
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError) as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    columns = [column_of_cells("", [_plain(row[place]) for row in body.values()]) for place in range(sheet.end[1] + 1)]
    heading.label(columns)
    notes = [f"read the sheet {name!r}"] * several + heading.notes
    return Table(columns, np.fromiter(body, np.int64) + 1, separator="", notes=notes)


def _choose_sheet(book: CalamineWorkbook, table: TableName, wanted: str | None) -> tuple[str, Any, Heading]:
    """The sheet that is asked for, or is named after the table, or is the only one to look like it."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if fold(sheet.name) == fold(wanted or table)]
    if wanted and not names:
        raise InputError(f"has no sheet {wanted!r}, only {_listed([sheet.name for sheet in sheets])}")
    found = []
    for name in names or [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]:
        sheet = _load(book, name)
        if heading := find_heading(_top(sheet), table):
            found.append((name, sheet, heading))
    likely = [each for each in found if each[2].familiar and sum(map(bool, each[2].headers)) > 1] or found
    if not likely:
        raise InputError("is empty")
    if len(likely) > 1:
        raise InputError(f"has the sheets {_listed([name for name, *_ in likely])}; choose one with `sheet`")
    return likely[0]


def _rows(sheet: Any) -> dict[int, list[Any]]:
    """The rows that are not empty, by their number from 0."""
    width = sheet.end[1] + 1
    limits.check_shape(sheet.end[0] + 1, width, limits.SHEET_CELLS)
    numbered = enumerate(sheet.iter_rows(preserve_errors=True))
    return {at: [""] * (width - len(row)) + row for at, row in numbered if row.count("") < len(row)}


def _top(sheet: Any) -> Rows:
    rows = sheet.to_python(skip_empty_area=False, nrows=4 * TOP_ROWS, preserve_errors=True) if sheet.end else []
    return [[as_text(_plain(cell)).strip() for cell in row] for row in rows]


def _load(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except CalamineError:  # OpenDocument offers no merged cells
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _plain(cell: Any) -> Any:
    return cell.value if type(cell) is CellError else cell


def _fill_merged(rows: dict[int, list[Any]], sheet: Any) -> None:
    """A cell that is merged over several rows counts for each of them."""
    try:
        ranges = sheet.merged_cell_ranges
    except CalamineError:
        return
    for (top, left), (bottom, _) in ranges:
        if left < len(rows.get(top, ())):
            for at in filter(rows.__contains__, range(top + 1, min(bottom, sheet.end[0]) + 1)):
                rows[at][left] = rows[top][left]


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
