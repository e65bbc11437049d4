"""Bringing a file of an earlier format up to the present one. Nothing here may depend on the present format's code."""

import json
import struct
from contextlib import suppress
from sqlite3 import Connection
from typing import Any


def _from_format_1(db: Connection) -> None:
    """Format 1 kept the chosen families, their ids and the study among the derived data."""
    db.execute("ALTER TABLE settings RENAME TO saved")
    saved: dict[str, Any] = {}
    choices, next_id = [], 1
    for options, slot in _kept(db, "family options").get("recent", []):
        choices.append({"options": options, "slot": slot, "clustering": None, "ids": []})
        if members := _kept(db, f"family ids {slot}"):
            blobs = db.execute("SELECT bytes FROM derived_arrays WHERE name = ? ORDER BY start", (members["name"],))
            ids = [family for (blob,) in blobs for (family,) in struct.iter_unpack("<q", blob)]
            saved[f"family members {slot}"] = dict(zip(members["parts"], ids, strict=False))
            next_id = max(next_id, members["unused"])
    if choices:
        saved["families"] = {"choices": choices, "next_id": next_id}
    if study := _kept(db, "study"):
        del study["name"]
        saved["study"] = {"version": study.pop("version"), "study": study}
    db.executemany("INSERT INTO saved VALUES (?, ?)", [(name, json.dumps(value)) for name, value in saved.items()])
    db.execute("DELETE FROM derived")
    rows = db.execute("SELECT measures FROM designs")
    used = {measure for (packed,) in rows for measure, _ in struct.iter_unpack("<id", packed)}
    db.execute("DELETE FROM measures WHERE id NOT IN (SELECT value FROM json_each(?))", (json.dumps([*used]),))
    _add_history(db)


def _add_history(db: Connection) -> None:
    """Format 1 has no history, so its records belong to change 0."""
    db.execute("ALTER TABLE measures ADD in_use INTEGER NOT NULL DEFAULT 1")
    db.execute("ALTER TABLE episodes ADD run TEXT")
    db.execute("ALTER TABLE episodes ADD origin INTEGER DEFAULT 0")
    for table in ("designs", "episodes", "prices", "demand"):
        db.execute(f"ALTER TABLE {table} ADD overrides TEXT")
    for table in ("designs", "episodes", "prices", "demand", "model_measures", "aliases", "attachments", "saved"):
        db.execute(f"ALTER TABLE {table} ADD change INTEGER NOT NULL DEFAULT 0")
    db.execute(
        "CREATE TABLE history (change INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, user TEXT NOT NULL, "
        "interface TEXT NOT NULL, operation TEXT NOT NULL, source TEXT, layout TEXT, written TEXT NOT NULL)"
    )
    db.execute(
        "CREATE TABLE users (name TEXT PRIMARY KEY, access TEXT NOT NULL CHECK (access IN ('read', 'write')), "
        "token TEXT UNIQUE, added TEXT NOT NULL, revoked TEXT)"
    )


def _kept(db: Connection, name: str) -> dict[str, Any]:
    """Empty where it is missing or damaged, as format 1 read it."""
    query = "SELECT name, version, CAST(contents AS BLOB) FROM derived WHERE name = ?"
    if row := db.execute(query, (f"kept {name}",)).fetchone():
        with suppress(ValueError, KeyError):
            return json.loads(row[2])["values"] | {"name": row[0], "version": row[1]}
    return {}


MIGRATIONS = {1: _from_format_1}
"""Each turns a file of that format into one of the next, inside the caller's transaction."""
