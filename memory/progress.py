"""Long work announces its stages here; a terminal or a job listens, and the work need not know which."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(eq=False)
class Stage:
    label: str
    total: int | None = None
    done: int = 0
    finished: bool = False


Listener = Callable[[Stage], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell `listener` whenever a stage of the work inside this block starts, advances or ends."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Announce a stage. Call the value with the number of steps just done."""
    current, tell = Stage(label, total), _listener.get()

    def advance(steps: int) -> None:
        current.done += steps
        tell(current)

    tell(current)
    try:
        yield advance
    finally:
        current.finished = True
        tell(current)
