"""Parts and questions from CAD files."""

from functools import partial
from typing import Any

from flask import Response, request
from werkzeug.datastructures import FileStorage

from api.context import current_book
from api.jobs import JobStatus
from api.routing import Routes, only_reads, respond
from cbr import Castbook, InputError
from cbr.cad.results import CadImport, CadModel
from cbr.limits import MODEL_BYTES
from cbr.schemas import argument_schema

routes = Routes("cad", __doc__)
_start_import = routes.results("/import/cad", "import_cad", CadImport)
_READING = argument_schema(Castbook.read_model, ["content", "filename"], from_text=True)
_IMPORTING = argument_schema(Castbook.import_cad, ["source"], from_text=True)


@routes.before_request
def allow_models() -> None:
    """Raise this request's limit to the largest model, with room for the form around it."""
    request.max_content_length = MODEL_BYTES + 2**16


@routes.upload("/cad", _READING, CadModel, 200)
@only_reads
def read_model(file: FileStorage, **options: Any) -> Response:
    return respond(current_book().read_model(file.read(), file.filename or "", **options))


@routes.upload("/import/cad", _IMPORTING, JobStatus, 202, several=True)
def import_cad(file: list[FileStorage], **options: Any) -> Response:
    uploads = {each.filename or "": each.read() for each in file}
    if len(uploads) < len(file):
        raise InputError.at("file", "two files have the same name")
    return _start_import(partial(current_book().import_cad, uploads, **options))
