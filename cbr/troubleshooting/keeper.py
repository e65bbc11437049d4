"""Keeps the history up to date with every write, and the risk model close behind it."""

import threading
from typing import NamedTuple

from cbr.troubleshooting.habits import Habits
from cbr.troubleshooting.history import TOPICS, History
from cbr.troubleshooting.risk.fit import fit_model
from cbr.troubleshooting.risk.model import Assessor, RiskModel, alias_stamp
from memory.background import Renewal
from memory.progress import stage
from memory.shelf import Shelf
from memory.store.aliases import read_vocabulary
from memory.store.changes import changes_since
from memory.store.database import Connection, Store, latest_change
from memory.store.derived import derived_versions, load_derived

SNAPSHOT, MODEL = "history", "risk model"

_MANY_PARTS, _TOO_MANY_PARTS = 200, 5_000
"""Parts written since the snapshot: it is renewed in the background, or at once."""
_FEW_CASES, _SMALL_SHARE = 40, 0.25
"""A model that is behind by more than both no longer stands for the history, and is refitted before it answers."""


class Known(NamedTuple):
    """The records at `version`. In a snapshot no part has been reread; the `habits` are always the snapshot's."""

    version: int
    history: History
    habits: Habits
    parts_reread: int = 0


class Keeper:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self._snapshot: Known | None = None
        self._present: Known | None = None
        self._model: tuple[int, RiskModel] | None = None
        self._assessor: Assessor | None = None
        self._reading, self._fitting = threading.Lock(), threading.Lock()
        self._renewal = Renewal(self.renew)

    def present(self) -> Known:
        """With every committed write."""
        present = self._present
        if not present or present.version != self._store.version(*TOPICS):
            with self._reading:
                present = self._present = self._catch_up()
            if present.parts_reread > _MANY_PARTS:
                self._renewal.soon()
        return present

    def assessor(self) -> Assessor:
        """The present history with the newest model."""
        history, assessor = self.present().history, self._assessor
        if not assessor or assessor.history is not history or assessor.behind:
            model = self._newest_model()
            if model and not (assessor and assessor.history is history and assessor.model is model):
                assessor = Assessor(history, model)
            if not model or not assessor or not _may_answer(assessor):
                assessor = Assessor(history, self.renew())
            if assessor.behind:
                self._renewal.soon()
            self._assessor = assessor
        return assessor

    @property
    def is_behind(self) -> bool:
        """Whether the last answer found the model or the snapshot due to be renewed."""
        present, assessor = self._present, self._assessor
        return bool((assessor and assessor.behind) or (present and present.parts_reread > _MANY_PARTS))

    def snapshot(self) -> Known:
        """The present history in one piece, as fitting needs it."""
        with self._store.reading() as db:
            version, snapshot = latest_change(db, *TOPICS), self._snapshot
            if snapshot and snapshot.version == version:
                return snapshot
            stored = self._stored(db) if derived_versions(db).get(SNAPSHOT) == version else None
            snapshot = stored or _read(db, version)
        self._adopt(snapshot, save=not stored)
        return snapshot

    def renew(self, *, afresh: bool = False) -> RiskModel:
        """Take a new snapshot, and fit a model to it unless the newest one knows it already."""
        with self._fitting:
            if afresh:
                with self._store.reading() as db:
                    read = _read(db, latest_change(db, *TOPICS))
                self._adopt(read, save=True)
            version, history, *_ = self.snapshot()
            model = None if afresh else self._newest_model()
            if not model or model.behind(history) or model.aliases != alias_stamp(history):
                model = fit_model(history)
                self._model = version, model
                self._shelf.offer(MODEL, version, model.bundle(), topics=TOPICS)
            self._present = self._assessor = None
            return model

    def _catch_up(self) -> Known:
        with self._store.reading() as db:
            version = latest_change(db, *TOPICS)
            if (present := self._present) and present.version == version:
                return present
            snapshot = self._snapshot
            if not snapshot or derived_versions(db).get(SNAPSHOT, 0) > snapshot.version:
                snapshot = self._snapshot = self._stored(db) or snapshot
            if snapshot and snapshot.version == version:
                return snapshot
            changed = changes_since(db, snapshot.version, *TOPICS) if snapshot and snapshot.version < version else None
            if snapshot and changed is not None and len(parts := set(changed)) <= _TOO_MANY_PARTS:
                return Known(version, snapshot.history.rereading(db, parts), snapshot.habits, len(parts))
            snapshot = _read(db, version)
        self._adopt(snapshot, save=True)
        return snapshot

    def _stored(self, db: Connection) -> Known | None:
        if not (stored := load_derived(db, SNAPSHOT)):
            return None
        return Known(stored.version, History.load(stored.bundle, read_vocabulary(db)), Habits.load(stored.bundle))

    def _adopt(self, snapshot: Known, *, save: bool) -> None:
        self._snapshot = snapshot
        if save:
            self._shelf.offer(
                SNAPSHOT, snapshot.version, snapshot.history.bundle() | snapshot.habits.bundle(), topics=TOPICS
            )

    def _newest_model(self) -> RiskModel | None:
        """Another process may have fitted it."""
        held = self._model
        with self._store.reading() as db:
            if (not held or derived_versions(db).get(MODEL, 0) > held[0]) and (stored := load_derived(db, MODEL)):
                held = self._model = stored.version, RiskModel.load(stored.bundle)
        return held[1] if held else None


def _read(db: Connection, version: int) -> Known:
    with stage("Reading the history"):
        history = History.read(db)
        return Known(version, history, Habits.learn(history))


def _may_answer(assessor: Assessor) -> bool:
    model, few = assessor.model, max(_FEW_CASES, _SMALL_SHARE * len(assessor.model.stamps))
    return model.aliases == alias_stamp(assessor.history) and assessor.behind <= few
