"""Opening the file, and the transactions through which everything reads and writes it."""

import json
import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from memory.errors import BusyError, CastbookError, ConflictError, InputError, NotFoundError, ReadOnlyError, StoreError
from memory.store.migrations import MIGRATIONS
from memory.store.tables import PAST_SCHEMA

Result = TypeVar("Result")

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"Cast")
WRITE_TIMEOUT = 900.0
"""Seconds that a write waits for another to finish: longer than the largest import takes."""
QUESTION_TIMEOUT = 0.25
"""Seconds that a question waits to store what it has computed: enough for a single record's write to finish."""


class Connection(sqlite3.Connection):
    """Within `history.changing`, it knows the number of the `change`, and counts the rows `written` to each table."""

    change: int | None = None
    written: Counter[str]


AMONG = "(SELECT value FROM json_each(?))"
"""`WHERE x IN {AMONG}`, with `listed(values)` as its parameter, takes any number of values."""


def listed(values: Iterable[str | int]) -> str:
    return json.dumps(list(values))


class Store:
    """One castbook file, for any number of threads and processes. The first successful write creates it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._idle: list[Connection] = []
        self._closed = self._creating = False
        self._identity: tuple[int, int] | None = None
        # SQLite's own waiting polls, and can starve a thread; this process's writers queue here instead.
        self._write_lock = threading.Lock()
        self._upgraded_copy: TemporaryDirectory | None = None
        self._versions: tuple[int, dict[tuple[str, ...], int]] = (-1, {})

    @property
    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees one state of the file throughout, and never waits for a writer."""
        if self._creating:  # the file is removed again if that write fails
            raise self._missing()
        with self._transaction("BEGIN", create=False) as db:
            yield db

    def read_or(self, default: Result, read: Callable[[Connection], Result]) -> Result:
        """For what has an answer even before the file exists."""
        try:
            with self.reading() as db:
                return read(db)
        except NotFoundError:
            return default

    @contextmanager
    def writing(
        self, *, create: bool = False, dry_run: bool = False, timeout: float = WRITE_TIMEOUT
    ) -> Iterator[Connection]:
        """One transaction: on disk when the block ends, or undone whole if it raises or is a dry run."""
        if not self._write_lock.acquire(timeout=timeout):
            raise self._busy()
        new = self._creating = not self.exists
        try:
            with self._transaction("BEGIN IMMEDIATE", create=create, timeout=timeout) as db:
                if self._identify() != self._identity:
                    raise StoreError(f"{self.path} was deleted or replaced while in use; open it again")
                yield db
                if not dry_run:
                    db.execute("COMMIT")
                    new = False
        finally:
            if new and self.exists:
                self._remove_if_unused()
            self._creating = False
            self._write_lock.release()

    def version(self, *topics: str) -> int:
        """The newest committed change, from any process, to these topics or to any. It costs a few microseconds."""
        db = self._take(create=False)
        try:
            head = db.execute("SELECT max(version) FROM changes").fetchone()[0] or 0
            if not topics:
                return head
            seen, known = self._versions
            if seen != head:
                self._versions = _, known = head, {}
            if topics not in known:
                known[topics] = latest_change(db, *topics)
            return known[topics]
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        finally:
            self._give_back(db)

    def seen_version(self, *topics: str) -> int:
        """`version` without another look at the file, for a caller that has just taken one."""
        known = self._versions[1]
        return known[topics] if topics in known else self.version(*topics)

    def backup(self, target: Path) -> None:
        """Copy one consistent state of the file to `target`, which appears whole or not at all."""
        if target.exists():
            raise ConflictError(f"{target} exists already; a backup never replaces a file")
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            with self.reading() as db, closing(sqlite3.connect(draft)) as copy:
                draft.chmod(self.path.stat().st_mode & 0o777 | 0o200)  # no more readable than the original
                db.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # so that it can be read where nothing can be written
            draft.replace(target)
        except StoreError as error:
            raise StoreError(f"cannot write the backup {target}: {error.__cause__ or error}") from error
        finally:
            draft.unlink(missing_ok=True)

    def compact(self) -> None:
        """Write the file anew, so that nothing that was deleted stays in its free pages or its log."""
        with self._write_lock, self._transaction("VACUUM", create=False) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    @contextmanager
    def _transaction(self, begin: str, *, create: bool, timeout: float = WRITE_TIMEOUT) -> Iterator[Connection]:
        db = self._take(create)
        try:
            if timeout != WRITE_TIMEOUT:
                _wait_up_to(db, timeout)
            db.execute(begin)
            yield db
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        except UnicodeEncodeError as error:
            raise InputError(f"text holds an invalid character: {error.object[error.start : error.end]!r}") from error
        finally:
            db.rollback()
            if timeout != WRITE_TIMEOUT:
                _wait_up_to(db, WRITE_TIMEOUT)
            self._give_back(db)

    def _take(self, create: bool) -> Connection:
        with suppress(IndexError):
            return self._idle.pop()
        return self._connect(create)

    def _give_back(self, db: Connection) -> None:
        self._idle.append(db)
        if self._closed:
            self._close_idle()

    def _close_idle(self) -> None:
        idle, self._idle = self._idle, []
        for db in idle:
            db.close()

    def _connect(self, create: bool) -> Connection:
        if self._closed:
            raise StoreError(f"{self.path} has been closed")
        if not create and not self.exists:
            raise self._missing()
        db = None
        try:
            address = f"{self.path.as_uri()}?mode={'rwc' if create else 'rw'}"
            db = _open(address)
            # In WAL mode only FULL syncs at each commit; macOS needs fullfsync besides.
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                "PRAGMA cache_size = -32000; PRAGMA journal_size_limit = 33554432"
            )
            if _is_blank(db):
                if not create:
                    raise self._missing()
                _create_tables(db)
            if self._read_format(db) < FORMAT_VERSION:
                db = self._upgrade(db)
            _use_log(db)
            self._identity = self._identity or self._identify()
        except (sqlite3.DatabaseError, CastbookError) as error:
            if db:
                db.close()
            if isinstance(error, CastbookError):
                raise
            raise self._explain(error) from error
        return db

    def _upgrade(self, db: Connection) -> Connection:
        """Migrate the file. One that cannot be written is read through a migrated copy."""
        try:
            _migrate(db)
            return db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_READONLY:
                raise
            db.rollback()
        folder = self._upgraded_copy or TemporaryDirectory(ignore_cleanup_errors=True)
        path = Path(folder.name) / "copy.db"
        with closing(db), closing(_open(path.as_uri())) as copy:
            if _is_blank(copy):
                db.backup(copy)
                _migrate(copy)
        self._upgraded_copy = folder
        return _open(f"{path.as_uri()}?mode=ro")

    def _read_format(self, db: Connection) -> int:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a castbook")
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} comes from a newer Castbook (format {found}; this one reads {FORMAT_VERSION}): upgrade"
            )
        return found

    def _remove_if_unused(self) -> None:
        """A first write that failed leaves no file behind, unless another program has begun to use it."""
        try:
            unused = self.version() == 0
        except CastbookError:
            return
        self._close_idle()
        # SQLite removes the log when the last connection closes.
        if unused and not Path(f"{self.path}-wal").exists():
            self.path.unlink()
            self._identity = None

    def _identify(self) -> tuple[int, int] | None:
        """SQLite would go on writing to a file that has lost its name, and those writes would be lost."""
        with suppress(OSError):
            status = self.path.stat()
            return status.st_dev, status.st_ino
        return None

    def _missing(self) -> NotFoundError:
        return NotFoundError(f"there is no castbook at {self.path}; importing parts creates one")

    def _busy(self) -> StoreError:
        return BusyError(f"another program is still writing to {self.path}; nothing was changed")

    def _explain(self, error: sqlite3.DatabaseError) -> StoreError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return StoreError(f"{self.path} is not a castbook")
            case sqlite3.SQLITE_BUSY:
                return self._busy()
            case sqlite3.SQLITE_READONLY:
                return ReadOnlyError(f"{self.path} is read-only; nothing was changed")
            case sqlite3.SQLITE_CORRUPT:
                return StoreError(f"{self.path} is damaged; restore a backup")
            case sqlite3.SQLITE_CANTOPEN:
                return StoreError(f"cannot open {self.path}: check that its folder exists and may be written")
        return StoreError(f"cannot use {self.path}: {error}; nothing was changed")


def latest_change(db: Connection, *topics: str) -> int:
    """The version of these topics as this transaction sees it."""
    newest = "SELECT max(version) FROM changes WHERE topic = ?"
    return max(db.execute(newest, (topic,)).fetchone()[0] or 0 for topic in topics)


def _open(address: str) -> Connection:
    return sqlite3.connect(
        address, uri=True, timeout=WRITE_TIMEOUT, isolation_level=None, check_same_thread=False, factory=Connection
    )


def _migrate(db: Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    # The format is read again, since another process may have migrated the file meanwhile.
    for version in range(db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION):
        MIGRATIONS[version](db)
    for statement in PAST_SCHEMA:
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.execute("COMMIT")


def _wait_up_to(db: Connection, seconds: float) -> None:
    db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")


def _use_log(db: Connection) -> None:
    """Switch a new file, or a backup, to the write-ahead log. One that cannot be written is read as it is."""
    for _ in range(100):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                return
            time.sleep(0.02)  # SQLite does not wait its turn for this switch


def _is_blank(db: Connection) -> bool:
    return not db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone()


def _create_tables(db: Connection) -> None:
    # Large pages read the stored index back faster, and still keep a single write small.
    db.executescript("PRAGMA page_size = 16384")
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    stamps = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
    try:
        db.executescript(f"BEGIN IMMEDIATE; {schema} {';'.join(PAST_SCHEMA)}; {stamps} COMMIT")
    except sqlite3.OperationalError:
        db.rollback()
        if _is_blank(db):  # otherwise another process has just made them
            raise
