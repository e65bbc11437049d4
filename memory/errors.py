"""The errors a user can cause and correct. Every interface shows them as one message, never as a traceback."""

from collections.abc import Mapping, Sequence
from typing import Self


class CastbookError(Exception):
    """`fields` maps the argument, column or cell at fault to what is wrong with it."""

    code = "error"

    def __init__(self, message: str, fields: Mapping[str, Sequence[str]] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fields = {name: list(problems) for name, problems in (fields or {}).items()}


class InputError(CastbookError, ValueError):
    """An argument or a file cannot be used as it is."""

    code = "invalid_input"

    @classmethod
    def at(cls, field: str, problem: str) -> Self:
        return cls(f"{field}: {problem}", {field: [problem]})


class LimitError(InputError):
    """Input is past one of the stated limits."""

    code = "over_limit"


class NotFoundError(CastbookError, LookupError):
    """No such castbook or record."""

    code = "not_found"


class ConflictError(CastbookError):
    """The operation would lose records, and needs consent."""

    code = "conflict"


class StaleError(ConflictError):
    """The record has changed since the caller read it."""

    code = "precondition_failed"


class MissingExtraError(CastbookError):
    """An optional package is needed; the message says how to install it."""

    code = "missing_extra"


class StoreError(CastbookError):
    """The file is no castbook, is damaged, or cannot be written."""

    code = "store_unavailable"


class BusyError(StoreError):
    """Another writer did not finish in time."""


class ReadOnlyError(StoreError):
    """The file can be read, but not written."""
