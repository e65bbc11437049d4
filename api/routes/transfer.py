"""Tables in and out."""

from functools import partial
from typing import Any

from flask import Response
from flask_smorest.fields import Upload as UploadField
from marshmallow import Schema, fields, validate
from werkzeug.datastructures import FileStorage

from api.context import current_book, current_jobs
from api.jobs import JobStatus
from api.operations import Operations, Paging, respond_with_table
from cbr import Castbook, NotFoundError
from cbr.intake.terms import TABLES, ImportReport, Options, Upload
from cbr.schemas import Table, argument_schema

routes = Operations("transfer", __doc__)
routes.question("GET", "/export", Castbook.export)
start_import = routes.results("/import", "import_table", ImportReport)


def _pairs(description: str) -> fields.Field:
    return fields.List(fields.String(validate=validate.Regexp(r"^.+=.+$")), metadata={"description": description})


class ImportArguments(argument_schema(Options, ["filename", "columns", "units"], from_text=True)):  # type: ignore[misc]
    table = fields.String(required=True, validate=validate.OneOf(TABLES))
    column = _pairs("NAME=ROLE overrides the role of a column; repeat for more.")
    unit = _pairs("NAME=UNIT gives the unit of a column; repeat for more.")


class ImportUpload(Schema):
    file = fields.List(UploadField(), required=True)


@routes.post("/import")
@routes.doc(operationId="import_table")
@routes.arguments(ImportArguments, location="query")
@routes.arguments(ImportUpload, location="files", as_kwargs=True)
@routes.answers(JobStatus, 202)
def import_table(options: dict[str, Any], file: list[FileStorage]) -> Response:
    """Import one or more uploaded files as a job, whose answer is the report."""
    for name in ("column", "unit"):
        options[f"{name}s"] = dict(pair.rsplit("=", 1) for pair in options.pop(name, ()))
    uploads = [Upload(each.filename or "the file", each.read()) for each in file]
    return start_import(partial(current_book().import_table, source=uploads, **options))


@routes.get("/import/refused/<job>")
@routes.doc(operationId="refused_rows")
@routes.arguments(Paging, location="query")
@routes.answers(Table)
def refused_rows(paging: dict[str, Any], job: str) -> Response:
    """The rows that a finished import refused, as they were written, each with its problem."""
    found = current_jobs().get(job)
    report = getattr(found.error, "report", found.answer)
    if not isinstance(report, ImportReport) or report.refused_rows is None:
        raise NotFoundError(f"job {job} has refused no rows")
    return respond_with_table(report.refused_rows, "refused", **paging)
