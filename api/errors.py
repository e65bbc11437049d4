"""Every failure in one shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from werkzeug.exceptions import HTTPException

from cbr import CastbookError

_STATUS = {"not_found": 404, "conflict": 409, "precondition_failed": 412, "over_limit": 413, "store_unavailable": 503}
_CODES = {400: "invalid_input", 413: "over_limit", 422: "invalid_input"}


@dataclass(frozen=True)
class Problem:
    """`fields` names each argument or cell at fault, with what is wrong with it."""

    code: str
    message: str
    fields: dict[str, list[str]]


@dataclass(frozen=True)
class Failure:
    """The body of every response with a status of 400 or above."""

    error: Problem


def as_problem(error: Exception) -> tuple[Problem, int]:
    """What to tell the client, and the status. An unexpected error's own words are for the log alone."""
    if isinstance(error, CastbookError):
        return Problem(error.code, error.message, error.fields), _STATUS.get(error.code, 422)
    if isinstance(error, HTTPException) and error.code:
        code = _CODES.get(error.code) or error.name.lower().replace(" ", "_")
        by_location = getattr(error, "data", {}).get("messages", {})
        fields = {name: problems for messages in by_location.values() for name, problems in _flattened(messages, ())}
        message = "; ".join(f"{name}: {' '.join(problems)}" for name, problems in list(fields.items())[:5])
        return Problem(code, message or error.description or error.name, fields), error.code
    return Problem("internal_error", "something went wrong in the server; its log says what", {}), 500


def _flattened(messages: Any, path: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _flattened(inner, path if name in ("_schema", "value") else (*path, str(name)))
    else:
        yield ".".join(path) or "body", [str(message) for message in messages]
