"""Refitting in a process of its own, for programs that end as soon as they have their answer."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from memory.errors import CastbookError
from memory.store.database import Store
from memory.store.derived import load_derived, save_derived

_CLAIM = "refit claim"
INTERVAL = 120.0
"""Seconds between two such refits: longer than one takes, so that a run of commands starts just one."""


def refit_apart(store: Store) -> bool:
    """Start one unless another was started lately or the file cannot be written just now, and say which."""
    with suppress(CastbookError, OSError):
        with store.writing(patience=0.05) as db:
            claim = load_derived(db, _CLAIM)
            if claim and 0 <= time.time() - claim.bundle["time"] < INTERVAL:
                return False
            save_derived(db, _CLAIM, 0, {"time": time.time()}, topics=())
        # -P keeps the user's folder off the import path; ours may be a checkout that is not installed.
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(store.path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=store.path.anchor,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            start_new_session=True,
        )
        return True
    return False


if __name__ == "__main__":
    from cbr import Castbook

    with Castbook(sys.argv[1]) as book:
        book.refit()
