"""Signing in and out, where the server has tokens."""

from flask import Blueprint, current_app, g, request
from flask.typing import ResponseReturnValue as Page

from api import security
from api.errors import Problem
from api.pages.addresses import go_back, go_to
from api.pages.forms import render

views = Blueprint("sign_in", __name__)


@views.route("/sign-in", methods=["GET", "POST"])
@security.needs_no_token
def sign_in() -> Page:
    onward = go_back()
    if not has_tokens() or (request.method == "POST" and security.sign_in(onward, request.form["token"])):
        return onward
    if request.method == "POST":
        g.problem, g.status = Problem("unauthorized", "that is not one of this castbook's tokens", {"token": []}), 401
    return render("sign_in.html", back=request.args.get("back"))


@views.post("/sign-out")
@security.needs_no_token
def sign_out() -> Page:
    response = go_to("sign_in.sign_in")
    security.sign_out(response)
    return response


@views.app_template_global()
def has_tokens() -> bool:
    return bool(current_app.extensions["tokens"])
