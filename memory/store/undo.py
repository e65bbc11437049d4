"""Undoing a change: a new change that gives each field its earlier value."""

from operator import attrgetter
from typing import Any

from memory.errors import ConflictError, NotFoundError
from memory.store import packing
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.fields import RecordFields, as_json, differing, fields_of
from memory.store.history import Change
from memory.store.merge import overrides_of
from memory.store.revisions import find_revision, mark_latest, read_revisions
from memory.store.tables import ALIASES, DESIGNS, EPISODES, MODEL_MEASURES, RECORD_TABLES, SAVED, RecordTable
from memory.store.versions import delete_rows, put_rows, read_rows, read_versions

_LISTED = 20


def undo_change(db: Connection, change: Change) -> None:
    """Raises, listing them, if later changes have touched the same fields or depend on its records."""
    undo = _Undo(db, change)
    tables = [table for table in RECORD_TABLES if table.label in change.rows]
    db.execute("PRAGMA defer_foreign_keys = ON")
    removed = {table: undo.restore(table) for table in tables}
    for table in reversed(tables):
        undo.remove(table, removed[table])
    undo.find_orphans()
    if undo.obstacles:
        lines = [f"{record}: {'; '.join(reasons)}" for record, reasons in list(undo.obstacles.items())[:_LISTED]]
        lines += [f"and {len(undo.obstacles) - _LISTED:,} more"] * (len(undo.obstacles) > _LISTED)
        lead = f"change {change.change} cannot be undone until these later changes are:"
        raise ConflictError("\n".join([lead, *lines]), dict(list(undo.obstacles.items())[:1000]))
    if not db.written:
        raise ConflictError(f"there is nothing of change {change.change} left to undo")
    undo.finish()


class _Undo:
    def __init__(self, db: Connection, change: Change) -> None:
        self.db, self.change = db, change
        self.obstacles: dict[str, list[str]] = {}
        self._parts: dict[str, set[str]] = {}
        self._designs: set[int] = set()
        self._episodes: set[str] = set()
        self._measures: set[int] = set()

    def restore(self, table: RecordTable) -> list[Any]:
        """Put back the rows that the change replaced or deleted. Returns those that it added."""
        fields, number = fields_of(self.db, table), self.change.change
        restored: list[Any] = []
        added: list[Any] = []
        for (_, key), (before, after) in read_versions(self.db, table, range(number, number + 1), blobs=True).items():
            found = read_rows(self.db, table, table.by_key, key if table.key[1:] else [key])
            present = found[0] if found else None
            row = before if _equal(present, after) else self._reverted(fields, before, after, present)
            if not _equal(row, present):
                (restored if row else added).append(row or present)
                self._note(fields, row, present)
        if table is DESIGNS:
            restored = self._without_taken(fields, restored)
        put_rows(self.db, table, restored)
        return added

    def remove(self, table: RecordTable, rows: list[Any]) -> None:
        keys: list[Any] = list(map(attrgetter(*table.key), rows))
        if table is EPISODES:
            self._list("attachments", f"episode IN {AMONG}", keys, "was attached later")
        if table is DESIGNS:
            delete_rows(self.db, MODEL_MEASURES, f"design IN {AMONG}", [listed(keys)])
        delete_rows(self.db, table, table.by_key, *(keys if table.key[1:] else zip(keys)))

    def find_orphans(self) -> None:
        parts, reason = set().union(*self._parts.values()), "would be left without its part or episode"
        for table in ("prices", "attachments"):
            self._list(table, f"part IN {AMONG} AND part NOT IN (SELECT part FROM designs)", parts, reason)
        self._list("episodes", f"design IN {AMONG} AND design NOT IN (SELECT id FROM designs)", self._designs, reason)
        gone = f"episode IN {AMONG} AND episode NOT IN (SELECT episode FROM episodes)"
        self._list("attachments", gone, self._episodes, reason)

    def finish(self) -> None:
        mark_latest(self.db, self._parts.get("parts", ()))
        self.db.execute(f"UPDATE measures SET in_use = 1 WHERE id IN {AMONG}", (listed(self._measures),))
        packing.release_measures(self.db, self._measures)
        for topic, parts in self._parts.items():
            note_change(self.db, topic, None if topic in (ALIASES.label, SAVED.label) else parts)
        if ALIASES.label in self._parts:
            note_change(self.db, "parts")

    def _reverted(self, fields: RecordFields, before: Any, after: Any, present: Any) -> Any:
        """The present row, with those fields as before that nobody has changed since."""
        if fields.table is SAVED and self.change.operation.startswith("import"):
            return present  # what a later import remembered of its columns stays
        if present is None:
            if before is not None:
                self._refuse(fields.name(before), "was deleted later")
            return None
        old, new, now = (fields.of(row) if row else {} for row in (before, after, present))
        touched = differing(old, new) if before and after else differing(old | new, now)
        if clashes := [
            name for name in touched if not (before and after) or now.get(name) not in (old.get(name), new.get(name))
        ]:
            for name in clashes:
                value = fields.text(now.get(name)) or "nothing"
                self._refuse(
                    fields.name(present), f"{fields.label(present, name)} is now {value} (last change {present.change})"
                )
            return present
        if not (before and after):
            return None if after else present
        try:
            row = fields.changed(present, {name: old.get(name) for name in touched})
        except NotFoundError as error:
            self._refuse(fields.name(present), error.message)
            return present
        return _with_earlier_overrides(row, before, after) if hasattr(row, "overrides") else row

    def _without_taken(self, fields: RecordFields, rows: list[Any]) -> list[Any]:
        stored = read_revisions(self.db, {row.part for row in rows})
        taken = {row.id for row in rows if (find_revision(stored.get(row.part, []), row.revision) or row).id != row.id}
        for row in rows:
            if row.id in taken:
                self._refuse(fields.name(row), "was added again later")
        return [row for row in rows if row.id not in taken]

    def _note(self, fields: RecordFields, *versions: Any) -> None:
        for row in filter(None, versions):
            self._parts.setdefault(fields.table.label, set()).add(fields.part(row) or "")
            if fields.table is DESIGNS:
                self._designs.add(row.id)
                self._measures.update(packing.unpack_measures(row.measures))
            elif fields.table is EPISODES:
                self._designs.add(row.design or 0)
            self._episodes.add(getattr(row, "episode", None) or "")

    def _list(self, name: str, where: str, values: Any, reason: str) -> None:
        table = next(table for table in RECORD_TABLES if table.name == name)
        fields = fields_of(self.db, table)
        for row in read_rows(self.db, table, where, [listed(values)]):
            self._refuse(fields.name(row), f"{reason} (change {row.change})")

    def _refuse(self, record: str, reason: str) -> None:
        self.obstacles.setdefault(record, []).append(reason)


def _equal(first: Any, second: Any) -> bool:
    return (first and first[:-1]) == (second and second[:-1])


def _with_earlier_overrides(row: Any, before: Any, after: Any) -> Any:
    old, new, now = map(overrides_of, (before, after, row))
    merged = now | {name: old.get(name) for name in differing(old, new) if now.get(name) == new.get(name)}
    return row._replace(overrides=as_json({name: override for name, override in merged.items() if override}))
