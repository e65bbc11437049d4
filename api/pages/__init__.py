"""The pages: `Castbook`'s answers rendered on the server, with nothing loaded from other hosts."""

import mimetypes
from collections.abc import Iterable

from flask import Blueprint, Flask, g, render_template, request

from api.errors import Problem
from api.pages import addresses, files, wording
from api.pages.drafts import Drafts


def register_pages(app: Flask, views: Iterable[Blueprint]) -> None:
    pages = Blueprint("pages", __name__, template_folder="templates", static_folder="static")
    for each in views:
        pages.register_blueprint(each)
    # Windows's registry may call scripts plain text, and a browser would then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    app.extensions["drafts"] = Drafts()
    app.jinja_env.globals.update(addresses.GLOBALS, **wording.GLOBALS, may_write=lambda: g.may_write)
    app.jinja_env.filters.update(wording.FILTERS, shown_rows=files.shown_rows)
    app.register_blueprint(pages)


def error_page(problem: Problem, status: int) -> str:
    if status == 401:
        resend = request.method == "POST" and request.mimetype == "application/x-www-form-urlencoded"
        back = addresses.here() if request.method == "GET" or resend else request.args.get("back")
        return render_template("sign_in.html", back=back, resend=resend)
    return render_template("error.html", problem=problem, status=status)
