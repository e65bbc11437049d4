"""Renewing derived data on a thread, while questions are answered from what is there."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from memory.errors import CastbookError

PAUSE = 3.0
"""Seconds before it starts, so that a burst of writes shares one renewal and a short script starts none."""


class Renewal:
    """Runs `work` soon, once however often it is asked meanwhile, and for at most a fifth of the time."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self._pending = threading.Lock()
        self._last_took = 0.0

    def soon(self) -> None:
        if self._pending.acquire(blocking=False):
            timer = threading.Timer(max(PAUSE, 4 * self._last_took), self._run)
            timer.daemon = True  # what it writes is one transaction, so it may be cut off
            timer.start()

    def wait(self) -> None:
        """Until the renewal that is pending, if any, has ended."""
        with self._pending:
            pass

    def _run(self) -> None:
        started = time.monotonic()
        try:
            with suppress(CastbookError):  # closed or removed meanwhile; a question will say so, or ask again
                self._work()
        finally:
            self._last_took = time.monotonic() - started
            self._pending.release()
