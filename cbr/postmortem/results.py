"""Answers about a defect: its causes, cures and cases."""

from dataclasses import dataclass

from cbr.unknown import Unknown
from memory.records import Outcome


@dataclass(frozen=True)
class Case:
    """An episode, cited as evidence. Handbook advice has no part; `similarity` is None where it was not measured."""

    episode: str
    part: str | None
    revision: str | None
    date: str | None
    defect: str
    cause: str | None
    cure: str | None
    outcome: Outcome | None
    similarity: float | None


@dataclass(frozen=True)
class Cure:
    """The counts are of every time it was tried on `defects`; `episodes` cites a few. `cause` is its usual one."""

    cure: str
    cause: str | None
    defects: tuple[str, ...]
    worked: int
    failed: int
    unverified: int
    failed_on_similar: bool
    episodes: tuple[Case, ...]

    @property
    def advisable(self) -> bool:
        """False if it failed more often than it worked, in the shop or on the most similar parts."""
        return self.worked >= self.failed and not self.failed_on_similar

    @property
    def record(self) -> str:
        """The counts in words."""
        counts = {"worked": self.worked, "failed": self.failed, "unverified": self.unverified}
        return ", ".join(f"{outcome} {count:,}" for outcome, count in counts.items() if count)


@dataclass(frozen=True)
class Cause:
    """`share` is its part of the evidence, by similarity. Its `cures` are counted over its own `count` episodes."""

    cause: str
    share: float
    count: int
    cures: tuple[Cure, ...]
    episodes: tuple[Case, ...]


@dataclass(frozen=True)
class Postmortem:
    """Causes and cures, best first; the cures that `failed` on similar parts; and the most similar of `total` cases."""

    defects: tuple[str, ...]
    causes: tuple[Cause, ...]
    cures: tuple[Cure, ...]
    failed: tuple[Cure, ...]
    cases: tuple[Case, ...]
    total: int
    unknown: tuple[Unknown, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Defect:
    """A defect with its counts. `atlas_class` is its class in the International Atlas of Casting Defects, if known."""

    defect: str
    parts: int
    episodes: int
    cures: int
    atlas_class: str | None
    atlas_name: str | None


@dataclass(frozen=True)
class DefectList:
    """`cases` counts all cast parts."""

    cases: int
    defects: tuple[Defect, ...]
