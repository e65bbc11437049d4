"""The service itself, its jobs and its file."""

from flask import Response

from api.context import current_jobs
from api.jobs import JobStatus
from api.operations import Operations, respond

routes = Operations("upkeep", __doc__)


@routes.get("/jobs/<job>")
@routes.answers(JobStatus)
def job_status(job: str) -> Response:
    """How far a job is."""
    return respond(current_jobs().get(job).status())
