"""Writing parts and their revisions."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from memory import limits
from memory.errors import ConflictError, LimitError, NotFoundError
from memory.progress import stage
from memory.records import FIRST_REVISION, LISTED, PartBatch, Tally, revision_order
from memory.store import packing
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.vocabulary import fold, measure_name

CHUNK = 200
"""Rows at a time. More would outlive a young collection, and make the garbage collector walk the whole batch."""


class DesignRow(NamedTuple):
    id: int | None
    part: str
    revision: str
    latest: bool
    name: str | None = None
    status: str | None = None
    features: bytes = b""
    measures: bytes = b""
    attributes: str | None = None


class _Given(NamedTuple):
    """One row of a batch. `features` has an entry for each source: packed, or None to keep what is stored."""

    part: str
    revision: str | None
    name: str | None
    status: str | None
    features: tuple[bytes | None, ...]
    measures: bytes
    attributes: dict[str, str] | None


_INSERT = f"INSERT INTO designs VALUES ({', '.join('?' * len(DesignRow._fields))})"
_UPDATE = "UPDATE designs SET name = ?, status = ?, features = ?, measures = ?, attributes = ? WHERE id = ?"


def read_revisions(db: Connection, parts: Iterable[str]) -> dict[str, list[DesignRow]]:
    """The stored revisions of each part that exists, oldest first."""
    found: dict[str, list[DesignRow]] = {}
    for row in db.execute(f"SELECT * FROM designs WHERE part IN {AMONG}", (listed(parts),)):
        found.setdefault(row[1], []).append(DesignRow._make(row))
    for revisions in found.values():
        if len(revisions) > 1:
            revisions.sort(key=_age)
    return found


def find_revision(revisions: Sequence[DesignRow], revision: str | None) -> DesignRow | None:
    """The named revision, or by default the latest."""
    if revision is None:
        return revisions[-1] if revisions else None
    wanted = fold(limits.check_name("revision", revision))
    return next((row for row in revisions if fold(row.revision) == wanted), None)


def require_revision(revisions: Sequence[DesignRow], part: str, revision: str | None) -> DesignRow:
    if found := find_revision(revisions, revision):
        return found
    if revisions:
        known = ", ".join(row.revision for row in revisions)
        raise NotFoundError(
            f"part {part!r} has no revision {revision!r}, only {known}", {"revision": ["not on record"]}
        )
    raise NotFoundError(f"there is no part {part!r}", {"part": ["not on record"]})


def import_parts(db: Connection, batch: PartBatch) -> Tally:
    """Merge a batch into the stored parts: what it does not mention is kept."""
    merge, rows = _PartMerge(db, batch), _given_rows(db, batch)
    with stage("Storing parts", len(batch.parts)) as advance:
        while chunk := list(islice(rows, CHUNK)):
            merge.store(chunk)
            advance(len(chunk))
    _mark_latest(db, merge.revised)
    note_change(db, "parts", merge.touched)
    return merge.tally


def put_part(
    db: Connection,
    part: str,
    revision: str | None,
    *,
    name: str | None,
    status: str | None,
    features: Sequence[str] | None,
    measures: Mapping[str, float] | None,
    attributes: Mapping[str, str] | None,
) -> None:
    """Add or correct one revision. None keeps what is stored; anything else, even if empty, replaces it."""
    revisions = read_revisions(db, [part]).get(part, [])
    stored = find_revision(revisions, revision)
    row = stored or _new_revision(part, revision, revisions)
    if name is not None:
        row = row._replace(name=name or None)
    if status is not None:
        row = row._replace(status=status or None)
    if features is not None:
        row = row._replace(features=_pack_listed(db, features, row.features))
    if measures is not None:
        ids = packing.measure_ids(db, measures)
        row = row._replace(measures=packing.pack_measures({ids[name]: value for name, value in measures.items()}))
    if attributes is not None:
        row = row._replace(attributes=_as_json(attributes))
    if row != stored:
        _write(db, [row])
        _mark_latest(db, [part])
        note_change(db, "parts", [part])
        before = packing.unpack_measures(stored.measures if stored else b"")
        packing.release_measures(db, before.keys() - packing.unpack_measures(row.measures))


def mark_cast(db: Connection) -> int:
    """Mark every part that is not a `design` as cast, and count those that were not marked before."""
    marked = db.execute("UPDATE designs SET status = 'cast' WHERE latest AND status IS NULL").rowcount
    if marked:
        note_change(db, "episodes")  # the evidence changed, but nothing that a search looks at
    return marked


def delete_part(db: Connection, part: str, revision: str | None, *, with_episodes: bool) -> int:
    """Delete one revision, or the whole part with its prices, demand and attachments. Counts the episodes lost."""
    revisions = read_revisions(db, [part]).get(part, [])
    named = require_revision(revisions, part, revision)
    deleted = revisions if revision is None else [named]
    ids = (listed(row.id or 0 for row in deleted),)
    episodes = db.execute(f"DELETE FROM episodes WHERE design IN {AMONG}", ids).rowcount
    if episodes and not with_episodes:
        raise ConflictError(
            f"deleting part {part!r} would delete its episodes too ({episodes}); to allow that, use `with_episodes`",
            {"with_episodes": ["is needed"]},
        )
    db.execute(f"DELETE FROM designs WHERE id IN {AMONG}", ids)
    packing.release_measures(db, (measure for row in deleted for measure in packing.unpack_measures(row.measures)))
    if len(deleted) == len(revisions):
        for table in ("prices", "demand", "attachments"):
            if db.execute(f"DELETE FROM {table} WHERE part = ?", (part,)).rowcount:
                note_change(db, table, [part])
    _mark_latest(db, [part])
    note_change(db, "parts", [part])
    note_change(db, "episodes", [part] * episodes)
    return episodes


class _PartMerge:
    """The state of one import."""

    def __init__(self, db: Connection, batch: PartBatch) -> None:
        self.db, self.sources = db, [measure_name(source) for source in batch.features]
        self.tally = Tally()
        self.touched: list[str] = []
        self.revised: set[str] = set()
        self._last_stored = db.execute("SELECT max(id) FROM designs").fetchone()[0] or 0
        self._source_of: dict[int, str] = {}

    def store(self, chunk: list[_Given]) -> None:
        stored = read_revisions(self.db, (given.part for given in chunk)) if self._last_stored else {}
        rows = []
        for given in chunk:
            # Rows of one file do not inherit from each other, so that their order changes nothing.
            revisions = [row for row in stored.get(given.part, ()) if (row.id or 0) <= self._last_stored]
            old = find_revision(revisions, given.revision) if revisions else None
            row = self._merged(old or _new_revision(given.part, given.revision, revisions), given)
            if row == old:
                self.tally.unchanged += 1
                continue
            if old:
                self.tally.changed += 1
            else:
                self.tally.added += 1
                if given.revision is not None:
                    self.revised.add(given.part)
            if len(row.features) > limits.FEATURES_PER_PART * packing.FEATURE.itemsize:
                raise LimitError.at(f"part {given.part!r}", f"has over {limits.FEATURES_PER_PART:,} features")
            rows.append(row)
            self.touched.append(given.part)
        _write(self.db, rows)

    def _merged(self, old: DesignRow, given: _Given) -> DesignRow:
        features, measures, attributes = b"".join(filter(None, given.features)), given.measures, old.attributes
        if old.features and old.features != features:
            features = self._merged_features(old.features, features, given)
        if old.measures and old.measures != measures:
            measures = packing.pack_measures(packing.unpack_measures(old.measures) | packing.unpack_measures(measures))
        if given.attributes:
            attributes = _as_json(json.loads(attributes or "{}") | given.attributes)
        return DesignRow(*old[:4], given.name or old.name, given.status or old.status, features, measures, attributes)

    def _merged_features(self, old: bytes, new: bytes, given: _Given) -> bytes:
        before = packing.unpack_features(old)
        if unseen := [feature for feature in before if feature not in self._source_of]:
            self._source_of.update((key, source) for key, (source, _) in packing.read_features(self.db, unseen).items())
        replaced = {source for source, cell in zip(self.sources, given.features, strict=True) if cell is not None}
        after = [feature for feature in before if self._source_of[feature] not in replaced]
        after += packing.unpack_features(new)
        return old if set(after) == set(before) else packing.pack_features(after)


def _given_rows(db: Connection, batch: PartBatch) -> Iterator[_Given]:
    given = {measure_name(name): values for name, values in batch.measures.items() if not np.isnan(values).all()}
    ids = packing.measure_ids(db, given)
    packing.release_measures(db, ())
    measures = {ids[name]: values for name, values in given.items()}
    features = [_packed_cells(db, measure_name(source), cells) for source, cells in batch.features.items()]
    attributes = (
        {name: value for name, value in zip(batch.attributes, values, strict=True) if value}
        for values in zip(*batch.attributes.values(), strict=True)
    )
    return map(
        _Given,
        batch.parts,
        *(repeat(None) if column is None else column for column in (batch.revisions, batch.names, batch.statuses)),
        zip(*features, strict=True) if features else repeat(()),
        packing.pack_measure_columns(measures, len(batch.parts)),
        attributes if batch.attributes else repeat(None),
    )


def _packed_cells(db: Connection, source: str, cells: Sequence[str | None]) -> Iterator[bytes | None]:
    ids = packing.FeatureIds(db, source)
    packed: dict[str | None, bytes | None] = {None: None}
    for cell in cells:
        if cell is not None and cell not in packed:
            packed[cell] = ids.pack(cell)
        yield packed[cell]


def _pack_listed(db: Connection, features: Sequence[str], before: bytes) -> bytes:
    """Pack a plain list. A feature keeps the source it had, and `material: X` belongs to a known column `material`."""
    sources = {
        fold(name): source for source, name in packing.read_features(db, packing.unpack_features(before)).values()
    }
    ids = []
    for feature in features:
        source = sources.get(fold(feature)) or _column_of(db, feature)
        ids.append(packing.FeatureIds(db, source)[feature])
    return packing.pack_features(ids)


def _column_of(db: Connection, feature: str) -> str:
    column, colon, _ = fold(feature).partition(":")
    in_use = "SELECT 1 FROM features WHERE folded > ? AND folded < ? AND source = ? LIMIT 1"
    known = colon and db.execute(in_use, (f"{column}:", f"{column};", measure_name(column))).fetchone()
    return measure_name(column) if known else LISTED


def _new_revision(part: str, revision: str | None, revisions: Sequence[DesignRow]) -> DesignRow:
    """A new revision starts as the one before it, but has not been cast yet; a design stays one."""
    revision = revision or FIRST_REVISION
    earlier = revisions and [row for row in revisions if revision_order(row.revision) < revision_order(revision)]
    return (
        earlier[-1]._replace(id=None, revision=revision, status="design" if earlier[-1].status == "design" else None)
        if earlier
        else DesignRow(None, part, revision, True)
    )


def _write(db: Connection, rows: Sequence[DesignRow]) -> None:
    db.executemany(_INSERT, [row for row in rows if row.id is None])
    db.executemany(_UPDATE, [(*row[4:], row.id) for row in rows if row.id is not None])


def _mark_latest(db: Connection, parts: Collection[str]) -> None:
    db.executemany(
        "UPDATE designs SET latest = ? WHERE id = ?",
        [
            (not row.latest, row.id)
            for revisions in read_revisions(db, parts).values()
            for row in revisions
            if row.latest != (row is revisions[-1])
        ],
    )


def _age(row: DesignRow) -> tuple[object, ...]:
    return revision_order(row.revision), row.revision


def _as_json(attributes: Mapping[str, str]) -> str | None:
    return json.dumps(dict(attributes), sort_keys=True, ensure_ascii=False) if attributes else None
