"""Looking after the file and what is derived from it."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cbr import __version__
from cbr.base import Operations
from cbr.upkeep.results import Backup, Checked, Freshness, Health, Level, Rebuilt
from memory.derived.cache import Derived
from memory.progress import stage
from memory.store.changes import RECORD_TOPICS
from memory.store.database import FORMAT_VERSION
from memory.store.derived import derived_lags
from memory.store.designs import count_parts
from memory.store.episodes import has_episodes
from memory.store.history import changing
from memory.store.integrity import count_records, holds_records, record_problems


class UpkeepOperations(Operations):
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
        return not self._store.read_or(False, holds_records)

    def records_version(self) -> int:
        """A number that grows with every committed write, from any process."""
        return self._store.version(*RECORD_TOPICS)

    def rebuild(self, radii: Sequence[float] | None = None, passes: int | None = None) -> Rebuilt:
        """Make the index, the tree and the risk model again; other analyses are redone when next asked for.

        The tree has a level for each of the shrinking `radii`, and each cluster's parts are presented up to `passes`
        times. Both are remembered. Questions are answered meanwhile.
        """
        from cbr.predict.model import RISK_MODEL
        from memory.catalogue import CATALOGUE, save_tree_shape
        from memory.episodes.history import HISTORY

        with changing(self._store, "shape the tree") as db:
            save_tree_shape(db, radii, passes)
            others: list[Derived] = [HISTORY, RISK_MODEL] if has_episodes(db) else []
        self._cache.clear(keep=[CATALOGUE, *others])
        catalogue = self._cache.refresh(CATALOGUE, always=True)
        for piece in others:
            self._cache.refresh(piece, always=True)
        levels = map(Level, catalogue.tree.radii[1:].tolist(), np.diff(catalogue.tree.level_starts[1:]).tolist())
        return Rebuilt(len(catalogue), len(catalogue.index.spellings), tuple(levels))

    def health(self) -> Health:
        """The version of Castbook and of the records, and how fresh the derived data is."""
        with self._store.reading() as db:
            derived = tuple(Freshness(*lag) for lag in derived_lags(db))
        return Health("ok", __version__, FORMAT_VERSION, self.records_version(), derived)

    def check(self) -> Checked:
        """Verify the file, the records, and the derived data against the records. It changes nothing."""
        from memory.audit import derived_problems

        with stage("Checking"), self._store.reading() as db:
            if problems := record_problems(db):
                return Checked(False, tuple(problems), (), {})
            derived = derived_problems(db, self._cache)
            return Checked(not derived, (), tuple(derived), {"parts": count_parts(db)} | count_records(db))

    def backup(self, path: str | os.PathLike[str]) -> Backup:
        """Copy one consistent state of the castbook to a new file, while others go on using it."""
        with stage("Copying"):
            self._store.backup(Path(path))
        return Backup(str(path), Path(path).stat().st_size)
