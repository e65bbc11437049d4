"""The defects to expect, and the cures that worked."""

from typing import Any

from flask import Response

from api.context import current_book
from api.operations import Operations
from cbr import Castbook
from cbr.schemas import argument_schema

routes = Operations("troubleshooting", __doc__)
routes.question("POST", "/predict", Castbook.predict)
routes.question("POST", "/predict/batch", Castbook.predict_batch)
routes.question("POST", "/what-if", Castbook.what_if)
routes.question("POST", "/postmortem", Castbook.postmortem)
routes.question("GET", "/defects", Castbook.defects)
routes.question("GET", "/aliases", Castbook.aliases)
routes.change("PUT", "/aliases", Castbook.alias)
routes.change("DELETE", "/aliases", Castbook.unalias)
routes.job("/refit", Castbook.refit, writes=True)
routes.question("POST", "/fmea", Castbook.fmea)
routes.job("/evaluate", Castbook.evaluate)

_GRAPH_TYPES = {"json": "application/json", "graphml": "application/graphml+xml"}


@routes.get("/graph")
@routes.doc(
    operationId="export_graph",
    responses={200: {"description": "The graph", "content": {media: {} for media in _GRAPH_TYPES.values()}}},
)
@routes.arguments(argument_schema(Castbook.export_graph, from_text=True), location="query")
def export_graph(arguments: dict[str, Any]) -> Response:
    """The graph of the `history` or of the cluster `tree`, as GraphML or as networkx's node-link JSON."""
    return Response(current_book().export_graph(**arguments), mimetype=_GRAPH_TYPES[arguments.get("format", "json")])
