"""Answers about the file and its derived data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    radius: float
    clusters: int


@dataclass(frozen=True)
class Rebuilt:
    parts: int
    features: int
    levels: tuple[Level, ...]


@dataclass(frozen=True)
class Freshness:
    """`changes_behind` counts the changes since it was stored; a large import counts as one."""

    name: str
    changes_behind: int


@dataclass(frozen=True)
class Health:
    """Derived data that is behind is caught up, or made again, when a question needs it."""

    status: str
    version: str
    format: int
    records_version: int
    derived: tuple[Freshness, ...]


@dataclass(frozen=True)
class Checked:
    """`problems` are with the records, and call for a backup; `rebuild` repairs the `derived_problems`."""

    ok: bool
    problems: tuple[str, ...]
    derived_problems: tuple[str, ...]
    records: dict[str, int]


@dataclass(frozen=True)
class Backup:
    path: str
    size: int
