"""Castbook: a manufacturer's memory of the parts it has made. This package is the only public import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory.errors import (
    CastbookError,
    ConflictError,
    InputError,
    LimitError,
    MissingExtraError,
    NotFoundError,
    StoreError,
)
from memory.progress import Stage, listening

if TYPE_CHECKING:
    from cbr.castbook import Castbook
    from cbr.intake.cad.model import read_cad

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
    "StoreError",
    "listening",
    "read_cad",
]

_HEAVY = {"Castbook": "cbr.castbook", "read_cad": "cbr.intake.cad.model"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `castbook --help` loads no numerical library.
    if name not in _HEAVY:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    return getattr(import_module(_HEAVY[name]), name)
