"""The one job runner: long work of the API and of the pages runs in the background, and is polled."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from werkzeug.exceptions import TooManyRequests

from api.errors import Problem, as_problem
from cbr import CastbookError, NotFoundError, Stage, acting_as, current_author, listening
from cbr.schemas import is_table

MAX_RUNNING = 4
MAX_KEPT = 32
MAX_CELLS = 50_000_000
"""Of the tables that finished jobs hold, beside the newest. One forecast of a large catalogue takes a gigabyte."""
PAGE_WAIT = 0.3
"""Seconds that a page waits for work before it shows progress instead."""
SLOW, ANSWER_KEPT = 5.0, 120.0  # seconds: of work that is not repeated after a write; for its page to look again

log = logging.getLogger("castbook")


@dataclass(frozen=True)
class JobStatus:
    """Poll until `state` is no longer `running`. Once it is `done`, `result` is the address of the answer."""

    job: str
    operation: str
    state: Literal["running", "done", "failed"]
    stage: str | None
    done: int | None
    total: int | None
    result: str | None
    error: Problem | None


class Job:
    def __init__(
        self,
        operation: str,
        work: Callable[..., Any],
        results: str = "",
        options: dict | None = None,
        version: Callable[[], int] = int,
    ) -> None:
        """Starts `work`. `versions` are those of the records at its start and its end."""
        self.id, self.operation, self._results = secrets.token_hex(12), operation, results
        self.options, self.versions = options or {}, [version()]
        self.answer: Any = None
        self.error: Exception | None = None
        self.finished, self.started, self.ended = threading.Event(), time.monotonic(), 0.0
        self._stages: list[Stage] = []
        self._author = current_author()
        # A daemon, so that it cannot hold up a stop: whatever it writes is one transaction.
        threading.Thread(target=self._run, args=(work, version), name=operation, daemon=True).start()

    def _run(self, work: Callable[..., Any], version: Callable[[], int]) -> None:
        try:
            with listening(self._follow), acting_as(*self._author):
                self.answer = work(**self.options)
            self.versions.append(version())
        except Exception as error:
            if not isinstance(error, CastbookError):
                log.exception("job %s failed", self.operation)
            self.error = error
        finally:
            self.ended = time.monotonic()
            self.finished.set()

    def status(self) -> JobStatus:
        if not self.finished.is_set():
            stage = (self._stages or [Stage("Starting")])[-1]
            return JobStatus(self.id, self.operation, "running", stage.label, stage.done, stage.total, None, None)
        if self.error:
            return JobStatus(self.id, self.operation, "failed", None, None, None, None, as_problem(self.error)[0])
        return JobStatus(self.id, self.operation, "done", None, None, None, self._results + self.id, None)

    def _follow(self, stage: Stage) -> None:
        stages = self._stages if stage in self._stages else [*self._stages, stage]
        self._stages = [each for each in stages if not each.finished]


class Jobs:
    """The running jobs, and the latest finished ones. They last as long as the server."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._questions: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, operation: str, work: Callable[[], Any], results: str = "") -> Job:
        """Work that a user has ordered, and can find by its id. Its answer is at `results` followed by that id."""
        with self._lock:
            ended = sorted(
                (each for each in self._jobs.values() if each.finished.is_set()), key=lambda each: each.ended
            )
            if len(self._jobs) - len(ended) >= MAX_RUNNING:
                raise TooManyRequests(f"{MAX_RUNNING} jobs are running, which is the limit; try again when one ends")
            cells = 0
            for age, old in enumerate(reversed(ended)):
                cells += old.answer.size if age and is_table(old.answer) else 0
                if age >= MAX_KEPT or (cells > MAX_CELLS and is_table(old.answer)):
                    del self._jobs[old.id]
            job = Job(operation, work, results)
            self._jobs[job.id] = job
        return job

    def ask(self, method: Callable[..., Any], options: dict[str, Any], version: Callable[[], int]) -> Job:
        """A page's question: the job that has answered it, or the one that it must still wait for.

        One job runs for each method, however many pages ask, so these need no other limit.
        """
        name = f"{method.__module__}.{method.__name__}"

        def answers(job: Job) -> bool:
            # Slow work is accepted despite the writes made meanwhile, or a busy castbook would never show its answer.
            accepted = job.versions if job.ended - job.started > SLOW else job.versions[:1]
            return job.options == options and version() in accepted and time.monotonic() - job.ended < ANSWER_KEPT

        while True:
            with self._lock:
                job = earlier = self._questions.get(name)
                if not job or (job.finished.is_set() and not answers(job)):
                    job = self._questions[name] = Job(name, method, options=options, version=version)
            if not job.finished.wait(job.started + PAGE_WAIT - time.monotonic()):
                return job
            if job is not earlier or answers(job):
                with self._lock:
                    if self._questions.get(name) is job:
                        del self._questions[name]
                return job

    def get(self, job: str) -> Job:
        if found := self._jobs.get(job):
            return found
        raise NotFoundError(f"there is no job {job!r}; the server keeps only the latest, until it stops")

    def running(self) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if not job.finished.is_set()]
