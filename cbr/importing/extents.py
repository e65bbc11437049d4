"""How far a workbook's values reach, found before it is loaded.

The reader allocates the whole rectangle around a sheet's values, so a stray cell in a far corner could exhaust memory.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator

from cbr.importing import limits

_XLSX_ROW = re.compile(rb'<(?:\w+:)?c r="[A-Z]+(\d{5,})"[^>/]*>')
_XLSX_COLUMN = re.compile(rb'<(?:\w+:)?c r="([A-Z]{2,3})\d+"[^>/]*>')
_XLSB_HEADER = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_XLSB_ROW, _XLSB_VALUES = b"\0", {bytes([kind]) for kind in range(2, 12)}
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0", re.DOTALL)
_ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)((?:\s[^>]*)?)/?>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,18})""")

Extent = tuple[int, int]


def check_extents(content: bytes) -> None:
    for rows, columns in _archived(content) if content.startswith(b"PK") else [_xls(content)]:
        limits.check_shape(rows, columns, limits.SHEET_CELLS)


def _archived(content: bytes) -> Iterator[Extent]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        limits.check_size("bytes when unpacked", sum(member.file_size for member in members), limits.UNPACKED_BYTES)
        for member in members:
            if sheet := re.fullmatch(r"xl/worksheets/(?!binaryIndex)[^/]+\.(xml|bin)", member.filename):
                yield (_xlsx if sheet[1] == "xml" else _xlsb)(archive.read(member))
            elif member.filename == "content.xml":
                yield _ods(archive.read(member))


def _xlsx(sheet: bytes) -> Extent:
    """Only cells past column Z and row 9,999 can matter, and to look at no others is several times quicker."""
    letters = max(set(_XLSX_COLUMN.findall(sheet)), key=lambda name: (len(name), name), default=b"")
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
    return max(map(int, _XLSX_ROW.findall(sheet)), default=9_999) if columns else 0, columns


def _xlsb(sheet: bytes) -> Extent:
    """A record has its kind, its size in groups of seven bits, and a body that starts with its row or column."""
    at = row = rows = columns = 0
    while record := _XLSB_HEADER.match(sheet, at):
        kind, size = record.groups()
        at = record.end()
        if kind == _XLSB_ROW:
            row = int.from_bytes(sheet[at : at + 4], "little") + 1
        elif kind in _XLSB_VALUES:
            rows, columns = max(rows, row), max(columns, int.from_bytes(sheet[at : at + 4], "little") + 1)
        at += size[0] if len(size) == 1 else sum((byte & 127) << 7 * place for place, byte in enumerate(size))
    return rows, columns


def _xls(content: bytes) -> Extent:
    """Each sheet states its own extent."""
    return _together([struct.unpack("<IH", b"".join(stated)) for stated in _XLS_DIMENSIONS.findall(content)])


def _ods(content: bytes) -> Extent:
    """A row or a cell may stand for a run of equal ones, which is how empty stretches are written."""
    sheets: list[Extent] = [(0, 0)]
    row = column = 0
    for found in _ODS_TAG.finditer(content):
        tag, attributes = found.groups()
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            sheets.append((0, 0))
            row = 0
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in attributes:
                sheets[-1] = row, max(sheets[-1][1], column)
    return _together(sheets)


def _together(sheets: list[Extent]) -> Extent:
    """A rectangle with as many cells as all of these, for the formats whose sheets are all loaded at once."""
    columns = max((columns for _, columns in sheets), default=0)
    return sum(rows * each for rows, each in sheets) // max(columns, 1), columns
