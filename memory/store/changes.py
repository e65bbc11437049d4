"""The log of changes, from which derived data learns what it has missed.

The topics are `parts`, `episodes`, `prices`, `demand`, `attachments`, `aliases` (of defects, causes and cures;
an alias of a feature changes every part) and `catalogue` (a new index and tree were stored).
"""

from collections.abc import Collection

from memory.store.database import AMONG, Connection, listed

RECORD_TOPICS = ("parts", "episodes", "prices", "demand", "aliases")
MOST_LISTED = 20_000


def note_change(db: Connection, topic: str, parts: Collection[str] | None = None) -> None:
    """Log one change for each entry of `parts`, or, given None, that anything may have changed."""
    rows: Collection[str | None] = [None] if parts is None or len(parts) > MOST_LISTED else parts
    db.executemany("INSERT INTO changes (topic, part) VALUES (?, ?)", [(topic, part) for part in rows])


def changes_since(db: Connection, version: int, *topics: str) -> list[str] | None:
    """The part of each change after `version` ("" for handbook advice), or None if anything may have changed."""
    rows = db.execute(f"SELECT part FROM changes WHERE version > ? AND topic IN {AMONG}", (version, listed(topics)))
    parts = [part for (part,) in rows]
    return None if None in parts else parts
