"""The older and the open formats of workbooks, and the limits on all of them."""

import datetime
import io
import struct
import zipfile

import pytest

from cbr import InputError, LimitError
from cbr.importing import limits, workbooks
from tests.importing.files import ods, rows, workbook, xls


def placed(table, top=0, left=0):
    return {
        (row, column): value
        for row, cells in enumerate(table, top)
        for column, value in enumerate(cells, left)
        if value is not None
    }


PARTS = placed([["part", "weight"], ["A", 1.5]])


@pytest.mark.parametrize("saved", [xls, ods])
def test_a_log_away_from_the_corner(book, saved):
    log = [
        ["Ausschuss im März"],
        [],
        ["Datum", "Teil", "Fehler", "Gegossen", "Ausschuss"],
        [datetime.date(2024, 3, 4), "007", "Lunker", 50, 4],
        [],
        ["05.03.2024", 7, "Riß", 40, "viele"],
        [45357, 7, "Riß", 40, 1],
        ["Summe", None, None, 130, 5],
    ]
    report = book.import_episodes(saved(placed(log, top=2, left=1)), create_parts=True, skip_bad_rows=True)
    assert [(cell.row, cell.column) for cell in report.problems] == [(8, "Ausschuss")]
    assert [line.split(",", 1)[1] for line in rows(book, "episodes")] == [
        "007,-,2024-03-04,Lunker,,,,50,4,",
        "7,-,2024-03-06,Riß,,,,40,1,",
    ]


@pytest.mark.parametrize("saved", [xls, ods])
def test_months_under_a_year(book, saved):
    book.import_demand(saved(placed([["part", 2023, 2024], [None, "Dec", "Jan", "Feb"], ["X", 1, 2.5, 3]])))
    assert rows(book, "demand") == ["X,2023-12,1", "X,2024-01,2.5", "X,2024-02,3"]


def test_merged_rows_of_an_old_workbook(book):
    book.import_parts(xls(placed([["part", "feature"], ["A", "rib"], [None, "boss"]]), merges=[(1, 2, 0, 0)]))
    assert set(book.part("A").features) == {"rib", "boss"}


@pytest.mark.parametrize("saved", [xls, ods])
def test_a_stray_cell_within_the_limit_is_a_bad_row(book, saved):
    with pytest.raises(InputError, match="row 20001, column 'part': is empty"):
        book.import_parts(saved(PARTS | {(20_000, 30): "x"}))


def archive(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return stream.getvalue()


def far_xlsb():
    long_text = b"\x06\x90\x01" + bytes(144)
    row, cell = b"\x00\x19" + struct.pack("<I21x", 60_000), b"\x05\x10" + struct.pack("<IId", 250, 0, 1)
    return archive(**{"xl/worksheets/sheet1.bin": b"\x91\x01\x00" + long_text + row + cell})


FAR = {
    "xlsx": lambda: archive(**{"xl/worksheets/sheet1.xml": '<c r="IQ60001"><v>1</v></c>'}),
    "xlsb": far_xlsb,
    "xls": lambda: xls(PARTS | {(60_000, 250): "x"}),
    "ods": lambda: ods(PARTS | {(60_000, 250): "x"}),
}


@pytest.mark.parametrize("format", FAR)
def test_a_far_corner_is_refused_before_it_is_loaded(book, monkeypatch, format):
    monkeypatch.setattr(workbooks, "CalamineWorkbook", None)
    monkeypatch.setattr(limits, "SHEET_CELLS", 60_001 * 251 - 1)
    with pytest.raises(LimitError, match="cells"):
        book.import_parts(FAR[format]())


def test_the_limit_on_the_unpacked_size(book, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000)
    with pytest.raises(LimitError, match="unpacked"):
        book.import_parts(workbook(parts=[["part"], ["A"]]))
