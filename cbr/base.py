"""What the operations of every question have to work with."""

import os
from pathlib import Path

from memory.derived.cache import Cache
from memory.store.database import Store


class Operations:
    """A subclass checks arguments and delegates. It imports what is slow to load inside the method that needs it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._store = Store(path)
        self._cache = Cache(self._store)

    @property
    def path(self) -> Path:
        return self._store.path
