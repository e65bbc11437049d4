"""Choices that a castbook remembers, such as the tree's radii or a column's role."""

import json
from typing import Any

from memory.store.database import Connection


def read_setting(db: Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default


def write_setting(db: Connection, name: str, value: Any) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
