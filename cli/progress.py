"""Progress on standard error: bars in a terminal, plain lines elsewhere, and nothing for work that is quick."""

import sys
import threading
import time
from typing import Any, Self

import click

from cbr import Stage

_BAR_AFTER, _LINE_AFTER = 0.3, 2.0


class ProgressDisplay:
    def __init__(self) -> None:
        self._started: dict[Stage, float] = {}
        self._tasks: dict[Stage, Any] = {}
        self._bars: Any = None
        self._said: set[str] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def show(self, stage: Stage) -> None:
        with self._lock:
            if not stage.finished:
                self._started.setdefault(stage, time.monotonic())
                return
            self._started.pop(stage, None)
            if stage in self._tasks:
                self._bars.remove_task(self._tasks.pop(stage))
                if not self._tasks:
                    self._bars.stop()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            with self._lock:
                for stage, started in self._started.items():
                    age = time.monotonic() - started
                    if sys.stderr.isatty() and age > _BAR_AFTER:
                        self._draw(stage)
                    elif age > _LINE_AFTER and stage.label not in self._said:
                        self._said.add(stage.label)
                        click.echo(f"{stage.label}…", err=True)

    def _draw(self, stage: Stage) -> None:
        from rich import progress
        from rich.console import Console

        if not self._tasks:
            columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
            self._bars = progress.Progress(
                *columns,
                progress.TaskProgressColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage.label, total=stage.total)
        self._bars.update(self._tasks[stage], completed=stage.done)
