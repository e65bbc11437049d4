"""Tables and plots: a page of a table to show, and the files that a page links to."""

from typing import TYPE_CHECKING

from flask import Response

from api.pages import forms
from api.routing import SVG, inert, respond_with_table
from cbr.schemas import TablePage, table_page

if TYPE_CHECKING:
    import pandas as pd

FORMAT = "<any(csv, xlsx):format>"


def shown_rows(table: "pd.DataFrame", limit: int = forms.PAGE_ROWS, offset: int | None = None) -> TablePage:
    """Rows as plain values: by default, those that the `offset` in this page's address asks for."""
    return table_page(table, forms.whole("offset", 0) if offset is None else offset, limit)


def download(table: "pd.DataFrame", name: str, format: str) -> Response:
    return respond_with_table(table, name, 0, len(table), format)


def plot(svg: str) -> Response:
    return inert(Response(svg, mimetype=SVG))
