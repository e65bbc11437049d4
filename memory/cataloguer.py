"""Keeps the catalogue in step with the records, whichever process writes them."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from memory.background import Renewal
from memory.catalogue import Catalogue, Snapshot
from memory.errors import StoreError
from memory.progress import stage
from memory.segment import Segment
from memory.store.aliases import read_vocabulary
from memory.store.changes import changes_since, note_change
from memory.store.database import PATIENCE, Connection, Store, latest_change
from memory.store.derived import derived_versions, load_derived, save_derived
from memory.store.designs import read_designs
from memory.store.settings import read_setting, write_setting
from memory.tree.clusters import PASSES, RADII, check_shape
from memory.tree.growth import grow_tree

NAME = "catalogue"
MANY_RECENT = 1_000
"""Past this many changed parts, or a tenth of a small catalogue, a new snapshot is due."""
TOO_MANY_RECENT = 20_000
"""Up to this many, a large catalogue goes on answering while its new snapshot is made in the background."""


class Cataloguer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: tuple[int, Catalogue] | None = None
        self._snapshot_change = -1
        self._turn = threading.Lock()
        self._renewal = Renewal(self.rebuild)

    def current(self) -> Catalogue:
        """The catalogue with every committed write in it. It is loaded, or built, if need be."""
        held = self._held
        if held and held[0] == self._store.version("parts", NAME):
            return held[1]
        with self._turn:
            with self._store.reading() as db:
                stamp = latest_change(db, "parts", NAME)
                catalogue = self._caught_up(db)
                snapshot = None if catalogue is not None else _take_snapshot(db, *_shape(db))
            if catalogue is None:
                assert snapshot
                catalogue = Catalogue(snapshot)
                # A question must neither wait for a writer nor fail on a file that cannot be written.
                with suppress(StoreError):
                    self._snapshot_change = self._save(snapshot, patience=0.25)
            self._held = stamp, catalogue
            return catalogue

    def rebuild(self, radii: Sequence[float] | None = None, passes: int | None = None) -> Snapshot:
        """Make and store a new snapshot while the old one goes on answering. A given shape is remembered."""
        with self._store.reading() as db:
            stored_radii, stored_passes = _shape(db)
            shape = check_shape(stored_radii if radii is None else radii, stored_passes if passes is None else passes)
            snapshot = _take_snapshot(db, *shape)
        change = self._save(snapshot, shape=None if radii is None and passes is None else shape)
        with self._turn:
            self._held, self._snapshot_change = (-1, Catalogue(snapshot)), change
        return snapshot

    def _caught_up(self, db: Connection) -> Catalogue | None:
        """The catalogue as `db` sees the records, or None if that takes a new snapshot."""
        catalogue, snapshot_change = self._held and self._held[1], latest_change(db, NAME)
        if catalogue is None or snapshot_change != self._snapshot_change:
            catalogue, self._snapshot_change = stored_catalogue(db), snapshot_change
        since = None if catalogue is None else changes_since(db, catalogue.version, "parts")
        if catalogue is None or not since:
            return None if since is None else catalogue
        changed, size = catalogue.changed.union(since), len(catalogue.snapshot.segment)
        if len(changed) > min(MANY_RECENT, 10 + size // 10):
            if size < TOO_MANY_RECENT or len(changed) > TOO_MANY_RECENT:
                return None
            self._renewal.soon()
        return catalogue.after(latest_change(db, "parts"), changed, read_designs(db, parts=changed))

    def _save(self, snapshot: Snapshot, patience: float = PATIENCE, shape: tuple | None = None) -> int:
        with stage("Storing the index"), self._store.writing(patience=patience) as db:
            save_derived(db, NAME, snapshot.version, snapshot.bundle(), topics=["parts"])
            if shape:
                write_setting(db, "tree", shape)
            note_change(db, NAME)
            return latest_change(db, NAME)


def _shape(db: Connection) -> tuple[Sequence[float], int]:
    return read_setting(db, "tree", (RADII, PASSES))


def stored_catalogue(db: Connection) -> Catalogue | None:
    """The stored snapshot alone, or None if it is missing, damaged or too far behind to catch up."""
    version = derived_versions(db).get(NAME)
    if version is None or changes_since(db, version, "parts") is None or not (stored := load_derived(db, NAME)):
        return None
    return Catalogue(Snapshot.from_bundle(version, stored.bundle, read_vocabulary(db)))


def _take_snapshot(db: Connection, radii: Sequence[float], passes: int) -> Snapshot:
    with stage("Indexing parts"):
        designs = read_designs(db)
        segment = Segment.build(designs)
    return Snapshot(latest_change(db, "parts"), segment, grow_tree(designs, radii, passes), read_vocabulary(db))
