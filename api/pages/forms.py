"""Reading what a form or an address says, and showing a form again when it is refused."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from flask import g, render_template, request
from werkzeug.exceptions import Forbidden

from api.errors import as_problem
from cbr import CastbookError, InputError

PAGE_ROWS = 50
CHANGES_SHOWN = 10


def text(name: str) -> Any:
    """A field without its padding, or None where it is blank. `Castbook`'s methods check what it holds."""
    return request.values.get(name, "").replace("\r\n", "\n").strip() or None


def texts(name: str) -> list[str]:
    return list(dict.fromkeys(word for value in request.values.getlist(name) if (word := value.strip())))


def number(name: str) -> float | None:
    return as_number(name, given) if (given := text(name)) else None


def whole(name: str, default: Any = None) -> Any:
    return as_whole(name, given) if (given := text(name)) else default


def as_whole(name: str, given: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", given):
        raise InputError.at(name, f"must be a whole number, not {given!r}")
    return int(given)


def paging() -> dict[str, Any]:
    return {"offset": whole("offset", 0), "limit": PAGE_ROWS}


def pairs(prefix: str) -> dict[str, str]:
    """Named values: fields such as `m.weight`, then those that the user added as `m-name` and `m-value`."""
    given = request.values
    known = [(key.removeprefix(f"{prefix}."), value) for key, value in given.items() if key.startswith(f"{prefix}.")]
    added = zip(given.getlist(f"{prefix}-name"), given.getlist(f"{prefix}-value"), strict=False)
    return {name.strip(): value.strip() for name, value in (*known, *added) if value.strip()}


def as_number(name: str, given: str) -> float:
    try:
        return float(given)
    except ValueError:
        raise InputError.at(name, f"{given!r} is not a number; write it with a decimal point and no unit") from None


def as_measures(given: Mapping[str, str]) -> dict[str, float]:
    return {name: as_number(name, value) for name, value in given.items()}


def as_conditions(given: Mapping[str, str]) -> dict[str, float | str]:
    """Plain numbers become numbers; a code such as heat `007` stays text."""
    plain = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
    return {name: float(value) if plain.fullmatch(value) else value for name, value in given.items()}


@contextmanager
def refusable() -> Iterator[None]:
    """If the block is refused, go on after it, so that `render` shows the form again with the reason."""
    try:
        yield
    except CastbookError as error:
        g.problem, g.status = as_problem(error)


def require_writer() -> None:
    """Do not show a read-only user a form that would be refused."""
    if not g.may_write:
        raise Forbidden("your token is read-only")


def render(template: str, **context: Any) -> tuple[str, int]:
    return render_template(template, **context), g.get("status", 200)
