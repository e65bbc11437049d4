"""Derived data in the file: arrays and JSON, never pickles; stamped, checksummed and replaced in one transaction."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from memory.store.changes import RECORD_TOPICS
from memory.store.database import Connection, listed

LAYOUT = 1
"""Raise this when a release changes what any derived data holds or means; all of it is then rebuilt."""
KEPT = "kept "
"""Derived data whose name starts so outlives a rebuild, because users have come to know it."""
_PIECE = 1 << 20

Bundle = dict[str, Any]
"""Values by name: numeric numpy arrays, or whatever JSON can hold."""


class Derived(NamedTuple):
    version: int
    bundle: Bundle


def save_derived(
    db: Connection,
    name: str,
    version: int,
    bundle: Mapping[str, Any],
    options: object = None,
    topics: Sequence[str] = RECORD_TOPICS,
) -> None:
    """Replace `name` with a bundle made from the records of `topics` at `version`, with these (JSON) options."""
    arrays = {key: np.ascontiguousarray(value) for key, value in bundle.items() if isinstance(value, np.ndarray)}
    contents = json.dumps(
        {
            "values": {key: value for key, value in bundle.items() if key not in arrays},
            "arrays": {key: [array.dtype.str, array.shape] for key, array in arrays.items()},
        }
    )
    drop_derived(db, name)
    row = (name, version, listed(topics), _recipe(options), _checksum(contents, arrays), contents)
    db.execute("INSERT INTO derived VALUES (?, ?, ?, ?, ?, ?)", row)
    for key, array in arrays.items():
        raw = _as_bytes(array)
        pieces = ((name, key, start, raw[start : start + _PIECE].data) for start in range(0, len(raw), _PIECE))
        db.executemany("INSERT INTO derived_arrays VALUES (?, ?, ?, ?)", pieces)


def load_derived(db: Connection, name: str, options: object = None) -> Derived | None:
    """What was saved under `name` with these options, or None if it is missing or damaged."""
    query = "SELECT version, checksum, contents FROM derived WHERE name = ? AND recipe = ?"
    if not (row := db.execute(query, (name, _recipe(options))).fetchone()):
        return None
    version, checksum, contents = row
    try:
        described = json.loads(contents)
        arrays = {key: np.zeros(shape, dtype) for key, (dtype, shape) in described["arrays"].items()}
        pieces = "SELECT rowid, array, start FROM derived_arrays WHERE name = ? AND typeof(bytes) = 'blob'"
        for place, key, start in db.execute(pieces, (name,)):
            with db.blobopen("derived_arrays", "bytes", place, readonly=True) as piece:  # a SELECT would copy it twice
                _as_bytes(arrays[key])[start : start + len(piece)] = np.frombuffer(piece.read(), np.uint8)
        return Derived(version, described["values"] | arrays) if _checksum(contents, arrays) == checksum else None
    except (ValueError, KeyError, TypeError, MemoryError):
        return None


def derived_versions(db: Connection) -> dict[str, int]:
    """The version of the records that each stored bundle was made from."""
    return dict(db.execute("SELECT name, version FROM derived ORDER BY name"))


def derived_lags(db: Connection) -> list[tuple[str, int]]:
    """For each stored bundle, how many changes to its records were logged after it was made."""
    return db.execute(
        "SELECT name, (SELECT count(*) FROM changes WHERE changes.version > derived.version"
        " AND topic IN (SELECT value FROM json_each(topics))) FROM derived ORDER BY name"
    ).fetchall()


def damaged_derived(db: Connection) -> list[str]:
    """The bundles of this release that do not read back as they were written."""
    recipes = {name: json.loads(recipe) for name, recipe in db.execute("SELECT name, recipe FROM derived")}
    return [
        name for name, (layout, options) in recipes.items() if layout == LAYOUT and not load_derived(db, name, options)
    ]


def drop_derived(db: Connection, name: str) -> None:
    db.execute("DELETE FROM derived WHERE name = ?", (name,))


def _recipe(options: object) -> str:
    return json.dumps([LAYOUT, options], sort_keys=True)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _checksum(contents: str, arrays: Mapping[str, np.ndarray]) -> int:
    checksum = zlib.crc32(contents.encode())
    for array in arrays.values():
        checksum = zlib.crc32(_as_bytes(array).data, checksum)
    return checksum
