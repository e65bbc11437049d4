"""Tables as files that a spreadsheet opens."""

from typing import TYPE_CHECKING, BinaryIO, Literal

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def write_table(table: "pd.DataFrame", stream: BinaryIO, format: Format) -> None:
    if format == "csv":
        table.to_csv(stream, index=False)
    else:
        table.to_excel(stream, index=False, engine="xlsxwriter")
