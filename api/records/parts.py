"""Single parts and their prices."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.addresses import go_back, go_to
from api.pages.forms import refusable, render
from api.pages.waiting import ask
from api.pages.wording import USUAL_MEASURES, editable, natural_order
from api.routing import Routes
from cbr import Castbook, ConflictError, NotFoundError
from cbr.records.results import Part

routes = Routes("parts", __doc__)
routes.question("GET", "/parts", Castbook.parts)
routes.question("GET", "/parts/<id:part>", Castbook.part)
routes.change("PUT", "/parts/<id:part>", Castbook.put_part)
routes.change("DELETE", "/parts/<id:part>", Castbook.delete_part)
routes.question("GET", "/prices/<id:part>", Castbook.prices)
routes.change("PUT", "/prices/<id:part>", Castbook.put_price)
routes.change("DELETE", "/prices/<id:part>", Castbook.delete_price)


views = Blueprint("parts", __name__)
EPISODES = 20


@views.get("/parts")
def search() -> Page:
    book, typed = current_book(), forms.text("q") or ""
    found = None if book.is_empty() else book.parts(typed, **forms.paging())
    return render("parts/search.html", found=found, typed=typed)


@views.get("/part")
def show() -> Page:
    book, part = current_book(), _named()
    prices = book.prices(part.part).prices
    return render(
        "parts/show.html",
        part=part,
        episodes=book.episodes(part=part.part, limit=EPISODES),
        attachments=book.attachments(part=part.part).attachments,
        prices=prices,
        verdict=prices and ask(book.price_verdict, part=part.part),
        placement=ask(book.family_of, part=part.part),
        outlook=ask(book.part_demand, part=part.part),
    )


@views.route("/parts/new", methods=["GET", "POST"])
def add() -> Page:
    forms.require_writer()
    if request.method == "POST":
        with refusable():
            with suppress(NotFoundError):
                taken = current_book().part(request.form["part"])
                raise ConflictError(f"there is a part {taken.part!r} already", {"part": ["is in use"]})
            return _save(request.form["part"], None)
    return _form(_typed(), None)


@views.route("/part/edit", methods=["GET", "POST"])
def edit() -> Page:
    forms.require_writer()
    part = _named()
    if request.method == "GET":
        return _form(vars(part), part)
    with refusable():
        if (new := forms.text("new_revision")) and new.casefold() in map(str.casefold, part.revisions):
            raise ConflictError(f"there is a revision {new!r} already", {"new_revision": ["is in use"]})
        return _save(part.part, part)
    return _form(_typed(), part)


@views.route("/part/delete", methods=["GET", "POST"])
def delete() -> Page:
    forms.require_writer()
    book, part = current_book(), _named()
    if request.method == "POST":
        with refusable():
            book.delete_part(part.part, revision=forms.text("only"), with_episodes="with_episodes" in request.form)
            return go_to("parts.search", done="deleted")
    return render("parts/delete.html", part=part, episodes=book.episodes(part=part.part, limit=1).total)


@views.post("/part/prices")
def add_price() -> Page:
    current_book().put_price(request.args["id"], forms.as_number("price", request.form["price"]), **_quote())
    return go_back("saved")


@views.post("/part/prices/delete")
def delete_price() -> Page:
    current_book().delete_price(request.args["id"], **_quote())
    return go_back("deleted")


def _named() -> Part:
    return current_book().part(request.args["id"], revision=forms.text("revision"))


def _quote() -> dict[str, Any]:
    return {name: forms.text(name) for name in ("supplier", "date", "currency")} | {
        "quantity": forms.number("quantity")
    }


def _typed() -> dict[str, Any]:
    own = {name: forms.text(name) for name in ("part", "name", "status", "new_revision")}
    return own | {"features": forms.texts("f"), "measures": forms.pairs("m"), "attributes": forms.pairs("a")}


def _form(values: dict[str, Any], part: Part | None) -> Page:
    measures = natural_order(dict.fromkeys(USUAL_MEASURES) | values["measures"])
    return render("parts/form.html", values=values | {"measures": measures}, part=part)


def _save(name: str, old: Part | None) -> Page:
    typed = _typed()
    if old:
        # An input holds one line, so text that was not touched is kept with its line breaks.
        typed["attributes"] |= {k: v for k, v in old.attributes.items() if typed["attributes"].get(k) == editable(v)}
        if typed["new_revision"] and typed["status"] == old.status == "cast":
            typed["status"] = None  # a new revision has not been cast, and must not count as sound
    saved = current_book().put_part(
        name,
        typed["features"],
        forms.as_measures(typed["measures"]),
        **{field: typed[field] or "" for field in ("name", "status")},  # type: ignore[arg-type]
        revision=typed["new_revision"] or (old.revision if old else None),
        attributes=typed["attributes"],
    )
    older = saved.revision != saved.revisions[-1]
    return go_to("parts.show", id=saved.part, revision=saved.revision if older else None, done="saved")
