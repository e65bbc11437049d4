"""Episodes, the defects, causes and cures that they name, and aliases."""

import datetime
from typing import Any

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.addresses import go_back, go_to
from api.pages.forms import CHANGES_SHOWN, refusable, render
from api.pages.stale import as_form, merge_forms, opened_form
from api.pages.wording import editable
from api.routing import Routes
from cbr import Castbook
from cbr.records.results import Episode

routes = Routes("episodes", __doc__)
routes.question("GET", "/episodes", Castbook.episodes)
routes.change("POST", "/episodes", Castbook.record, status=201)
routes.question("GET", "/episodes/<id:episode>", Castbook.episode)
routes.change("PATCH", "/episodes/<id:episode>", Castbook.update_episode)
routes.change("DELETE", "/episodes/<id:episode>", Castbook.delete_episode)
routes.question("GET", "/words", Castbook.words)
routes.question("GET", "/links", Castbook.links)
routes.question("GET", "/aliases", Castbook.aliases)
routes.change("PUT", "/aliases", Castbook.alias)
routes.change("DELETE", "/aliases", Castbook.unalias)


views = Blueprint("episodes", __name__)
_TEXTS = ("part", "revision", "defect", "cause", "cure", "outcome", "date", "notes", "run")
_COUNTS = ("poured", "scrapped")


@views.get("/episodes")
def search() -> Page:
    book, wanted = current_book(), {name: forms.text(name) for name in ("part", "defect", "cause", "cure")}
    found = None if book.is_empty() else book.episodes(**wanted, **forms.paging())
    return render("episodes/search.html", found=found, wanted=wanted)


@views.get("/<any(defect, cause, cure):kind>")
def word(kind: Any) -> Page:
    book, name = current_book(), forms.text("name")
    if not name:
        return go_to("episodes.search")
    found = book.episodes(**{kind: name}, **forms.paging())
    links = book.links(kind, name).links
    return render("episodes/word.html", kind=kind, name=name, links=links, found=found)


@views.get("/episode")
def show() -> Page:
    book = current_book()
    episode = book.episode(request.args["id"])
    return render(
        "episodes/show.html",
        episode=episode,
        part=episode.part and book.part(episode.part, revision=episode.revision),
        attachments=book.attachments(episode=episode.episode).attachments,
        history=book.record_history(episode=episode.episode, limit=CHANGES_SHOWN),
    )


@views.route("/episodes/new", methods=["GET", "POST"])
def record() -> Page:
    forms.require_writer()
    values = _typed()
    if request.method == "POST":
        with refusable():
            new = current_book().record(**_facts(values), create_part="create_part" in request.form)
            return (
                go_back("recorded")
                if "back" in request.args
                else go_to("episodes.show", id=new.episode, done="recorded")
            )
    else:
        values["date"] = datetime.date.today().isoformat()
    return render("episodes/form.html", values=values)


@views.route("/episode/edit", methods=["GET", "POST"])
def edit() -> Page:
    forms.require_writer()
    book = current_book()
    old = book.episode(request.args["id"])
    present = as_form({name: getattr(old, name) for name in (*_TEXTS, *_COUNTS, "conditions")})
    if request.method == "GET":
        return render("episodes/form.html", values=vars(old), episode=old, opened=present)
    values, clashes = merge_forms(opened_form(present), _typed(), present)
    if clashes:
        g.status = 409
    else:
        with refusable():
            book.update_episode(request.args["id"], **_changes(values, old), if_match=old.etag)
            return go_to("episodes.show", id=old.episode, done="saved")
    return render("episodes/form.html", values=values, episode=old, opened=present, clashes=clashes)


@views.post("/episode/outcome")
def verify() -> Page:
    current_book().update_episode(request.args["id"], outcome=request.form["outcome"], if_match=forms.text("etag"))
    return go_back("recorded")


@views.post("/episode/delete")
def delete() -> Page:
    gone = current_book().delete_episode(request.args["id"], if_match=forms.text("etag"))
    return go_to("parts.show", id=gone.part, done="deleted") if gone.part else go_to("episodes.search", done="deleted")


def _typed() -> dict[str, Any]:
    return {name: forms.text(name) for name in (*_TEXTS, *_COUNTS)} | {"conditions": forms.pairs("c")}


def _facts(typed: dict[str, Any]) -> dict[str, Any]:
    counts = {name: typed[name] and forms.as_whole(name, typed[name]) for name in _COUNTS}
    return typed | counts | {"conditions": forms.as_conditions(typed["conditions"])}


def _changes(values: dict[str, Any], old: Episode) -> dict[str, Any]:
    """The form as `update_episode` takes it, for which empty text clears a field or a condition."""
    changes: dict[str, Any] = {name: "" if value is None else value for name, value in _facts(values).items()}
    typed, conditions = values["conditions"], dict.fromkeys(old.conditions, "") | changes["conditions"]
    # Untouched conditions keep their type, so that a code made of digits does not turn into a number.
    untouched = {name: value for name, value in old.conditions.items() if typed.get(name) == editable(value)}
    if changes["part"] != (old.part or "") and changes["revision"] == old.revision:
        del changes["revision"]  # it was the other part's
    return changes | {"conditions": conditions | untouched}
