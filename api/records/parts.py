"""Single parts and their prices."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.addresses import go_back, go_to
from api.pages.forms import CHANGES_SHOWN, refusable, render
from api.pages.stale import as_form, merge_forms, opened_form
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
_EDITED = ("name", "status", "features", "measures", "attributes")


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
        history=book.record_history(part=part.part, limit=CHANGES_SHOWN),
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
            return _save(request.form["part"], _typed(), None)
    return _form(_typed(), None)


@views.route("/part/edit", methods=["GET", "POST"])
def edit() -> Page:
    forms.require_writer()
    part = _named()
    present = as_form({name: getattr(part, name) for name in _EDITED}) | {"latest": part.revisions[-1]}
    if request.method == "GET":
        return _form(vars(part), part, opened=present)
    opened = opened_form(present)
    values, clashes = merge_forms(opened, _typed() | {"latest": opened["latest"]}, present)
    newer = present["latest"] if present["latest"] != opened["latest"] else None
    if clashes or newer:
        g.status = 409
        return _form(values, part, opened=present, clashes=clashes, newer=newer)
    with refusable():
        if (new := values["new_revision"]) and new.casefold() in map(str.casefold, part.revisions):
            raise ConflictError(f"there is a revision {new!r} already", {"new_revision": ["is in use"]})
        return _save(part.part, values, part)
    return _form(values, part, opened=present)


@views.route("/part/delete", methods=["GET", "POST"])
def delete() -> Page:
    forms.require_writer()
    book, part = current_book(), _named()
    if request.method == "POST":
        with refusable():
            part.require_etag(forms.text("etag"))
            only, with_episodes = forms.text("only"), "with_episodes" in request.form
            as_read = book.part(part.part, revision=only).etag
            book.delete_part(part.part, revision=only, with_episodes=with_episodes, if_match=as_read)
            return go_to("parts.search", done="deleted")
    return render("parts/delete.html", part=part, episodes=book.episodes(part=part.part, limit=1).total)


@views.post("/part/prices")
def add_price() -> Page:
    price = forms.as_number("price", request.form["price"])
    current_book().put_price(request.args["id"], price, **_quote(), replace="replace" in request.form)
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


def _form(values: dict[str, Any], part: Part | None, **context: Any) -> Page:
    measures = natural_order(dict.fromkeys(USUAL_MEASURES) | values["measures"])
    return render("parts/form.html", values=values | {"measures": measures}, part=part, **context)


def _save(name: str, typed: dict[str, Any], old: Part | None) -> Page:
    typed = dict(typed)
    if old:
        # An input holds one line, so text that was not touched is kept with its line breaks.
        typed["attributes"] = typed["attributes"] | {
            k: v for k, v in old.attributes.items() if typed["attributes"].get(k) == editable(v)
        }
        if typed["new_revision"] and typed["status"] == old.status == "cast":
            typed["status"] = None  # a new revision has not been cast, and must not count as sound
    saved = current_book().put_part(
        name,
        typed["features"],
        forms.as_measures(typed["measures"]),
        **{field: typed[field] or "" for field in ("name", "status")},  # type: ignore[arg-type]
        revision=typed["new_revision"] or (old.revision if old else None),
        attributes=typed["attributes"],
        if_match=old.etag if old and not typed["new_revision"] else None,
    )
    older = saved.revision != saved.revisions[-1]
    return go_to("parts.show", id=saved.part, revision=saved.revision if older else None, done="saved")
