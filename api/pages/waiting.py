"""Work that may be slow runs beside the request, and the page shows its progress until there is an answer."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import current_app, request

from api.context import current_book, current_jobs
from api.errors import Problem
from api.jobs import Job, JobStatus
from cbr import NotFoundError

PATIENCE = 0.3
"""Seconds that a page waits for work before it shows progress instead."""
SLOW = 5.0
KEPT = 120.0
"""Seconds for which an answer waits for its page to look again."""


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


class _Run:
    def __init__(self, name: str, work: Callable[..., Any], options: dict, version: Callable[[], int]) -> None:
        self.job, self.options, self.started = Job(name, ""), options, time.monotonic()
        self._versions, self._ended = {version()}, self.started

        def timed() -> Any:
            try:
                return work(**options)
            finally:
                self._ended = time.monotonic()
                # Slow work is excused the writes made meanwhile, or a busy castbook would never show its answer.
                if self._ended - self.started > SLOW:
                    self._versions.add(version())

        threading.Thread(target=self.job.run, args=(timed,), name=name, daemon=True).start()

    def answers(self, options: dict, version: int) -> bool:
        return self.options == options and version in self._versions and time.monotonic() - self._ended < KEPT


class Analyses:
    """Questions in progress. One of each kind runs at a time, however many pages ask, so they need no other limit."""

    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._lock = threading.Lock()

    def ask(self, work: Callable[..., Any], options: dict, version: Callable[[], int]) -> Eventual:
        name = f"{work.__module__}.{work.__name__}"
        while True:
            with self._lock:
                run = earlier = self._runs.get(name)
                if not run or (run.job.finished.is_set() and not run.answers(options, version())):
                    run = self._runs[name] = _Run(name, work, options, version)
            run.job.finished.wait(run.started + PATIENCE - time.monotonic())
            if (eventual := Eventual.of(run.job)).progress:
                return eventual
            if run is not earlier or run.answers(options, version()):
                with self._lock:
                    if self._runs.get(name) is run:
                        del self._runs[name]
                return eventual


def ask(question: Callable[..., Any], /, **options: Any) -> Eventual:
    """Ask a question that is quick once its index, model or analysis is stored, and may take minutes until then."""
    book = current_book()
    if book.is_empty():
        return Eventual(problem=Problem("not_found", "this castbook holds no records yet", {}))
    return current_app.extensions["analyses"].ask(question, options, book.records_version)


def start_job(operation: str, work: Callable[[], Any]) -> str:
    """Start what a user has ordered, such as an import. The answer is the `job` for its page's address."""
    job = current_jobs().start(operation, work, "")
    job.finished.wait(PATIENCE)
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
