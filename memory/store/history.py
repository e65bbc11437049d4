"""The numbered changes: who wrote, when, and from where."""

import datetime
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from memory.authors import current_author
from memory.errors import NotFoundError
from memory.store import packing
from memory.store.changes import note_change
from memory.store.database import Connection, Store
from memory.store.tables import RECORD_TABLES


@dataclass(frozen=True)
class Change:
    """One write. `time` is in UTC. `source` names an import's files or the change that was undone, else the interface.

    `rows` counts what it wrote to each table.
    """

    change: int
    time: str
    user: str
    interface: str
    operation: str
    source: str
    rows: dict[str, int]


@contextmanager
def changing(
    store: Store, operation: str, *, source: str | None = None, layout: str | None = None, **options: Any
) -> Iterator[Connection]:
    """A transaction of `Store.writing` that becomes one change, unless it writes no record."""
    with store.writing(**options) as db:
        db.change, db.written = newest_change(db) + 1, Counter()
        try:
            yield db
            if db.change and db.written:
                log_change(db, operation, source, layout)
        finally:
            db.change = None


def log_change(db: Connection, operation: str, source: str | None, layout: str | None = None) -> None:
    author = current_author()
    row = db.change, now(), author.name, author.interface, operation, source, layout, json.dumps(db.written)
    db.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    note_change(db, "history")


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def newest_change(db: Connection) -> int:
    return db.execute("SELECT coalesce(max(change), 0) FROM history").fetchone()[0]


def erased_changes(db: Connection) -> int:
    """The number of the last change that was erased, or 0."""
    return db.execute("SELECT coalesce(min(change), 1) - 1 FROM history").fetchone()[0]


def last_change_before(db: Connection, day: str) -> int:
    found = db.execute("SELECT max(change) FROM history WHERE time < ?", (day,)).fetchone()[0]
    return found or erased_changes(db)


def read_changes(db: Connection, clauses: str, *parameters: object) -> list[Change]:
    columns = "change, time, user, interface, operation, coalesce(source, interface), written"
    found = db.execute(f"SELECT {columns} FROM history {clauses}", parameters)
    return [Change(*row, by_label(json.loads(written))) for *row, written in found]  # type: ignore[call-arg]


def read_change(db: Connection, change: int) -> Change:
    if found := read_changes(db, "WHERE change = ?", change):
        return found[0]
    reason = "has been erased" if 0 < change <= erased_changes(db) else "does not exist"
    raise NotFoundError(f"change {change} {reason}", {"change": ["not on record"]})


def page_of_changes(db: Connection, offset: int, limit: int) -> tuple[int, list[Change]]:
    """How many there are, and a page of them, newest first."""
    total = db.execute("SELECT count(*) FROM history").fetchone()[0]
    return total, read_changes(db, "ORDER BY change DESC LIMIT ? OFFSET ?", limit, offset)


def changes_by_layout(db: Connection, layout: str) -> frozenset[int]:
    return frozenset(change for (change,) in db.execute("SELECT change FROM history WHERE layout = ?", (layout,)))


def erase_before(db: Connection, day: str) -> int:
    """Delete the changes before a day, the versions that they replaced, and the names that only those used."""
    last = last_change_before(db, day)
    for table in RECORD_TABLES:
        db.execute(f"DELETE FROM {table.past} WHERE until <= ?", (last,))
    packing.delete_unused_names(db)
    erased = db.execute("DELETE FROM history WHERE change <= ?", (last,)).rowcount
    if erased:
        log_change(db, "erase history", f"before {day}")
    return erased


def by_label(written: dict[str, int]) -> dict[str, int]:
    tables = (table for table in reversed(RECORD_TABLES) if table.name in written)
    return dict(reversed({table.label: written[table.name] for table in tables}.items()))
