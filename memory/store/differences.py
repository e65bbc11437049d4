"""What changes did, field by field: for audits, for a record's own history, and for the preview of an import."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from memory.store.database import Connection
from memory.store.fields import differing, fields_of
from memory.store.history import Change, erased_changes, newest_change
from memory.store.tables import (
    ATTACHMENTS,
    DEMAND,
    DESIGNS,
    EPISODES,
    MODEL_MEASURES,
    PRICES,
    RECORD_TABLES,
    RecordTable,
)
from memory.store.versions import Versions, read_versions

_DESIGNS_OF_PART = "SELECT id FROM designs WHERE part = ? UNION SELECT id FROM past_designs WHERE part = ?"
_EPISODES_OF_PART = " UNION ".join(
    f"SELECT episode FROM {table} WHERE design IN ({_DESIGNS_OF_PART})" for table in (EPISODES.name, EPISODES.past)
)
_OF_PART = dict.fromkeys([DESIGNS, PRICES, DEMAND], "part = ?") | {
    EPISODES: f"episode IN ({_EPISODES_OF_PART})",
    ATTACHMENTS: f"(part = ? OR episode IN ({_EPISODES_OF_PART}))",
}
_OF_EPISODE = dict.fromkeys([EPISODES, ATTACHMENTS], "episode = ?")


@dataclass(frozen=True, slots=True)
class FieldChange:
    """One field of one record, before and after a change. `record` tells it from the part's others in the table."""

    change: int
    action: Literal["added", "changed", "deleted"]
    table: str
    part: str | None
    record: str
    field: str | None
    old: str | None
    new: str | None


def field_changes(
    db: Connection, changes: Sequence[Change] | None, part: str | None = None, episode: str | None = None
) -> list[FieldChange]:
    """Of consecutive changes, or with None of all: for all records, or for those of one `part` or one `episode`."""
    labels, numbers = {table.label for table in RECORD_TABLES}, range(erased_changes(db) + 1, newest_change(db) + 1)
    if changes is not None:
        labels = {label for change in changes for label in change.rows}
        numbers = range(changes[0].change, changes[-1].change + 1) if changes else range(0)
    tests = _OF_EPISODE if episode else _OF_PART if part else dict.fromkeys(RECORD_TABLES, "1")
    found: list[FieldChange] = []
    for table, where in tests.items():
        if table.label in labels and table is not MODEL_MEASURES:
            versions = read_versions(db, table, numbers, where, *[episode or part] * where.count("?"))
            found += _differences(db, table, versions)
    return sorted(found, key=lambda each: each.change)


def preview(db: Connection, change: int, labels: Collection[str], changed: int, added: int) -> list[FieldChange]:
    """What one change did to the first records of each table that it `changed` or deleted, and that it `added`."""
    found: list[FieldChange] = []
    for table in RECORD_TABLES:
        if table.label in labels and table is not MODEL_MEASURES:
            old = f"SELECT {table.keys} FROM {table.past} WHERE until = {change}"
            new = " UNION ALL ".join(
                f"SELECT {table.keys} FROM {name} WHERE change = {change} AND ({table.keys}) NOT IN ({old})"
                for name in (table.name, table.past)
            )
            for keys, limit in ((old, changed), (new, added)):
                where = f"({table.keys}) IN ({keys} LIMIT {limit})"
                found += _differences(
                    db, table, read_versions(db, table, range(change, change + 1), where) if limit else {}
                )
    return sorted(found, key=lambda each: each.action == "added")


def _differences(db: Connection, table: RecordTable, versions: Versions) -> Iterator[FieldChange]:
    fields = fields_of(db, table)
    for (change, _), (before, after) in versions.items():
        row, old, new = after or before, fields.of(before) if before else {}, fields.of(after) if after else {}
        action: Literal["added", "changed", "deleted"] = (
            "changed" if before and after else "added" if after else "deleted"
        )
        record = change, action, table.label, fields.part(row), fields.record(row)
        for name in (names := differing(old, new)):
            yield FieldChange(*record, fields.label(row, name), fields.text(old.get(name)), fields.text(new.get(name)))
        if not names and action != "changed":
            yield FieldChange(*record, None, None, None)
