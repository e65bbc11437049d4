"""Loading the synthetic foundry, from the import page."""

from flask import Blueprint
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages.addresses import go_to
from api.pages.waiting import start_job

views = Blueprint("sample", __name__)


@views.post("/import/sample")
def load() -> Page:
    return go_to("imports.result", job=start_job("load_sample", current_book().load_sample))
