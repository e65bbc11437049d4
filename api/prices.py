"""Prices that are too high, and parts that another could replace."""

from typing import Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import files, forms
from api.pages.forms import render
from api.pages.waiting import ask
from api.routing import Routes
from cbr import Castbook

routes = Routes("prices", __doc__)
routes.question("GET", "/anomalies", Castbook.anomalies_stored)
routes.job("/anomalies/prices", Castbook.price_anomalies)
routes.job("/anomalies/duplicates", Castbook.duplicates)
routes.question("POST", "/anomalies/verdict", Castbook.price_verdict)
routes.question("POST", "/expected-price", Castbook.expected_price)


views = Blueprint("anomalies", __name__)


@views.get("/anomalies")
def prices() -> Page:
    return _list("prices")


@views.get("/anomalies/records")
def records() -> Page:
    return _list("records")


@views.get("/anomalies/duplicates")
def duplicates() -> Page:
    return _list("duplicates")


@views.get(f"/anomalies/<any(prices, records, duplicates):kind>.{files.FORMAT}")
def download(kind: str, format: str) -> Response:
    method, options = _question(kind)
    return files.download(method(**options), kind, format)


def _list(kind: str) -> Page:
    method, options = _question(kind)
    return render(f"anomalies/{kind}.html", kind=kind, found=ask(method, **options), **options)


def _question(kind: str) -> tuple[Any, dict[str, Any]]:
    book = current_book()
    scope = {"features": forms.texts("f"), "recent_demand": "recent" in request.args}
    if kind == "records":
        return book.record_anomalies, scope
    method = book.price_anomalies if kind == "prices" else book.duplicates
    return method, scope | {"rates": forms.as_measures(forms.pairs("rate"))}
