"""Reading a request's arguments, within stated limits."""

import json
from typing import Any, ClassVar

from flask import Request, request
from marshmallow import RAISE, missing
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from cbr import InputError, LimitError
from cbr.limits import BATCH

JSON_BYTES = 8 * 2**20
UPLOAD_BYTES = 256 * 2**20
NESTING = 16


class StrictParser(FlaskParser):
    # webargs lets unknown query arguments pass, and a misspelt filter would then be ignored in silence.
    DEFAULT_UNKNOWN_BY_LOCATION: ClassVar = dict.fromkeys(("json", "query", "form", "files"), RAISE)  # type: ignore[misc]

    def load_json(self, req: Request, schema: Any) -> Any:
        if (req.content_length or 0) > JSON_BYTES:
            raise LimitError.at("body", f"is over the limit of {JSON_BYTES // 2**20} MiB")
        if not (body := req.get_data()):
            return missing
        if not req.is_json:
            raise UnsupportedMediaType("send the body as JSON, with `Content-Type: application/json`")
        try:
            document = json.loads(body)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            raise BadRequest(f"the body is not JSON: {error}") from None
        _check_shape(document, "body", NESTING)
        return document


def refuse_misplaced(*, query: bool, body: bool = False) -> None:
    """An argument in the wrong place would be ignored, and a write would then hit the wrong record."""
    if query and request.query_string:
        raise InputError.at(next(iter(request.args), "query"), "belongs in the JSON body, not in the query")
    if body and request.content_length:
        raise InputError.at("body", f"a {request.method} request takes its arguments in the query, not in a body")


def _check_shape(value: Any, name: str, depth_left: int) -> None:
    """Refuse what is too deep or too long before the schema spends time on each item."""
    if not isinstance(value, list | dict):
        return
    if not depth_left:
        raise _too_deep()
    if len(value) > BATCH:
        raise LimitError.at(name, f"{len(value):,} items is over the limit of {BATCH:,}")
    for key, inner in value.items() if isinstance(value, dict) else ((name, item) for item in value):
        if not isinstance(inner, str):
            _check_shape(inner, key, depth_left - 1)


def _too_deep() -> LimitError:
    return LimitError.at("body", f"is nested past the limit of {NESTING} levels")
