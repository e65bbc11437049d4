"""The one way to write a record: its present version is kept as a past one first (system versioning).

A new row costs only the number of its change, so the history of a first import takes almost no room.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from memory.store.database import Connection
from memory.store.tables import RecordTable

Versions = dict[tuple[int, Any], list[Any]]
"""For each change and key: the row before it and the row after it. Either may be None."""


def add_rows(db: Connection, table: RecordTable, rows: Iterable[tuple], *, unless_there: bool = False) -> int:
    return _insert(db, table, rows, "ON CONFLICT DO NOTHING" if unless_there else "")


def put_rows(db: Connection, table: RecordTable, rows: Sequence[Any]) -> None:
    """Add each row, or replace the one with its key."""
    if not rows:
        return
    keys = map(attrgetter(*table.key), rows)
    db.executemany(_keeping(db, table, table.by_key), keys if table.key[1:] else zip(keys))
    replaced = (f"{column} = excluded.{column}" for column in table.row._fields if column not in ("id", *table.key))
    _insert(db, table, rows, f"ON CONFLICT ({table.keys}) DO UPDATE SET {', '.join(replaced)}")


def update_rows(db: Connection, table: RecordTable, assignment: str, where: str) -> int:
    db.execute(_keeping(db, table, where))
    updated = db.execute(f"UPDATE {table.name} SET {assignment}, change = {db.change} WHERE {where}")
    return _counted(db, table, updated.rowcount)


def delete_rows(db: Connection, table: RecordTable, where: str, *parameters: Sequence[Any]) -> int:
    """`where` is tried with each set of `parameters`."""
    db.executemany(_keeping(db, table, where), parameters)
    return _counted(db, table, db.executemany(f"DELETE FROM {table.name} WHERE {where}", parameters).rowcount)


def read_rows(db: Connection, table: RecordTable, where: str, parameters: Sequence[Any] = ()) -> list[Any]:
    return list(map(table.row._make, db.execute(f"SELECT * FROM {table.name} WHERE {where}", parameters)))


def read_versions(
    db: Connection, table: RecordTable, changes: range, where: str = "1", *parameters: Any, blobs: bool = False
) -> Versions:
    """What `changes` did to the rows that pass `where`."""
    columns = ", ".join("NULL" if name in table.blobs and not blobs else name for name in table.row._fields)
    within, key_of = f"BETWEEN {changes.start} AND {changes.stop - 1}", attrgetter(*table.key)
    until = "+until" if parameters else "until"  # `+` makes SQLite use the index of the record that is asked for
    query = (
        f"SELECT {columns}, 0 FROM {table.name} WHERE change {within} AND {where} UNION ALL "
        f"SELECT {columns}, until FROM {table.past} "
        f"WHERE {until} >= {changes.start} AND (until {within} OR change {within}) AND {where}"
    )
    versions: Versions = defaultdict(lambda: [None, None])
    for *values, end in db.execute(query, parameters * 2):
        row = table.row._make(values)
        if end in changes:
            versions[end, key_of(row)][0] = row
        if row.change in changes:
            versions[row.change, key_of(row)][1] = row
    return versions


def deleted_rows(db: Connection, table: RecordTable, operation: str) -> list[Any]:
    """The last versions of the records that `operation` deleted, and that have not come back."""
    deletions = [change for (change,) in db.execute("SELECT change FROM history WHERE operation = ?", (operation,))]
    if not deletions:
        return []
    query = (
        f"SELECT *, max(until) FROM {table.past} WHERE until >= ? AND ({table.keys}) NOT IN "
        f"(SELECT {table.keys} FROM {table.name}) GROUP BY {table.keys}"
    )
    wanted = set(deletions)
    return [table.row._make(row[:-2]) for row in db.execute(query, (deletions[0],)) if row[-1] in wanted]


def _keeping(db: Connection, table: RecordTable, where: str) -> str:
    """Outside a change nothing is kept, and within one only the version from before it."""
    earlier = f"change != {db.change}" if db.change else "0"
    return f"INSERT INTO {table.past} SELECT *, {db.change or 0} FROM {table.name} WHERE {earlier} AND ({where})"


def _insert(db: Connection, table: RecordTable, rows: Iterable[tuple], on_conflict: str) -> int:
    width = len(table.row._fields) - 1
    values = [f"?{place + 1}" for place in range(width)]
    if table.row._fields[0] == "id" and table.key != ("id",):  # a restored row keeps its place, if that is still free
        values[0] = f"(SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM {table.name} WHERE id = ?1))"
    statement = f"INSERT INTO {table.name} VALUES ({', '.join(values)}, {db.change or 0}) {on_conflict}"
    return _counted(db, table, db.executemany(statement, (row[:width] for row in rows)).rowcount)


def _counted(db: Connection, table: RecordTable, rows: int) -> int:
    if db.change and rows > 0:
        db.written[table.name] += rows
    return max(rows, 0)
