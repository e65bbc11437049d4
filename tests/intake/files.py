"""Small files made on the spot, and what a castbook holds as text."""

import io

from xlsxwriter import Workbook

from cbr.export import write_table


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
