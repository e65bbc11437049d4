"""Who is writing, for the history. An interface says so here, and the work need not pass it on."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Author(NamedTuple):
    """Without a `user` it is the one who runs this program."""

    user: str | None = None
    interface: str = "Python"

    @property
    def name(self) -> str:
        try:
            return self.user or getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            return "unknown"


_author: ContextVar[Author] = ContextVar("author")


def current_author() -> Author:
    return _author.get(Author())


@contextmanager
def acting_as(user: str | None, interface: str = "Python") -> Iterator[None]:
    """Record the writes inside this block under the name `user`."""
    token = _author.set(Author(user, interface))
    try:
        yield
    finally:
        _author.reset(token)
