"""The WSGI application."""

from importlib import import_module
from typing import Any

from flask import Flask, Response, current_app, request
from flask_smorest import Api
from werkzeug.exceptions import HTTPException
from werkzeug.routing import BaseConverter

from api.context import PREFIX
from api.errors import Failure, as_problem
from api.jobs import Jobs
from api.pages import error_page, register_pages
from api.parsing import UPLOAD_BYTES
from api.routing import respond
from api.security import Tokens, protect
from api.writers import limit_writers
from cbr import Castbook, __version__
from cbr.schemas import Either, answer_schema

MODULES = (
    *("similar", "predict", "postmortem", "importing", "exporting", "cad", "families", "prices", "record_checks"),
    *("demand", "records.parts", "records.episodes", "records.attachments", "history", "users", "sample", "upkeep"),
    *("pages.reference", "pages.suggestions"),
)
"""Each has the API's `routes` for one kind of question, the `views` of its pages, or both."""


class _Id(BaseConverter):
    """The rest of the path, since an id may hold slashes anywhere."""

    regex = ".+"
    part_isolating = False


class _Api(Api):
    ERROR_SCHEMA = answer_schema(Failure)


def create_app(book: Castbook, tokens: Tokens | None = None, *, always_tokens: bool = False) -> Flask:
    """Without tokens or users it answers only to loopback names or, with `always_tokens`, to nobody."""
    app = Flask(__name__, static_folder=None)
    protect(app, tokens or Tokens())
    app.config["ALWAYS_TOKENS"] = always_tokens or bool(tokens)
    limit_writers(app)
    app.config["MAX_CONTENT_LENGTH"] = UPLOAD_BYTES
    app.extensions.update(castbook=book, jobs=Jobs())
    app.url_map.converters["id"] = _Id
    app.url_map.merge_slashes = False
    app.config.update(API_TITLE="Castbook", API_VERSION=__version__, OPENAPI_VERSION="3.1.0", OPENAPI_URL_PREFIX=PREFIX)
    api = _Api(app)
    for kind in (HTTPException, Exception):  # the first replaces flask-smorest's own handler
        app.register_error_handler(kind, _explain)
    api.ma_plugin.converter.add_attribute_function(_document_choices)
    modules = [import_module(f"api.{name}") for name in MODULES]
    for routes in dict.fromkeys(module.routes for module in modules if hasattr(module, "routes")):
        api.register_blueprint(routes)
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    api.spec.options["security"] = [{}, {"token": []}]
    app.extensions["openapi"] = api.spec
    register_pages(app, [module.views for module in modules if hasattr(module, "views")])
    return app


def _document_choices(converter: Any, field: Any, **_: Any) -> dict[str, Any]:
    if not isinstance(field, Either):
        return {}
    return {"anyOf": [*map(converter.field2property, field.choices), *[{"type": "null"}] * field.allow_none]}


def _explain(error: Any) -> Response:
    problem, status = as_problem(error)
    if status == 500:
        current_app.logger.error("%s %r failed", request.method, request.path, exc_info=error)
    in_api = request.path.startswith("/api/")
    response = respond(Failure(problem), status) if in_api else Response(error_page(problem, status), status)
    if isinstance(error, HTTPException):
        response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response
