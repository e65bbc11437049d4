"""The tables of derived data. Each entry has a checksum, and is replaced in one transaction.

Text is read as bytes, because damaged text would stop the query that reads it.
"""

import json
import zlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed

_BLOB_BYTES = 1 << 20


class Stamp(NamedTuple):
    """The `version` of the records that an entry was built from, and its `recipe`: the source and the options."""

    version: int
    recipe: bytes
    checksum: int


def write_derived(
    db: Connection, name: str, topics: Sequence[str], version: int, recipe: bytes, text: bytes, arrays: list[np.ndarray]
) -> int:
    """Replace an entry, and return its checksum. Other processes learn of it from a change whose topic is its name."""
    contents = json.dumps([[array.dtype.str, array.shape] for array in arrays]).encode() + b"\n" + text
    checksum = _checksum(version, recipe, contents, arrays)
    db.execute("DELETE FROM derived WHERE name = ?", (name,))
    row = (name, version, ",".join(topics), recipe, checksum, contents)
    db.execute("INSERT INTO derived VALUES (?, ?, ?, ?, ?, ?)", row)
    for number, raw in enumerate(map(_as_bytes, arrays)):
        blobs = ((name, number, at, raw[at : at + _BLOB_BYTES].data) for at in range(0, len(raw), _BLOB_BYTES))
        db.executemany("INSERT INTO derived_arrays VALUES (?, ?, ?, ?)", blobs)
    note_change(db, name)
    return checksum


def read_stamp(db: Connection, name: str) -> Stamp | None:
    query = "SELECT CAST(version AS INTEGER), CAST(recipe AS BLOB), CAST(checksum AS INTEGER) FROM derived"
    row = db.execute(f"{query} WHERE name = ?", (name,)).fetchone()
    return Stamp(*row) if row and None not in row else None


def read_derived(db: Connection, name: str) -> tuple[bytes, list[np.ndarray]] | None:
    """The text and arrays of an entry, or None if it is missing or damaged."""
    if not (stamp := read_stamp(db, name)):
        return None
    (contents,) = db.execute("SELECT CAST(contents AS BLOB) FROM derived WHERE name = ?", (name,)).fetchone()
    blobs = "SELECT rowid, CAST(array AS INTEGER), CAST(start AS INTEGER) FROM derived_arrays WHERE name = ?"
    try:
        shapes, _, text = contents.partition(b"\n")
        arrays = [np.zeros(shape, dtype) for dtype, shape in json.loads(shapes)]
        for row, number, at in db.execute(f"{blobs} AND typeof(bytes) = 'blob'", (name,)):
            with db.blobopen("derived_arrays", "bytes", row, readonly=True) as blob:  # a SELECT would copy it twice
                _as_bytes(arrays[number])[at : at + len(blob)] = np.frombuffer(blob.read(), np.uint8)
    except (ValueError, IndexError, TypeError, AttributeError, SyntaxError, MemoryError):
        return None
    return (text, arrays) if _checksum(stamp.version, stamp.recipe, contents, arrays) == stamp.checksum else None


def derived_lags(db: Connection) -> list[tuple[str, int]]:
    """The name of each entry, and how many changes to its records were logged after it was built."""
    rows = db.execute(
        "SELECT CAST(name AS BLOB), (SELECT count(*) FROM changes WHERE changes.version > derived.version"
        " AND instr(',' || topics || ',', ',' || topic || ',')) FROM derived ORDER BY name"
    )
    return [(name.decode(errors="replace"), lag) for name, lag in rows]


def drop_derived(db: Connection, keep: Collection[str]) -> None:
    db.execute(f"DELETE FROM derived WHERE name NOT IN {AMONG}", (listed(keep),))


def _as_bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _checksum(version: int, recipe: bytes, contents: bytes, arrays: Sequence[np.ndarray]) -> int:
    checksum = zlib.crc32(contents, zlib.crc32(b"%d %b" % (version, recipe)))
    for array in arrays:
        checksum = zlib.crc32(_as_bytes(array).data, checksum)
    return checksum
