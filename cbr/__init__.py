"""Castbook: a manufacturer's memory of the parts it has made. This package is the only public import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory.authors import acting_as, current_author
from memory.errors import (
    CastbookError,
    ConflictError,
    InputError,
    LimitError,
    MissingExtraError,
    NotFoundError,
    StaleError,
    StoreError,
)
from memory.progress import Stage, listening

if TYPE_CHECKING:
    from cbr.cad.model import read_cad
    from cbr.castbook import Castbook
    from cbr.exporting.files import write_table
    from memory.designs import physical

__version__ = "0.1.0"
__all__ = [
    "Castbook",
    "CastbookError",
    "ConflictError",
    "InputError",
    "LimitError",
    "MissingExtraError",
    "NotFoundError",
    "Stage",
    "StaleError",
    "StoreError",
    "acting_as",
    "current_author",
    "listening",
    "physical",
    "read_cad",
    "write_table",
]

_HEAVY = {
    "Castbook": "cbr.castbook",
    "physical": "memory.designs",
    "read_cad": "cbr.cad.model",
    "write_table": "cbr.exporting.files",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `castbook --help` loads no numerical library.
    if name not in _HEAVY:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    return getattr(import_module(_HEAVY[name]), name)
