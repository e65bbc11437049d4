"""Tables and plots: a page of a table to show, and the files that a page links to."""

from typing import TYPE_CHECKING

from flask import Response

from api.operations import respond_with_table
from api.pages import forms
from cbr.schemas import Table, table_page

if TYPE_CHECKING:
    import pandas as pd

FORMAT = "<any(csv, xlsx):format>"


def shown_rows(table: "pd.DataFrame", limit: int = forms.PAGE_ROWS, offset: int | None = None) -> Table:
    """Rows as plain values: by default, those that the `offset` in this page's address asks for."""
    return table_page(table, forms.whole("offset", 0) if offset is None else offset, limit)


def download(table: "pd.DataFrame", name: str, format: str) -> Response:
    return respond_with_table(table, name, 0, len(table), format)


def plot(svg: str) -> Response:
    """matplotlib styles its shapes inline, so a plot has a policy of its own, under which nothing can run."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    return Response(svg, mimetype="image/svg+xml", headers={"Content-Security-Policy": policy})
