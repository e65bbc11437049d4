"""Turns a method of `Castbook` into a documented route: its arguments are the request and its answer the response."""

import inspect
import io
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import Response, g, request, send_file
from flask_smorest import Blueprint
from flask_smorest.fields import Upload
from marshmallow import Schema, fields, validate
from werkzeug.exceptions import Forbidden

from api.context import PREFIX, current_book, current_jobs
from api.jobs import JobStatus
from api.parsing import StrictParser, refuse_misplaced
from cbr import Castbook, ConflictError, NotFoundError, write_table
from cbr.exporting.results import MEDIA_TYPES
from cbr.limits import PAGE_SIZE
from cbr.schemas import TablePage, answer_schema, answer_type, argument_schema, is_table, table_page, to_json

if TYPE_CHECKING:
    import pandas as pd

Method = Callable[..., Any]
View = Callable[..., Response]
_FILE = {"schema": {"type": "string", "format": "binary"}}
_IF_MATCH = {
    "name": "If-Match",
    "in": "header",
    "description": "The ETag of the record as you read it. If it has changed since, the answer is 412.",
    "schema": {"type": "string"},
}
SVG = "image/svg+xml"


class Paging(Schema):
    offset = fields.Integer(load_default=0, validate=validate.Range(0, 2**53))
    limit = fields.Integer(load_default=100, validate=validate.Range(1, PAGE_SIZE))
    format = fields.String(
        load_default="json",
        validate=validate.OneOf(["json", *MEDIA_TYPES]),
        metadata={"description": "`csv` and `xlsx` download the whole table."},
    )


def respond(answer: object, status: int = 200) -> Response:
    return Response(to_json(answer), status, mimetype="application/json")


def respond_with_table(table: "pd.DataFrame", name: str, offset: int, limit: int, format: Any) -> Response:
    if format == "json":
        return respond(table_page(table, offset, limit))
    stream = io.BytesIO()
    write_table(table, stream, format)
    stream.seek(0)
    return send_file(stream, MEDIA_TYPES[format], as_attachment=True, download_name=f"{name}.{format}")


def inert(response: Response) -> Response:
    """A file under a policy by which nothing in it can run. Plots and reports need their inline styles."""
    response.headers["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    )
    return response


def saving_allowed(method: Method, arguments: dict[str, Any]) -> dict[str, Any]:
    """A read-only token may compute what a method would `save`, but may not save it."""
    if g.may_write or "save" not in inspect.signature(method).parameters:
        return arguments
    if arguments.get("save"):
        raise Forbidden("this token is read-only, so it cannot save")
    return arguments | {"save": False}


def only_reads(view: View) -> View:
    """Let a read-only token use this view although it is no GET."""
    view.only_reads = True  # type: ignore[attr-defined]
    return view


class Routes(Blueprint):
    """A group of routes. Arguments come from the path, then from the query (GET, DELETE) or a JSON body.

    `leave_out` names the arguments that are not for HTTP, such as a path or address on the server's side.
    """

    ARGUMENTS_PARSER = StrictParser()

    def __init__(self, name: str, description: str | None) -> None:
        super().__init__(name, __name__, url_prefix=PREFIX, description=description)

    def question(self, verb: str, path: str, method: Method, *, leave_out: Collection[str] = ()) -> None:
        """A quick operation that changes no record."""
        self._add(verb, path, method, only_reads(self._direct(verb, path, method, leave_out, 200)))

    def change(
        self, verb: str, path: str, method: Method, *, leave_out: Collection[str] = (), status: int = 200
    ) -> None:
        """A quick operation that writes."""
        self._add(verb, path, method, self._direct(verb, path, method, leave_out, status))

    def job(self, path: str, method: Method, *, leave_out: Collection[str] = (), writes: bool = False) -> None:
        """A long operation: POST starts it, `/jobs/{job}` tells how far it is, and `{path}/results/{job}` answers."""
        start = self.results(path, method.__name__, answer_type(method))

        def view(arguments: dict[str, Any]) -> Response:
            refuse_misplaced(query=True)
            return start(partial(method, current_book(), **saving_allowed(method, arguments)))

        view = self.arguments(argument_schema(method, leave_out), required=False)(self.answers(JobStatus, 202)(view))
        self._add("POST", path, method, view if writes else only_reads(view))

    def document(self, path: str, make: Method, *media_types: str, like: Method | None = None) -> None:
        """A GET that answers with the file that `make` gives. It takes the arguments of `make`, or those of `like`."""

        def view(**arguments: Any) -> Response:
            made = make(current_book(), **arguments)
            return made if isinstance(made, Response) else inert(Response(made, mimetype=media_types[0]))

        content = {media: {} if media.endswith("json") else _FILE for media in media_types}
        schema = argument_schema(like or make, ["book", *_path_arguments(path)], from_text=True)
        view = self.doc(responses={200: {"description": "The file.", "content": content}})(view)
        self._add("GET", path, make, self.arguments(schema, location="query", as_kwargs=True)(view))

    def upload(
        self, path: str, query: type[Schema], answer: type, status: int, *, several: bool = False
    ) -> Callable[[View], View]:
        """A POST of one `file` or `several`, with the other arguments in the `query`.

        The view gets them all as keywords. Without a docstring it takes that of the method with its name.
        """
        file = fields.List(Upload(), required=True) if several else Upload(required=True)

        def decorate(view: View) -> View:
            form = Schema.from_dict({"file": file}, name=view.__name__.title().replace("_", "") + "Upload")
            taking = self.arguments(form, location="files", as_kwargs=True)(self.answers(answer, status)(view))
            described = view if view.__doc__ else getattr(Castbook, view.__name__)
            self._add("POST", path, described, self.arguments(query, location="query", as_kwargs=True)(taking))
            return view

        return decorate

    def results(self, path: str, operation: str, answer: type) -> Callable[[Callable[[], Any]], Response]:
        """Add the route to a job's answer. Returns what a view calls, with the work, to start such a job."""

        def view(*paging: dict[str, Any], job: str) -> Response:
            found = current_jobs().get(job)
            if found.operation != operation:
                raise NotFoundError(f"job {job} is not one of {operation}")
            if not found.finished.is_set():
                raise ConflictError(f"job {job} is still running")
            if found.error:
                raise found.error
            return respond_with_table(found.answer, operation, **paging[0]) if paging else respond(found.answer)

        view.__name__, view.__doc__ = f"{operation}_result", f"The answer of a finished `{operation}` job."
        view = self.answers(answer)(view)
        paged = self.arguments(Paging, location="query")(view) if answer is TablePage else view
        self.get(f"{path}/results/<job>")(paged)

        def start(work: Callable[[], Any]) -> Response:
            job = current_jobs().start(operation, work, f"{PREFIX}{path}/results/")
            response = respond(job.status(), 202)
            response.location = f"{PREFIX}/jobs/{job.id}"
            return response

        return start

    def answers(self, answer: type, status: int = 200) -> Callable[[Any], Any]:
        """Document the answer of a view that calls `respond`."""

        def decorate(view: View) -> View:
            view = self.response(status, answer_schema(answer))(view)
            if answer is not TablePage:
                return view
            files = dict.fromkeys(MEDIA_TYPES.values(), _FILE)
            return self.doc(responses={status: {"content": files}})(view)

        return decorate

    def _direct(self, verb: str, path: str, method: Method, leave_out: Collection[str], status: int) -> View:
        in_query, answer = verb in ("GET", "DELETE"), answer_type(method)
        in_path, conditional = _path_arguments(path), "if_match" in inspect.signature(method).parameters
        schemas = {
            "query" if in_query else "json": argument_schema(
                method, [*in_path, *leave_out, "if_match"], from_text=in_query
            )
        }
        if answer is TablePage:
            own = schemas.get("query")
            schemas["query"] = type(own.__name__, (own, Paging), {}) if own else Paging

        def view(**arguments: Any) -> Response:
            refuse_misplaced(query="query" not in schemas, body=in_query)
            paging = {name: arguments.pop(name) for name in ("offset", "limit", "format") if answer is TablePage}
            result = method(current_book(), **arguments, **({"if_match": _if_match()} if conditional else {}))
            if is_table(result):
                return respond_with_table(result, method.__name__, **paging)
            response = respond(result, status)
            if verb != "DELETE" and hasattr(answer, "etag"):
                response.set_etag(result.etag)
            return response

        view = self.answers(answer, status)(view)
        view = self.doc(parameters=[_IF_MATCH])(view) if conditional else view
        for location, schema in schemas.items():
            # An instance, or webargs would make one for each request.
            view = self.arguments(schema(), location=location, as_kwargs=True)(view)
        return view

    def _add(self, verb: str, path: str, method: Method, view: View) -> None:
        view.__name__, view.__doc__ = method.__name__, inspect.getdoc(method)
        self.route(path, methods=[verb])(self.doc(operationId=method.__name__)(view))


def _if_match() -> str | None:
    """A proxy that compresses answers makes their tags weak, so those count too."""
    if "If-Match" not in request.headers or request.if_match.star_tag:
        return None
    return ",".join(filter(None, request.if_match.as_set(include_weak=True)))


def _path_arguments(path: str) -> list[str]:
    return re.findall(r"<(?:\w+:)?(\w+)>", path)
