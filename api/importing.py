"""Importing tables. On the pages: upload, read the dry run's report, correct it and confirm."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, current_app, request
from flask.typing import ResponseReturnValue as Page
from marshmallow import fields, validate
from werkzeug.datastructures import FileStorage

from api.context import current_book, current_jobs
from api.jobs import JobStatus
from api.pages import forms
from api.pages.addresses import go_to
from api.pages.drafts import Draft, Drafts
from api.pages.forms import render
from api.pages.waiting import Eventual, named_job, start_job
from api.routing import Paging, Routes, respond_with_table
from cbr import NotFoundError
from cbr.importing.results import TABLES, ImportOptions, ImportReport, Upload
from cbr.sample.results import LoadedSample
from cbr.schemas import TablePage, argument_schema

routes = Routes("importing", __doc__)
start_import = routes.results("/import", "import_table", ImportReport)


def _pairs(description: str) -> fields.Field:
    return fields.List(fields.String(validate=validate.Regexp(r"^.+=.+$")), metadata={"description": description})


class ImportArguments(argument_schema(ImportOptions, ["filename", "columns", "units"], from_text=True)):  # type: ignore[misc]
    table = fields.String(required=True, validate=validate.OneOf(TABLES))
    column = _pairs("NAME=ROLE overrides the role of a column; repeat for more.")
    unit = _pairs("NAME=UNIT gives the unit of a column; repeat for more.")


@routes.upload("/import", ImportArguments, JobStatus, 202, several=True)
def import_table(file: list[FileStorage], **options: Any) -> Response:
    """Import one or more uploaded files as a job, whose answer is the report."""
    for name in ("column", "unit"):
        options[f"{name}s"] = dict(pair.rsplit("=", 1) for pair in options.pop(name, ()))
    uploads = [Upload(each.filename or "the file", each.read()) for each in file]
    return start_import(partial(current_book().import_table, source=uploads, **options))


@routes.get("/import/refused/<job>")
@routes.doc(operationId="refused_rows")
@routes.arguments(Paging, location="query")
@routes.answers(TablePage)
def refused_rows(paging: dict[str, Any], job: str) -> Response:
    """The rows that a finished import refused, as they were written, each with its problem."""
    found = current_jobs().get(job)
    report = getattr(found.error, "report", found.answer)
    if not isinstance(report, ImportReport) or report.refused_rows is None:
        raise NotFoundError(f"job {job} has refused no rows")
    return respond_with_table(report.refused_rows, "refused", **paging)


views = Blueprint("imports", __name__)
_TEXTS = ("sheet", "encoding", "decimal", "date_order", "prefer", "repeats")
_SWITCHES = ("skip_bad_rows", "create_parts", "complete", "blanks_are_zero", "overwrite")


@views.get("/import")
def start() -> Page:
    is_empty = current_book().is_empty()
    return render("imports/start.html", is_empty=is_empty, holds_sample=not is_empty and current_book().holds_sample())


@views.post("/import")
def upload() -> Page:
    uploads = [Upload(file.filename or "the file", file.read()) for file in request.files.getlist("file")]
    draft = Draft(forms.text("table"), uploads)
    _drafts().add(draft)
    return _try_out(draft, {})


@views.get("/import/<draft>")
def preview(draft: str) -> Page:
    forms.require_writer()
    found = _drafts().get(draft)
    return render("imports/preview.html", draft=found, trial=Eventual.of(current_jobs().get(found.job)))


@views.post("/import/<draft>")
def decide(draft: str) -> Page:
    found = _drafts().get(draft)
    options = _options(found)
    # What is imported is always what was last shown, so any change is tried out first.
    if "confirm" not in request.form or options != found.options or request.form["job"] != found.job:
        return _try_out(found, options)
    job = start_job("import_table", partial(current_book().import_table, found.table, found.uploads, **options))
    _drafts().drop(draft)
    return go_to("imports.result", job=job)


@views.get("/import/result")
def result() -> Page:
    if not (job := named_job("import_table", "load_sample")):
        return go_to("imports.start")
    return render("imports/result.html", job=job, is_sample=isinstance(job.answer, LoadedSample))


def _drafts() -> Drafts:
    return current_app.extensions["drafts"]


def _try_out(draft: Draft, options: dict[str, Any]) -> Page:
    work = partial(current_book().import_table, draft.table, draft.uploads, dry_run=True, **options)
    draft.job, draft.options = start_job("import_table", work), options
    return go_to("imports.preview", draft=draft.id)


def _options(draft: Draft) -> dict[str, Any]:
    """What the form says. Only roles that the user has changed are passed on, since the castbook remembers those."""
    options: dict[str, Any] = {name: forms.text(name) for name in _TEXTS}
    options |= {name: name in request.form for name in _SWITCHES}
    report = current_jobs().get(draft.job).answer
    if report and request.form["job"] == draft.job and options["sheet"] == draft.options.get("sheet"):
        options["columns"], options["units"] = dict(draft.options.get("columns", {})), {}
        for place, column in enumerate(report.columns):
            if (role := forms.text(f"role-{place}")) and role != column.role:
                options["columns"][column.column] = role
            if unit := forms.text(f"unit-{place}"):
                options["units"][column.column] = unit
    return {name: value for name, value in options.items() if value}
