"""Writes that wait for a long import must leave threads free for questions."""

import threading

from flask import Flask, g
from werkzeug.exceptions import TooManyRequests

from api.security import is_write

THREADS = 32
MAX_WAITING = 24


def limit_writers(app: Flask) -> None:
    places = threading.Semaphore(MAX_WAITING)

    @app.before_request
    def take_place() -> None:
        if is_write():
            if not places.acquire(blocking=False):
                raise TooManyRequests(f"{MAX_WAITING} writes are waiting their turn, which is the limit", retry_after=5)
            g.holds_place = True

    @app.teardown_request
    def leave_place(_: BaseException | None) -> None:
        if g.pop("holds_place", False):
            places.release()
