"""Refreshing derived data in the background: on a thread or, when the program is about to end, in a new process."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory.errors import CastbookError
from memory.store.database import QUESTION_TIMEOUT, Store
from memory.store.derived import read_derived, write_derived

if TYPE_CHECKING:
    from memory.derived.cache import Derived

DELAY = 3.0
"""Seconds before a refresh starts, so that a burst of writes shares one and a short script starts none."""
PROCESS_INTERVAL = 120.0
"""The least number of seconds between two refreshing processes, so that a series of commands starts only one."""
_LAST_PROCESS = "last background refresh"


class Refresher:
    """Refreshes the scheduled pieces one after another, and for at most a fifth of the time."""

    def __init__(self, store: Store, refresh: Callable[..., object]) -> None:
        self._store, self._refresh = store, refresh
        self._due: dict[Derived, dict[str, Any]] = {}
        self._lock = threading.Lock()
        self._running = False

    def schedule(self, piece: "Derived", options: dict[str, Any]) -> None:
        with self._lock:
            self._due[piece] = options
            if not self._running:
                self._running = True
                # A daemon may be stopped at any point, which is safe because it writes in one transaction.
                threading.Thread(target=self._run, args=(DELAY,), daemon=True).start()

    def detach(self) -> bool:
        """Leave the scheduled pieces to a new process, unless one was started lately. True if one starts."""
        due = [(piece.build.__module__, piece.name, options) for piece, options in self._due.copy().items()]
        with suppress(CastbookError, OSError):
            if due and self._claim():
                # -P keeps the user's folder off the import path; ours may be a checkout that is not installed.
                paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
                subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(self._store.path), json.dumps(due)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=self._store.path.anchor,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                    start_new_session=True,
                )
                return True
        return False

    def _run(self, delay: float) -> None:
        while True:
            time.sleep(delay)
            with self._lock:
                if not self._due:
                    self._running = False
                    return
                options = self._due.pop(piece := next(iter(self._due)))
            started = time.monotonic()
            with suppress(Exception):  # the old value stays, and a question that must build will report the error
                self._refresh(piece, **options)
            delay = max(DELAY, 4 * (time.monotonic() - started))

    def _claim(self) -> bool:
        with self._store.writing(timeout=QUESTION_TIMEOUT) as db:
            if (last := read_derived(db, _LAST_PROCESS)) and 0 <= time.time() - float(last[0]) < PROCESS_INTERVAL:
                return False
            write_derived(db, _LAST_PROCESS, (), 0, b"", b"%f" % time.time(), [])
        return True


if __name__ == "__main__":
    from memory.derived import cache

    shared = cache.Cache(Store(sys.argv[1]))
    for module, name, given in json.loads(sys.argv[2]):
        declared = (each for each in vars(import_module(module)).values() if isinstance(each, cache.Derived))
        shared.refresh(next(each for each in declared if each.name == name), **given)
