"""Answers about the history."""

from dataclasses import dataclass

from memory.store.differences import FieldChange as FieldChange
from memory.store.history import Change as Change


@dataclass(frozen=True)
class ChangeList:
    total: int
    offset: int
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ChangeDetail:
    """A change, with what it did to the first records."""

    change: Change
    fields: tuple[FieldChange, ...]


@dataclass(frozen=True)
class RecordHistory:
    """The latest changes to one part or episode, newest first, out of `total`."""

    total: int
    changes: tuple[ChangeDetail, ...]


@dataclass(frozen=True)
class ErasedHistory:
    before: str
    changes: int
