"""The change log, from which derived data learns what it has missed.

An alias of a feature changes every part, so `aliases` stands only for those of defects, causes and cures.
"""

from collections.abc import Collection

from memory.store.database import AMONG, Connection, listed

RECORD_TOPICS = ("parts", "episodes", "prices", "demand", "attachments", "aliases", "saved", "history")
MAX_LISTED = 20_000
"""The most parts that the log lists for one topic. Past that, building again is about as quick as catching up."""
_PRUNE_EVERY = 1_000  # changes; pruning a full topic takes about as long as twenty small writes


def note_change(db: Connection, topic: str, parts: Collection[str] | None = None) -> None:
    """Log one change for each entry of `parts`, or, given None, that anything may have changed."""
    rows: Collection[str | None] = [None] if parts is None or len(parts) > MAX_LISTED else parts
    db.executemany("INSERT INTO changes (topic, part) VALUES (?, ?)", [(topic, part) for part in rows])
    (version,) = db.execute("SELECT coalesce(max(version), 0) FROM changes").fetchone()
    if version % _PRUNE_EVERY < len(rows):
        prune_changes(db)


def changes_since(db: Connection, version: int, *topics: str) -> frozenset[str] | None:
    """The parts changed after `version` ("" for handbook advice), or None if anything may have changed."""
    rows = db.execute(f"SELECT part FROM changes WHERE version > ? AND topic IN {AMONG}", (version, listed(topics)))
    parts = frozenset(part for (part,) in rows)
    return None if None in parts else parts


def prune_changes(db: Connection) -> None:
    """Keep each part's latest change, for the latest `MAX_LISTED` parts of each topic."""
    db.execute("DELETE FROM changes WHERE version NOT IN (SELECT max(version) FROM changes GROUP BY topic, part)")
    for (topic,) in db.execute("SELECT DISTINCT topic FROM changes").fetchall():
        oldest = "SELECT version FROM changes WHERE topic = ? ORDER BY version DESC LIMIT 1 OFFSET ?"
        db.execute(f"UPDATE changes SET part = NULL WHERE version = ({oldest})", (topic, MAX_LISTED))
        unlisted = "SELECT max(version) FROM changes WHERE topic = ?1 AND part IS NULL"
        db.execute(f"DELETE FROM changes WHERE topic = ?1 AND version < ({unlisted})", (topic,))
