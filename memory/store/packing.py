"""How a design's features and measures are packed into its row."""

from collections.abc import Iterable, Mapping
from struct import Struct, pack, unpack

import numpy as np
from numpy.typing import NDArray

from memory import limits
from memory.records import check_features
from memory.store.database import AMONG, Connection, listed
from memory.vocabulary import fold

FEATURE = np.dtype("<i4")
MEASURE = np.dtype([("id", "<i4"), ("value", "<f8")])
_MEASURE = Struct("<id")


def pack_features(ids: Iterable[int]) -> bytes:
    distinct = dict.fromkeys(ids)
    return pack(f"<{len(distinct)}i", *distinct)


def unpack_features(packed: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(packed) // FEATURE.itemsize}i", packed)


def pack_measures(values: Mapping[int, float]) -> bytes:
    return b"".join(_MEASURE.pack(*pair) for pair in sorted(values.items()))


def unpack_measures(packed: bytes) -> dict[int, float]:
    return dict(_MEASURE.iter_unpack(packed))


def pack_measure_columns(columns: Mapping[int, NDArray[np.float64]], rows: int) -> list[bytes]:
    """`pack_measures` for every row at once, leaving out NaN."""
    table = np.empty((rows, len(columns)), MEASURE)
    for place, measure in enumerate(sorted(columns)):
        table["id"][:, place], table["value"][:, place] = measure, columns[measure]
    given = ~np.isnan(table["value"])
    packed, ends = table[given].tobytes(), (given.sum(axis=1).cumsum() * MEASURE.itemsize).tolist()
    return [packed[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class FeatureIds(dict[str, int]):
    """The ids of one source's features by their spelling. Looking up a new feature stores it."""

    def __init__(self, db: Connection, source: str) -> None:
        self._db, self._source = db, source

    def __missing__(self, spelling: str) -> int:
        names = check_features([spelling])
        self[spelling] = self._find_or_add(names[0]) if names else 0
        return self[spelling]

    def pack(self, cell: str) -> bytes:
        """The features of a cell that joins them by ";"."""
        return pack_features(filter(None, map(self.__getitem__, cell.split(";"))))

    def _find_or_add(self, name: str) -> int:
        known = self._db.execute("SELECT source, id, spelling FROM features WHERE folded = ?", (fold(name),)).fetchall()
        for source, feature, _ in known:
            if source == self._source:
                return feature
        # The first spelling stands for all sources.
        row = (fold(name), self._source, known[0][2] if known else name)
        return self._db.execute("INSERT INTO features VALUES (NULL, ?, ?, ?)", row).lastrowid or 0


def read_features(db: Connection, ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    """The source and spelling of each feature."""
    rows = db.execute(f"SELECT id, source, spelling FROM features WHERE id IN {AMONG}", (listed(ids),))
    return {feature: (source, spelling) for feature, source, spelling in rows}


def read_measure_names(db: Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, name FROM measures"))


def measures_in_use(db: Connection) -> frozenset[str]:
    return frozenset(name for (name,) in db.execute("SELECT name FROM measures WHERE in_use"))


def measure_ids(db: Connection, names: Iterable[str]) -> dict[str, int]:
    """The ids of all measures, after storing those of `names` that are new. Call `release_measures` afterwards."""
    add = "INSERT INTO measures (name) VALUES (?) ON CONFLICT (name) DO UPDATE SET in_use = 1 WHERE NOT in_use"
    db.executemany(add, [(name,) for name in names])
    return dict(db.execute("SELECT name, id FROM measures"))


def release_measures(db: Connection, ids: Iterable[int]) -> None:
    """Stop counting those of these measures that no design has, and then check the limit on their number."""
    unused = set(ids)
    for (packed,) in (
        db.execute("SELECT measures FROM designs WHERE measures != x'' ORDER BY id DESC") if unused else ()
    ):
        if not (unused := unused - unpack_measures(packed).keys()):
            break
    db.execute(f"UPDATE measures SET in_use = 0 WHERE id IN {AMONG}", (listed(unused),))
    limits.check_count("distinct measures in the castbook", measures_in_use(db), limits.MEASURES)


def used_ids(db: Connection, kind: str, *tables: str) -> NDArray[np.int32]:
    """The ids of the `features` or `measures` that the rows of these tables refer to."""
    packed = b"".join(cell for table in tables for (cell,) in db.execute(f"SELECT {kind} FROM {table}"))
    return np.unique(np.frombuffer(packed, FEATURE) if kind == "features" else np.frombuffer(packed, MEASURE)["id"])


def delete_unused_names(db: Connection) -> None:
    for kind in ("features", "measures"):
        used = used_ids(db, kind, "designs", "past_designs").tolist()
        db.execute(f"DELETE FROM {kind} WHERE id NOT IN {AMONG}", (listed(used),))
