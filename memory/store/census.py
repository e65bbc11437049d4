"""What a castbook holds, as a whole."""

from memory.store.database import Connection


def holds_records(db: Connection) -> bool:
    return any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in ("designs", "episodes", "demand"))
