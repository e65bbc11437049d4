"""The processes that read models, so that one which hangs, fills the memory or crashes takes nothing else with it.

They are new interpreters rather than forks, which a threaded server cannot make safely, and they are not started by
`multiprocessing`, which would run the user's script again. A request is a line of JSON and then the file; an answer is
a line of JSON.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from memory.errors import CastbookError, InputError, LimitError, MissingExtraError

SECONDS = 120.0
GIGABYTES = 4.0
MAX_WORKERS = min(os.cpu_count() or 1, 8)
_ERRORS = {error.code: error for error in (InputError, LimitError, MissingExtraError)}


class _Worker:
    def __init__(self) -> None:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cbr.cad.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the caller, which then stops this
        )
        self._requests, self._answers = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def ask(self, request: dict[str, Any], content: bytes) -> dict[str, Any]:
        """The worker says when it has loaded its libraries, and from then holds itself to the limits."""
        with suppress(BrokenPipeError):
            head = request | {"bytes": len(content), "seconds": SECONDS, "gigabytes": GIGABYTES}
            self._requests.write(json.dumps(head).encode() + b"\n")
            self._requests.write(content)
            self._requests.flush()
        if not (ready := self._answers.readline()):
            raise MissingExtraError("the CAD reader did not start; reinstall it: pip install 'castbook[cad]'")
        if "error" in (start := json.loads(ready)):
            return start
        if answer := self._answers.readline():
            return json.loads(answer)
        if time.time() >= start["deadline"]:
            raise LimitError(f"took over the limit of {SECONDS:g} seconds to read; simplify the model")
        raise InputError(f"crashed the CAD reader: it is damaged, or needs over the limit of {GIGABYTES:g} GB")

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class Workers:
    """Up to one worker for each core. One stays warm between calls."""

    _idle: list[_Worker]
    _lock: threading.Lock

    def __init__(self) -> None:
        self._forget()
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def ask(self, request: dict[str, Any], content: bytes) -> dict[str, Any]:
        with self.engaged(), self._places:
            worker = self._take()
            try:
                answer = worker.ask(request, content)
            except BaseException:
                worker.stop()
                raise
            if answer.get("spent"):
                worker.stop()
            else:
                self._keep(worker)
        if "error" in answer:
            raise _ERRORS.get(answer["error"], CastbookError)(answer["message"])
        return answer

    @contextmanager
    def engaged(self) -> Iterator[None]:
        """Keep every worker warm until the last such block ends."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
            if not self._users:
                self.stop(keep=1)

    def stop(self, keep: int = 0) -> None:
        """Stop the idle workers, but for `keep`."""
        with self._lock:
            spare, self._idle = self._idle[keep:], self._idle[:keep]
        for worker in spare:
            worker.stop()

    def _take(self) -> _Worker:
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop(0)).process.poll() is None:
                    return worker
                worker.stop()
        return _Worker()

    def _keep(self, worker: _Worker) -> None:
        with self._lock:
            self._idle.insert(0, worker)

    def _forget(self) -> None:
        self._idle = []
        self._users = 0
        self._lock = threading.Lock()
        self._places = threading.Semaphore(MAX_WORKERS)


WORKERS = Workers()
