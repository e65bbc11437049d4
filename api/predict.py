"""The defects to expect of a design. The design review is the home page."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import files, forms
from api.pages.addresses import go_to, page
from api.pages.forms import render
from api.pages.waiting import ask, named_job, start_job
from api.pages.wording import USUAL_MEASURES, editable, natural_order
from api.routing import Routes, only_reads
from cbr import Castbook, NotFoundError, physical

routes = Routes("predict", __doc__)
routes.question("POST", "/predict", Castbook.predict)
routes.question("POST", "/predict/batch", Castbook.predict_batch)
routes.question("POST", "/what-if", Castbook.what_if)
routes.job("/refit", Castbook.refit, writes=True)
routes.question("POST", "/fmea", Castbook.fmea)
routes.job("/evaluate", Castbook.evaluate)


views = Blueprint("review", __name__)


@views.get("/")
def design() -> Page:
    book = current_book()
    if book.is_empty():
        return go_to("imports.start")
    reading, part = named_job("read_model"), forms.text("part")
    try:
        stored = book.part(part) if part else None
    except NotFoundError:
        return go_to("parts.search", q=part)
    model = reading and reading.answer
    if origin := stored or model:
        features, measures = list(origin.features), physical(origin.measures)
    else:
        features, measures = _question().values()

    known = ask(book.features, limit=24)
    context = {"features": features, "measures": _with_blanks(measures, known.answer), "reading": reading}
    if reading or not (stored or features or measures):
        examples, latest = book.parts(limit=5).parts, book.episodes(limit=5).episodes
        return render("review/design.html", **context, known=known, model=model, examples=examples, latest=latest)

    question, add, remove = _question(), forms.texts("add"), forms.texts("remove")
    return render(
        "review/design.html",
        **context,
        stored=stored,
        asked={"part": [part]} if stored else _arguments(features, measures),
        changed=page("review.design", **_arguments([f for f in features if f not in remove] + add, measures)),
        similar=ask(book.similar, **question),
        prediction=ask(book.predict, **question),
        what_if=ask(book.what_if, **question, add=add, remove=remove),
        price=ask(book.expected_price, **question, quantity=forms.number("quantity")),
    )


@views.post("/review/model")
@only_reads
def upload() -> Response:
    """Read a CAD file into the form, where the designer can correct it before asking."""
    file = request.files["file"]
    options = {"unit": forms.text("unit"), "pull": forms.text("pull") or "+z", "density": forms.number("density")}
    work = partial(current_book().read_model, file.read(), file.filename or "", **options)
    return go_to("review.design", job=start_job("read_model", work))


@views.get(f"/review/<any(similar, fmea):table>.{files.FORMAT}")
def download(table: str, format: str) -> Page:
    book = current_book()
    return files.download(
        book.fmea(**_question()) if table == "fmea" else book.similar(**_question()).table(), table, format
    )


def _question() -> dict[str, Any]:
    if part := forms.text("part"):
        return {"part": part}
    return {"features": forms.texts("f"), "measures": forms.as_measures(forms.pairs("m"))}


def _arguments(features: list[str], measures: dict[str, float]) -> dict[str, Any]:
    """A design as it stands in an address."""
    return {"f": features} | {f"m.{name}": [editable(value)] for name, value in measures.items()}


def _with_blanks(measures: dict[str, float], known: Any) -> dict[str, float | None]:
    """With empty fields for the measures that this castbook's parts are likeliest to have."""
    names = list(physical(dict.fromkeys(known.measures))) if known else USUAL_MEASURES
    offered = [name for name in USUAL_MEASURES if name in names] or names[:4]
    return natural_order(dict.fromkeys(offered) | measures)
