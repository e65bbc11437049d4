"""Signing in and out, where the server has tokens."""

from flask import Blueprint, current_app, g, request
from flask.typing import ResponseReturnValue as Page

from api import security
from api.errors import Problem
from api.pages.addresses import go_back, go_to
from api.pages.forms import render
from cbr.users.results import token_hash

views = Blueprint("sign_in", __name__)


@views.route("/sign-in", methods=["GET", "POST"])
@security.needs_no_token
def sign_in() -> Page:
    """A form that was sent without a session travels through this page, and is then sent on by a 307."""
    onward = go_back()
    if not has_tokens():
        return onward
    if request.method == "POST":
        if security.token_holder(hashed := token_hash(request.form["token"])):
            current_app.extensions["sessions"].begin(onward, hashed)
            onward.status_code = 307 if "resend" in request.args else 303
            return onward
        g.problem, g.status = Problem("unauthorized", "that is not one of this castbook's tokens", {"token": []}), 401
    return render("sign_in.html", back=request.args.get("back"), resend="resend" in request.args)


@views.post("/sign-out")
@security.needs_no_token
def sign_out() -> Page:
    response = go_to("sign_in.sign_in")
    current_app.extensions["sessions"].end(response)
    return response


@views.app_template_global()
def has_tokens() -> bool:
    return security.needs_token()
