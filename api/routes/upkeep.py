"""The service itself, its jobs and its file."""

import tempfile
from pathlib import Path

from flask import Response, send_file

from api.context import current_book, current_jobs
from api.jobs import JobStatus
from api.operations import Operations, respond
from cbr import Castbook

SQLITE = "application/vnd.sqlite3"

routes = Operations("upkeep", __doc__)
routes.question("GET", "/health", Castbook.health)
routes.job("/rebuild", Castbook.rebuild, writes=True)
routes.job("/check", Castbook.check)


@routes.get("/jobs/<job>")
@routes.answers(JobStatus)
def job_status(job: str) -> Response:
    """How far a job is."""
    return respond(current_jobs().get(job).status())


@routes.get("/backup")
@routes.response(200, {"type": "string", "format": "binary"}, content_type=SQLITE)
def backup() -> Response:
    """Download a consistent copy of the castbook."""
    folder = tempfile.TemporaryDirectory()
    copy = Path(current_book().backup(Path(folder.name) / "castbook.db").path)
    response = send_file(copy, SQLITE, as_attachment=True, conditional=False)
    response.direct_passthrough = False  # or the server would close the file itself, and skip the clean-up
    response.call_on_close(folder.cleanup)
    return response
