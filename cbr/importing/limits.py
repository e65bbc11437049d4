"""How much one imported file may hold."""

from memory.errors import LimitError

FILE_BYTES = 2**30
UNPACKED_BYTES = 2**30
ROWS = 25_000_000
COLUMNS = 5_000
CELLS = 200_000_000
SHEET_CELLS = 50_000_000
"""Of the rectangle around a sheet's values, which the workbook reader holds whole."""
FILES = 50
PROBLEMS_LISTED = 1_000


def check_size(what: str, size: int, most: int) -> None:
    if size > most:
        raise LimitError(f"has more than the limit of {most:,} {what}")


def check_shape(rows: int, columns: int, cells: int = CELLS) -> None:
    check_size("columns", columns, COLUMNS)
    check_size("rows", rows, ROWS)
    check_size("cells", rows * columns, cells)
