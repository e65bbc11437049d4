"""Part families by their measures, and the study that compares algorithms."""

from collections.abc import Callable
from typing import Any

from flask import Response

from api.context import current_book
from api.operations import Operations
from cbr import Castbook
from cbr.schemas import argument_schema

SVG, HTML = "image/svg+xml", "text/html"

routes = Operations("families", __doc__)
routes.job("/families", Castbook.families)
routes.question("GET", "/families", Castbook.family_summary)
routes.question("GET", "/families/status", Castbook.families_status)
routes.question("GET", "/families/<int:family>", Castbook.family)
routes.question("GET", "/families/of/<id:part>", Castbook.family_of)
routes.question("POST", "/families/place", Castbook.place)
routes.job("/study", Castbook.study, leave_out=["scheduler"])
routes.question("GET", "/study", Castbook.latest_study)


def _document(path: str, media_type: str, make: Callable[..., str]) -> None:
    """A route to a plot or a page that `make` draws from the castbook."""

    def view(**arguments: Any) -> Response:
        response = Response(make(current_book(), **arguments), mimetype=media_type)
        # Their styles are inline, and they need nothing else.
        response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
        return response

    view.__name__, view.__doc__ = make.__name__, make.__doc__
    answer = {200: {"description": "The document.", "content": {media_type: {"schema": {"type": "string"}}}}}
    takes = routes.arguments(argument_schema(make, ["book"], from_text=True), location="query", as_kwargs=True)
    routes.get(path)(routes.doc(operationId=make.__name__, responses=answer)(takes(view)))


def study_report(book: Castbook) -> str:
    """The latest study as one self-contained page."""
    return book.latest_study().report()


_document("/families/map", SVG, Castbook.family_map)
_document("/families/dendrogram", SVG, Castbook.family_dendrogram)
_document("/study/report", HTML, study_report)
