"""Who changed what, and undoing it."""

from functools import partial

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import files, forms
from api.pages.addresses import go_to
from api.pages.forms import render
from api.pages.waiting import named_job, start_job
from api.routing import Routes
from cbr import Castbook

routes = Routes("history", __doc__)
routes.question("GET", "/changes", Castbook.changes)
routes.question("GET", "/history", Castbook.history)
routes.question("GET", "/history/record", Castbook.record_history)
routes.question("GET", "/history/<int:change>", Castbook.change)
routes.change("POST", "/undo", Castbook.undo)


views = Blueprint("history", __name__)


@views.get("/history")
def browse() -> Page:
    book = current_book()
    return render("history/list.html", found=book.history(**forms.paging()) if book.path.exists() else None)


@views.get("/change/<int:change>")
def show(change: int) -> Page:
    return render(
        "history/show.html", found=current_book().change(change, limit=forms.PAGE_ROWS), job=named_job("undo")
    )


@views.post("/change/<int:change>/undo")
def undo(change: int) -> Page:
    return go_to("history.show", change=change, job=start_job("undo", partial(current_book().undo, change)))


@views.get(f"/change/<int:change>.{files.FORMAT}")
def download(change: int, format: str) -> Response:
    return files.download(current_book().changes(change - 1, until=change), f"change-{change}", format)
