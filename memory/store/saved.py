"""Choices and results that users want kept, such as the tree's radii or a study. They are records, and not cache."""

import json
from typing import Any

from memory.store.database import Connection


def read_saved(db: Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM saved WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default


def write_saved(db: Connection, name: str, value: Any) -> None:
    """`value` is anything that JSON can hold; None deletes it."""
    db.execute("DELETE FROM saved WHERE name = ?", (name,))
    if value is not None:
        db.execute("INSERT INTO saved VALUES (?, ?)", (name, json.dumps(value)))
