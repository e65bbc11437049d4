"""What every group of operations has to work with."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory.shelf import Shelf
from memory.store.database import Store

if TYPE_CHECKING:
    from memory.cataloguer import Cataloguer


class Front:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._store = Store(path)
        self._shelf = Shelf(self._store)

    @property
    def path(self) -> Path:
        return self._store.path

    @cached_property
    def _cataloguer(self) -> "Cataloguer":
        from memory.cataloguer import Cataloguer

        return Cataloguer(self._store)

    def _refit(self) -> None:
        """Called by `rebuild`. A group of operations that holds a fitted model fits it afresh here."""
