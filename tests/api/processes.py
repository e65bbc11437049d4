"""Castbook in processes of its own, which the tests start and end."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


@contextmanager
def python(*arguments, env=None, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def server(db, **env):
    """`castbook serve` on a free loopback port. The process has its `address` and the path of its `log`."""
    log = db.with_suffix(".log")
    with (
        log.open("w") as errors,
        python("-m", "cli", "--db", db, "serve", "--port", 0, env=env, stderr=errors) as process,
    ):
        while not (announced := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        process.address, process.log = announced[0], log
        yield process
