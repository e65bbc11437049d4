"""What a request can reach."""

from typing import TYPE_CHECKING

from flask import current_app

from cbr import Castbook

if TYPE_CHECKING:
    from api.jobs import Jobs

PREFIX = "/api/v1"


def current_book() -> Castbook:
    return current_app.extensions["castbook"]


def current_jobs() -> "Jobs":
    return current_app.extensions["jobs"]
