"""Looking after the file and what is derived from it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cbr import __version__
from cbr.front.base import Front
from memory.errors import NotFoundError
from memory.progress import stage
from memory.store.database import FORMAT_VERSION
from memory.store.derived import KEPT, derived_lags, derived_versions, drop_derived
from memory.store.designs import count_parts
from memory.store.integrity import count_records, holds_records, record_problems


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
    """Derived data that is behind is caught up, or made afresh, when a question needs it."""

    status: str
    version: str
    format: int
    records_version: int
    derived: tuple[Freshness, ...]


@dataclass(frozen=True)
class Checked:
    """`problems` are with the records, and call for a backup; `rebuild` mends the `derived_problems`."""

    ok: bool
    problems: tuple[str, ...]
    derived_problems: tuple[str, ...]
    records: dict[str, int]


@dataclass(frozen=True)
class Backup:
    path: str
    size: int


class Upkeep(Front):
    def create(self) -> None:
        """Make an empty castbook if the file does not exist yet, and otherwise check that it is one."""
        with (
            self._store.reading()
            if self._store.exists and self.path.stat().st_size
            else self._store.writing(create=True)
        ):
            pass

    def is_empty(self) -> bool:
        """Whether the castbook holds no record, or does not exist yet."""
        try:
            with self._store.reading() as db:
                return not holds_records(db)
        except NotFoundError:
            return True

    def records_version(self) -> int:
        """A number that grows with every committed write, from any process."""
        return self._store.version()

    def rebuild(self, radii: Sequence[float] | None = None, passes: int | None = None) -> Rebuilt:
        """Make the index, the tree and the risk model afresh; other analyses are redone when next asked for.

        The tree has a level for each of the shrinking `radii`, and each cluster's parts are presented up to `passes`
        times. Both are remembered. Questions are answered meanwhile.
        """
        from memory.cataloguer import NAME

        snapshot = self._cataloguer.rebuild(radii, passes)
        with self._store.writing() as db:
            for name in derived_versions(db):
                if name != NAME and not name.startswith(KEPT):
                    drop_derived(db, name)
        self._shelf.forget()
        self._refit()
        starts = snapshot.tree.level_starts.tolist()
        levels = [Level(radius, starts[n + 1] - starts[n]) for n, radius in enumerate(snapshot.tree.radii.tolist())]
        return Rebuilt(len(snapshot.segment), len(snapshot.segment.feature_names), tuple(levels[1:]))

    def health(self) -> Health:
        """The version of Castbook and of the records, and how fresh the derived data is."""
        with self._store.reading() as db:
            derived = tuple(Freshness(*lag) for lag in derived_lags(db))
        return Health("ok", __version__, FORMAT_VERSION, self._store.version(), derived)

    def check(self) -> Checked:
        """Verify the file, the records, and the derived data against the records. It changes nothing."""
        from memory.audit import derived_problems

        with stage("Checking"), self._store.reading() as db:
            if problems := record_problems(db):
                return Checked(False, tuple(problems), (), {})
            derived = derived_problems(db)
            return Checked(not derived, (), tuple(derived), {"parts": count_parts(db)} | count_records(db))

    def backup(self, path: str | os.PathLike[str]) -> Backup:
        """Copy one consistent state of the castbook to a new file, while others go on using it."""
        with stage("Copying"):
            self._store.backup(Path(path))
        return Backup(str(path), Path(path).stat().st_size)
