"""Parts and questions from CAD files."""

import inspect
from functools import partial
from typing import Any

from flask import Response, request
from flask_smorest.fields import Upload
from marshmallow import Schema, fields
from werkzeug.datastructures import FileStorage

from api.context import current_book
from api.jobs import JobStatus
from api.operations import Operations, only_reads, respond
from cbr import Castbook, InputError
from cbr.intake.cad.batch import CadImport
from cbr.intake.cad.model import MOST_BYTES, CadModel
from cbr.schemas import argument_schema

routes = Operations("cad", __doc__)
_start_import = routes.results("/import/cad", "import_cad", CadImport)
_READING = argument_schema(Castbook.read_model, ["content", "filename"], from_text=True)
_IMPORTING = argument_schema(Castbook.import_cad, ["source"], from_text=True)


class ModelUpload(Schema):
    file = Upload(required=True)


class ModelsUpload(Schema):
    file = fields.List(Upload(), required=True)


@routes.before_request
def allow_models() -> None:
    """Raise this request's limit to the largest model, with room for the form around it."""
    request.max_content_length = MOST_BYTES + 2**16


@routes.post("/cad")
@only_reads
@routes.doc(operationId="read_model", description=inspect.getdoc(Castbook.read_model))
@routes.arguments(_READING, location="query", as_kwargs=True)
@routes.arguments(ModelUpload, location="files", as_kwargs=True)
@routes.answers(CadModel)
def read_model(file: FileStorage, **options: Any) -> Response:
    """Read a model into the features and measures with which to ask."""
    return respond(current_book().read_model(file.read(), file.filename or "", **options))


@routes.post("/import/cad")
@routes.doc(operationId="import_cad", description=inspect.getdoc(Castbook.import_cad))
@routes.arguments(_IMPORTING, location="query", as_kwargs=True)
@routes.arguments(ModelsUpload, location="files", as_kwargs=True)
@routes.answers(JobStatus, 202)
def import_cad(file: list[FileStorage], **options: Any) -> Response:
    """Add models to the parts that their files are named for."""
    uploads = {each.filename or "": each.read() for each in file}
    if len(uploads) < len(file):
        raise InputError.at("file", "two files have the same name")
    return _start_import(partial(current_book().import_cad, uploads, **options))
