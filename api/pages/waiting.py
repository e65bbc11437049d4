"""Work that may be slow runs beside the request, and the page shows its progress until there is an answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import request

from api.context import current_book, current_jobs
from api.errors import Problem
from api.jobs import PAGE_WAIT, Job, JobStatus
from cbr import NotFoundError


@dataclass(frozen=True)
class Eventual:
    """An answer, or the problem that prevented it, or else how far the work has come."""

    answer: Any = None
    problem: Problem | None = None
    progress: JobStatus | None = None

    @classmethod
    def of(cls, job: Job) -> "Eventual":
        if (status := job.status()).state == "running":
            return cls(progress=status)
        return cls(job.answer, status.error)


def ask(question: Callable[..., Any], /, **options: Any) -> Eventual:
    """Ask a question that is quick once its index, model or analysis is stored, and may take minutes until then."""
    book = current_book()
    if book.is_empty():
        return Eventual(problem=Problem("not_found", "this castbook holds no records yet", {}))
    return Eventual.of(current_jobs().ask(question, options, book.records_version))


def start_job(operation: str, work: Callable[[], Any]) -> str:
    """Start what a user has ordered, such as an import. The answer is the `job` for its page's address."""
    job = current_jobs().start(operation, work)
    job.finished.wait(PAGE_WAIT)
    return job.id


def named_job(*operations: str) -> Eventual | None:
    """The job in this page's address, if it has one."""
    if not (name := request.args.get("job")):
        return None
    if (job := current_jobs().get(name)).operation not in operations:
        raise NotFoundError(f"job {name} does not belong to this page")
    return Eventual.of(job)


def running_job(operation: str) -> Eventual | None:
    """A job that is under way, for those who come back to its page without its address."""
    return next((Eventual.of(job) for job in current_jobs().running() if job.operation == operation), None)
