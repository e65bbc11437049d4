"""Writing and deleting single parts."""

from collections.abc import Mapping, Sequence

from memory.errors import ConflictError
from memory.records import LISTED
from memory.store import packing
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.fields import as_json, fields_of
from memory.store.merge import edited
from memory.store.revisions import find_revision, mark_latest, new_revision, read_revisions, require_revision
from memory.store.tables import ATTACHMENTS, DEMAND, DESIGNS, EPISODES, MODEL_MEASURES, PRICES
from memory.store.versions import delete_rows, put_rows, update_rows
from memory.vocabulary import fold, measure_name

CHUNK = 200
"""Rows at a time. More would outlive a young collection, and make the garbage collector walk the whole batch."""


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
    row = before = stored or new_revision(part, revision, revisions)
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
        row = row._replace(attributes=as_json(attributes))
    if row != stored:
        put_rows(db, DESIGNS, [edited(fields_of(db, DESIGNS), before, row)])
        mark_latest(db, [part])
        note_change(db, "parts", [part])
        had = packing.unpack_measures(before.measures)
        packing.release_measures(db, had.keys() - packing.unpack_measures(row.measures))


def mark_cast(db: Connection) -> int:
    """Mark every part that is not a `design` as cast, and count those that were not marked before."""
    marked = update_rows(db, DESIGNS, "status = 'cast'", "latest AND status IS NULL")
    if marked:
        note_change(db, "episodes")  # the evidence changed, but nothing that a search looks at
    return marked


def delete_part(db: Connection, part: str, revision: str | None, *, with_episodes: bool) -> int:
    """Delete one revision, or the whole part with its prices, demand and attachments. Counts the episodes lost."""
    revisions = read_revisions(db, [part]).get(part, [])
    named = require_revision(revisions, part, revision)
    deleted = revisions if revision is None else [named]
    ids = (listed(row.id or 0 for row in deleted),)
    delete_rows(db, ATTACHMENTS, f"episode IN (SELECT episode FROM episodes WHERE design IN {AMONG})", ids)
    episodes = delete_rows(db, EPISODES, f"design IN {AMONG}", ids)
    if episodes and not with_episodes:
        raise ConflictError(
            f"deleting part {part!r} would delete its episodes too ({episodes}); to allow that, use `with_episodes`",
            {"with_episodes": ["is needed"]},
        )
    delete_rows(db, MODEL_MEASURES, f"design IN {AMONG}", ids)
    delete_rows(db, DESIGNS, f"id IN {AMONG}", ids)
    packing.release_measures(db, (measure for row in deleted for measure in packing.unpack_measures(row.measures)))
    if len(deleted) == len(revisions):
        for table in (PRICES, DEMAND, ATTACHMENTS):
            if delete_rows(db, table, "part = ?", (part,)):
                note_change(db, table.label, [part])
    mark_latest(db, [part])
    note_change(db, "parts", [part])
    note_change(db, "episodes", [part] * episodes)
    return episodes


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
