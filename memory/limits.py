"""Limits on records and questions, set above what users really bring, and the checks that all interfaces share."""

import math
import re
from collections.abc import Collection, Sized
from numbers import Integral, Real

from memory.errors import InputError, LimitError

FEATURES_PER_PART = 2_000
MEASURES = 256
NAME_LENGTH = 500
TEXT_LENGTH = 32_000
MAGNITUDE = 1e30
MATCHES = 1_000
BATCH = 10_000
LISTED_RECORDS = 2_000_000
PAGE_SIZE = 10_000
ATTACHMENT_BYTES = 25 * 2**20
MODEL_BYTES = 200 * 2**20

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def check_count(field: str, items: Sized, most: int) -> None:
    if len(items) > most:
        raise LimitError.at(field, f"{len(items):,} is over the limit of {most:,}")


def check_whole(field: str, value: int, least: int, most: int = 2**53) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or value < least:
        raise InputError.at(field, f"must be a whole number of at least {least}, not {value!r}")
    if value > most:
        raise LimitError.at(field, f"{value:,} is over the limit of {most:,}")
    return int(value)


def check_page(offset: int, limit: int) -> tuple[int, int]:
    return check_whole("offset", offset, 0), check_whole("limit", limit, 1, PAGE_SIZE)


def check_number(field: str, value: float) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, (float, Real))
        or value != value
        or value in (math.inf, -math.inf)
    ):
        raise InputError.at(field, f"must be a finite number, not {value!r}")
    if abs(value) > MAGNITUDE:
        raise LimitError.at(field, f"is over the limit of {MAGNITUDE:g}")
    return float(value)


def check_choice(field: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError.at(field, f"must be one of {', '.join(choices)}, not {value!r}")


def check_name(field: str, text: str) -> str:
    """An id, feature or other one-line name, without its padding."""
    if not isinstance(text, str) or not (name := text.strip()):
        raise InputError.at(field, f"must be text that is not empty, not {text!r}")
    if len(name) > NAME_LENGTH:
        raise LimitError.at(field, f"{name[:30]!r}… is over the limit of {NAME_LENGTH} characters")
    if _UNPRINTABLE.search(name):
        raise InputError.at(field, f"{name!r} holds a control character")
    return name


def check_text(field: str, text: str | None) -> str | None:
    """Free text without its padding, or None where it is blank."""
    if text is None:
        return None
    if not isinstance(text, str):
        raise InputError.at(field, f"must be text, not {text!r}")
    if len(text) > TEXT_LENGTH:
        raise LimitError.at(field, f"is over the limit of {TEXT_LENGTH:,} characters")
    return text.strip() or None
