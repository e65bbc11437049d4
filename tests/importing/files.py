"""Small files made on the spot, and what a castbook holds as text."""

import datetime
import io

import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from xlsxwriter import Workbook

from cbr.exporting.files import write_table


def text(*lines, encoding="utf-8"):
    return "\n".join(lines).encode(encoding)


def workbook(merges=(), **sheets):
    stream = io.BytesIO()
    with Workbook(stream, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cells in merges:
                sheet.merge_range(cells, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def xls(cells, merges=()):
    """An Excel 97 file of values by (row, column)."""
    book, stream = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("List", cell_overwrite_ok=True)
    for merge in merges:
        sheet.merge(*merge)
    for place, value in cells.items():
        form = "DD.MM.YYYY" if isinstance(value, datetime.date) else "General"
        sheet.write(*place, value, xlwt.easyxf(num_format_str=form))
    book.save(stream)
    return stream.getvalue()


def ods(cells):
    """The same in OpenDocument, padded to the end of the sheet as LibreOffice does it."""
    table, last_row = Table(name="List"), -1
    for number in sorted({row for row, _ in cells}):
        if number > last_row + 1:
            table.addElement(_empty_rows(number - last_row - 1))
        row, last_row, last = TableRow(), number, -1
        for column in sorted(column for each, column in cells if each == number):
            if column > last + 1:
                row.addElement(TableCell(numbercolumnsrepeated=column - last - 1))
            row.addElement(_ods_cell(cells[number, column]))
            last = column
        row.addElement(TableCell(numbercolumnsrepeated=16_383 - last))
        table.addElement(row)
    table.addElement(_empty_rows(1_048_575 - last_row))
    book, stream = OpenDocumentSpreadsheet(), io.BytesIO()
    book.spreadsheet.addElement(table)
    book.write(stream)
    return stream.getvalue()


def _empty_rows(count):
    row = TableRow(numberrowsrepeated=count)
    row.addElement(TableCell(numbercolumnsrepeated=16_384))
    return row


def _ods_cell(value):
    if isinstance(value, datetime.date):
        return TableCell(valuetype="date", datevalue=value.isoformat())
    cell = TableCell(valuetype="string") if isinstance(value, str) else TableCell(valuetype="float", value=value)
    cell.addElement(P(text=str(value)))
    return cell


def exported(book, table, format="csv"):
    stream = io.BytesIO()
    write_table(book.export(table), stream, format)
    return stream.getvalue()


def rows(book, table):
    """The lines of an export, below its header."""
    return exported(book, table).decode("utf-8-sig").splitlines()[1:]


def roles(report):
    return {column.column: column.role for column in report.columns}


def counts(report):
    return report.added, report.changed, report.unchanged, report.refused
