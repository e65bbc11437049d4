"""Declaring derived data, and getting it: from memory, from the file, by catching up, or by building it.

There is one rule for lag, which is the number of parts that changed after a value was built. While the lag is within
the declared share of the value's size, a question gets the value, caught up if it can be. Beyond that it waits for a
build. A lagging value is built again in the background: at once if it cannot catch up, else past `CATCH_UP_LIMIT`.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from memory.derived.refresh import Refresher
from memory.derived.serialise import deserialise, serialise
from memory.errors import StoreError
from memory.progress import stage
from memory.source import source_digest
from memory.store.changes import changes_since
from memory.store.database import QUESTION_TIMEOUT, WRITE_TIMEOUT, Connection, Store, latest_change
from memory.store.derived import drop_derived, read_derived, read_stamp, write_derived

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")

CATCH_UP_LIMIT = 1_000
"""Changed parts. Every write is followed by a catch-up that reads them all, which here takes some tens of ms."""


@dataclass(frozen=True, eq=False)
class Derived(Generic[Value]):
    """One piece of derived data. Its values are shared between threads, and so must never be changed."""

    name: str
    topics: tuple[str, ...]
    """The kinds of records that it depends on."""
    build: Callable[..., Value]
    """Takes a `Source`, and any options as keywords."""
    max_lag: float = 0.0
    """As a share of `len(value)`."""
    catch_up: Callable[["Source", Value, frozenset[str]], Value] | None = None
    """From the built value and all parts changed since, to a value that is up to date."""
    count_lag: Callable[["Source", Value], float] | None = None
    """For a value that only some of the changes to its topics affect."""
    valid_while: Callable[[], object] | None = None
    """What else it depends on, such as the present month."""
    stored: bool = True
    """False holds it in memory only."""


@dataclass
class _Build(Generic[Value]):
    value: Value
    recipe: str
    version: int
    checksum: int | None = None


@dataclass(frozen=True)
class Entry(Generic[Value]):
    """A value as of version `seen` of the change log, with its lag and the parts that changed after its build."""

    value: Value
    build: _Build[Value]
    seen: int
    lag: int = 0
    changed: frozenset[str] = frozenset()


class _Request(NamedTuple):
    """Each piece has two slots, so that a trial with other options does not replace the default value."""

    piece: Derived
    options: dict[str, Any]
    slot: str
    recipe: str

    @classmethod
    def of(cls, piece: Derived, options: dict[str, Any]) -> "_Request":
        defaults = piece.build.__kwdefaults__ or {}
        given = {name: value for name, value in options.items() if name not in defaults or value != defaults[name]}
        if not given and not piece.valid_while:
            return cls(piece, given, piece.name, "")
        recipe = json.dumps([given, piece.valid_while and piece.valid_while()], sort_keys=True, default=vars)
        return cls(piece, given, f"{piece.name}, with options" if given else piece.name, recipe)

    @property
    def stored_recipe(self) -> bytes:
        return f"{source_digest()} {self.recipe}".encode()


class Source(NamedTuple):
    """What a build reads: one state of the records, and the other derived data."""

    db: Connection
    cache: "Cache"

    def get(self, piece: Derived[Value], **options: Any) -> Value:
        """Built from exactly the records that `db` sees."""
        return self.cache._resolve(self.db, _Request.of(piece, options), exact=True).value


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[str, Entry] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self.refresher = Refresher(store, self.refresh)

    def get(self, piece: Derived[Value], **options: Any) -> Value:
        return self.entry(piece, **options).value

    def table(self, piece: "Derived[pd.DataFrame]", **options: Any) -> "pd.DataFrame":
        """A copy that the caller may change."""
        return self.get(piece, **options).copy(deep=False)

    def entry(self, piece: Derived[Value], **options: Any) -> Entry[Value]:
        request = _Request.of(piece, options)
        if (held := self._held(request)) and held.seen == self._store.version(*piece.topics, request.slot):
            return held
        with self._store.reading() as db:
            return self._resolve(db, request, exact=False)

    @contextmanager
    def reading(self) -> Iterator[Source]:
        """For a question that needs records and derived data of one moment, with no lag."""
        with self._store.reading() as db:
            yield Source(db, self)

    def is_ready(self, piece: Derived, **options: Any) -> bool:
        """Whether `get` would answer without a build."""
        request = _Request.of(piece, options)
        with self._store.reading() as db:
            stamp = read_stamp(db, request.slot)
            current = stamp and stamp[:2] == (latest_change(db, *piece.topics), request.stored_recipe)
            return bool(current or self._usable(db, request))

    def stored(self, db: Connection, piece: Derived[Value]) -> tuple[Value, int] | None:
        """The value in the file, and the version of the records that it was built from."""
        build = self._newest_build(db, _Request.of(piece, {}), None)
        return (build.value, build.version) if build else None

    def refresh(self, piece: Derived[Value], *, always: bool = False, **options: Any) -> Value:
        """Build and store a piece if it lags, or `always`. Meanwhile questions get its old value."""
        request = _Request.of(piece, options)
        with self._store.reading() as db, nullcontext() if always else self._locks["build", request.slot]:
            if not always and (entry := self._usable(db, request)) and not entry.lag:
                return entry.value
            entry = self._build(db, request)
        self._save(request, entry.build, WRITE_TIMEOUT)
        return entry.value

    def clear(self, keep: Collection[Derived]) -> None:
        names = [piece.name for piece in keep]
        with self._store.writing() as db:
            drop_derived(db, names)
        self._entries = {slot: entry for slot, entry in self._entries.copy().items() if slot in names}

    def _resolve(self, db: Connection, request: _Request, *, exact: bool) -> Entry:
        piece, version = request.piece, latest_change(db, *request.piece.topics)

        def find() -> Entry | None:
            entry = self._usable(db, request)
            return None if entry and exact and entry.build.version != version else entry

        if not (entry := find()):
            with self._locks["build", request.slot]:
                if not (entry := find()):  # another thread may have built it meanwhile
                    entry = self._build(db, request)
                    with suppress(StoreError):  # a question neither waits for a writer nor needs a writable file
                        self._save(request, entry.build, QUESTION_TIMEOUT)
        if entry.lag > (CATCH_UP_LIMIT if piece.catch_up else 0):
            self.refresher.schedule(piece, request.options)
        return entry

    def _usable(self, db: Connection, request: _Request) -> Entry | None:
        """The newest build, brought up to date, or None if it lags too far."""
        piece, source = request.piece, Source(db, self)
        with self._locks["update", request.slot]:
            held, seen = self._held(request), latest_change(db, *piece.topics, request.slot)
            if held and held.seen >= seen:
                return held
            if not (build := self._newest_build(db, request, held.build if held else None)):
                return None
            if build.version >= latest_change(db, *piece.topics):
                return self._hold(request, Entry(build.value, build, seen))
            changed = frozenset[str]() if piece.count_lag else changes_since(db, build.version, *piece.topics)
            if changed is None or not piece.max_lag:
                return None
            lag = piece.count_lag(source, build.value) if piece.count_lag else len(changed)
            if lag > piece.max_lag * len(build.value):
                return None
            value = piece.catch_up(source, build.value, changed) if piece.catch_up else build.value
            return self._hold(request, Entry(value, build, seen, int(lag), changed))

    def _newest_build(self, db: Connection, request: _Request, held: _Build | None) -> _Build | None:
        """Another process may have stored a newer one."""
        stamp, piece = read_stamp(db, request.slot), request.piece
        if not stamp or stamp.recipe != request.stored_recipe:
            return held
        if held and (stamp.checksum == held.checksum or stamp.version < held.version):
            return held
        too_old = not piece.max_lag and stamp.version < latest_change(db, *piece.topics)
        if too_old or not (stored := read_derived(db, request.slot)):
            return held
        return _Build(deserialise(*stored), request.recipe, stamp.version, stamp.checksum)

    def _build(self, db: Connection, request: _Request) -> Entry:
        topics = request.piece.topics
        value = request.piece.build(Source(db, self), **request.options)
        build = _Build(value, request.recipe, latest_change(db, *topics))
        return self._hold(request, Entry(value, build, latest_change(db, *topics, request.slot)))

    def _save(self, request: _Request, build: _Build, timeout: float) -> None:
        if request.piece.stored:
            with stage(f"Storing the {request.piece.name}"):
                row = request.slot, request.piece.topics, build.version, request.stored_recipe, *serialise(build.value)
                with self._store.writing(timeout=timeout) as db:
                    build.checksum = write_derived(db, *row)

    def _held(self, request: _Request) -> Entry | None:
        entry = self._entries.get(request.slot)
        return entry if entry and entry.build.recipe == request.recipe else None

    def _hold(self, request: _Request, entry: Entry) -> Entry:
        """A slow build must not replace one of newer records."""
        if not (held := self._held(request)) or held.build.version <= entry.build.version:
            self._entries[request.slot] = entry
        return entry
