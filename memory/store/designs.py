"""Reading parts back: one, a page of them, or all as arrays."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs, with_derived
from memory.records import Part, Status
from memory.store import packing
from memory.store.aliases import read_vocabulary
from memory.store.database import AMONG, Connection, listed
from memory.store.parts import CHUNK
from memory.store.revisions import read_revisions, require_revision
from memory.store.tables import DesignRow
from memory.vocabulary import fold

_SORTED_AT_ONCE = 20_000  # designs, whose features fit the processor's cache
_SCOPES = {
    "latest": "latest",
    # Unexplained scrap alone shows neither a defect nor a sound part.
    "cast": "coalesce((SELECT max(defect IS NOT NULL OR NOT coalesce(scrapped, 0)) FROM episodes "
    "WHERE design = designs.id), status = 'cast')",
}


def read_part(db: Connection, part: str, revision: str | None = None) -> Part:
    revisions = read_revisions(db, [part]).get(part, [])
    return _as_parts(db, [(require_revision(revisions, part, revision), revisions)])[0]


def read_parts(db: Connection, parts: Sequence[str]) -> list[Part]:
    """The latest revision of each part that exists, in the order given."""
    found = read_revisions(db, parts)
    return _as_parts(db, [(found[part][-1], found[part]) for part in parts if part in found])


def find_parts(db: Connection, words: Sequence[str], offset: int, limit: int) -> tuple[int, list[str]]:
    """How many parts have each of `words` in their id or name, and one page of their ids."""
    # LIKE knows the case of ASCII letters only; others match anything there, and are compared afterwards.
    patterns = ["%" + re.sub(r"[^ -~]", "%", re.sub("[!%_]", r"!\g<0>", word)) + "%" for word in words]
    if not patterns:
        page = db.execute("SELECT DISTINCT part FROM designs ORDER BY part LIMIT ? OFFSET ?", (limit, offset))
        return count_parts(db), [part for (part,) in page]
    each = " AND ".join(["(part LIKE ? ESCAPE '!' OR name LIKE ? ESCAPE '!')"] * len(patterns))
    rows: Iterable[tuple] = db.execute(
        f"SELECT part, name FROM designs WHERE latest AND {each}", [p for p in patterns for _ in range(2)]
    )
    for word in (word.casefold() for word in words if not word.isascii()):
        rows = [row for row in rows if word in f"{row[0]} {row[1] or ''}".casefold()]
    found = sorted(part for part, _ in rows)
    return len(found), found[offset : offset + limit]


def count_parts(db: Connection) -> int:
    return db.execute("SELECT count(*) FROM (SELECT DISTINCT part FROM designs)").fetchone()[0]


def cast_design_ids(db: Connection) -> list[int]:
    return [design for (design,) in db.execute(f"SELECT id FROM designs WHERE {_SCOPES['cast']}")]


def each_design(db: Connection) -> Iterator[DesignRow]:
    """Every revision as it is stored, in order of part id."""
    return map(DesignRow._make, db.execute("SELECT * FROM designs ORDER BY part, revision"))


def read_designs(
    db: Connection, scope: Literal["latest", "cast"] = "latest", parts: Iterable[str] | None = None
) -> Designs:
    """The `latest` revision of every part, or every revision that was `cast`; of `parts` alone where given."""
    among, parameters = ("", ()) if parts is None else (f"AND part IN {AMONG}", (listed(parts),))
    cursor = db.execute(
        f"SELECT id, part, name, features, measures FROM designs WHERE {_SCOPES[scope]} {among} ORDER BY part",
        parameters,
    )
    ids: list[int] = []
    part_ids: list[str] = []
    names: list[str | None] = []
    features, measures = _Packed(), _Packed()
    while chunk := cursor.fetchmany(CHUNK):
        for place, column in enumerate((ids, part_ids, names, features, measures)):
            column.extend([row[place] for row in chunk])  # type: ignore[attr-defined]
    return Designs(
        np.array(ids, np.int64),
        part_ids,
        names,
        *_feature_sets(db, *features.unpack(packing.FEATURE), len(ids)),
        with_derived(_measure_columns(db, *measures.unpack(packing.MEASURE), len(ids))),
    )


class _Packed:
    """One packed column, gathered without keeping an object for each row."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._lengths: list[int] = []

    def extend(self, cells: Sequence[bytes]) -> None:
        self._bytes += b"".join(cells)
        self._lengths.extend(map(len, cells))

    def unpack(self, dtype: np.dtype) -> tuple[NDArray[np.int32], NDArray]:
        """The row of each item, and the items."""
        counts = np.array(self._lengths, np.int64) // dtype.itemsize
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts), np.frombuffer(self._bytes, dtype)


def _feature_sets(
    db: Connection, rows: NDArray[np.int32], stored: NDArray[np.int32], count: int
) -> tuple[list[str], list[str], NDArray[np.int64], NDArray[np.int32]]:
    """Number features by their sorted keys, so that neither sources nor the order of files leave a trace."""
    used = np.zeros(stored.max(initial=0) + 1, bool)
    used[stored] = True
    vocabulary = read_vocabulary(db)
    found = packing.read_features(db, np.flatnonzero(used).tolist())
    spellings = {feature: vocabulary.spelling("feature", spelling) for feature, (_, spelling) in found.items()}
    names = {fold(spelling): spelling for spelling in spellings.values()}
    # An alias's target may be spelled otherwise on some parts; one spelling must stand for it in every reading.
    names |= {
        fold(target): target for target in vocabulary.aliases.get("feature", {}).values() if fold(target) in names
    }
    keys = sorted(names)
    places = {key: place for place, key in enumerate(keys)}
    renumbered = np.zeros(len(used), np.int32)
    renumbered[list(spellings)] = [places[fold(spelling)] for spelling in spellings.values()]

    features = renumbered[stored]
    starts = np.searchsorted(rows, np.arange(count + 1, dtype=np.int32))
    distinct = np.ones(len(features), bool)
    for first in range(0, count, _SORTED_AT_ONCE):
        span = slice(starts[first], starts[min(first + _SORTED_AT_ONCE, count)])
        pairs = np.sort(rows[span].astype(np.int64) << 32 | features[span])
        features[span] = pairs & 0xFFFFFFFF
        distinct[span][1:] = pairs[1:] != pairs[:-1]
    if not distinct.all():
        starts, features = np.searchsorted(rows[distinct], np.arange(count + 1, dtype=np.int32)), features[distinct]
    return keys, [names[key] for key in keys], starts, features


def _measure_columns(db: Connection, rows: NDArray[np.int32], stored: NDArray, count: int) -> dict[str, NDArray]:
    names = packing.read_measure_names(db)
    used = sorted(np.flatnonzero(np.bincount(stored["id"])).tolist(), key=names.__getitem__)
    places = np.zeros(max(names, default=0) + 1, np.int64)
    places[used] = np.arange(len(used))
    table = np.full((len(used), count), np.nan)
    table[places[stored["id"]], rows] = stored["value"]
    return {names[measure]: column for measure, column in zip(used, table, strict=True)}


def _as_parts(db: Connection, rows: Sequence[tuple[DesignRow, Sequence[DesignRow]]]) -> list[Part]:
    features = packing.read_features(db, {f for row, _ in rows for f in packing.unpack_features(row.features)})
    measures = packing.read_measure_names(db)
    return [
        Part(
            row.part,
            row.revision,
            row.name,
            cast(Status | None, row.status),
            tuple(dict.fromkeys(features[f][1] for f in packing.unpack_features(row.features))),
            {measures[measure]: value for measure, value in packing.unpack_measures(row.measures).items()},
            json.loads(row.attributes or "{}"),
            tuple(revision.revision for revision in revisions),
        )
        for row, revisions in rows
    ]
