"""The service itself, its jobs and its file."""

import tempfile
from pathlib import Path

from flask import Response, send_file

from api.context import current_jobs
from api.jobs import JobStatus
from api.routing import Routes, respond
from cbr import Castbook

SQLITE = "application/vnd.sqlite3"

routes = Routes("upkeep", __doc__)
routes.question("GET", "/health", Castbook.health)
routes.job("/rebuild", Castbook.rebuild, writes=True)
routes.job("/check", Castbook.check)


@routes.get("/jobs/<job>")
@routes.answers(JobStatus)
def job_status(job: str) -> Response:
    """How far a job is."""
    return respond(current_jobs().get(job).status())


def backup(book: Castbook) -> Response:
    """Download a consistent copy of the castbook."""
    folder = tempfile.TemporaryDirectory()
    copy = Path(book.backup(Path(folder.name) / "castbook.db").path)
    response = send_file(copy, SQLITE, as_attachment=True, conditional=False)
    response.direct_passthrough = False  # or the server would close the file itself, and skip the clean-up
    response.call_on_close(folder.cleanup)
    return response


routes.document("/backup", backup, SQLITE)
