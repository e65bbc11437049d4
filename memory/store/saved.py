"""Choices and results that users want kept, such as the tree's radii or a study. They are records, and not cache."""

import json
from typing import Any

from memory.store.changes import note_change
from memory.store.database import Connection
from memory.store.tables import SAVED, SavedRow
from memory.store.versions import delete_rows, put_rows


def read_saved(db: Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM saved WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default


def write_saved(db: Connection, name: str, value: Any) -> None:
    """`value` is anything that JSON can hold; None deletes it. Within `changing`, it can be undone."""
    if db.change and json.dumps(value) == json.dumps(read_saved(db, name)):
        return
    if value is None:
        delete_rows(db, SAVED, SAVED.by_key, (name,))
    else:
        put_rows(db, SAVED, [SavedRow(name, json.dumps(value))])
    if db.change:
        note_change(db, "saved")
