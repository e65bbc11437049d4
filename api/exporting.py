"""Records as tables and graphs."""

from typing import Any

from flask import Blueprint, Response

from api.context import current_book
from api.pages import files
from api.routing import Routes
from cbr import Castbook

_GRAPH_TYPES = {"json": "application/json", "graphml": "application/graphml+xml"}


def export_graph(book: Castbook, **arguments: Any) -> Response:
    """The graph of the `history` or of the cluster `tree`, as GraphML or as networkx's node-link JSON."""
    return Response(book.export_graph(**arguments), mimetype=_GRAPH_TYPES[arguments.get("format", "json")])


routes = Routes("exporting", __doc__)
routes.question("GET", "/export", Castbook.export)
routes.document("/graph", export_graph, *_GRAPH_TYPES.values(), like=Castbook.export_graph)

views = Blueprint("exports", __name__)


@views.get(f"/export/<table>.{files.FORMAT}")
def export(table: Any, format: str) -> Response:
    return files.download(current_book().export(table), table, format)
