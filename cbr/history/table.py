"""The history as a table."""

from dataclasses import fields

import pandas as pd

from memory import limits
from memory.derived.cache import Derived, Source
from memory.errors import LimitError
from memory.progress import stage
from memory.store.differences import FieldChange, field_changes
from memory.store.history import newest_change, read_changes


def _build(source: Source, *, span: tuple[int, int], part: str | None, episode: str | None) -> pd.DataFrame:
    changes = read_changes(source.db, "WHERE change > ? AND change <= ?", *span)
    if not (part or episode) and (rows := sum(sum(each.rows.values()) for each in changes)) > limits.LISTED_RECORDS:
        raise LimitError(
            f"these changes wrote {rows:,} records, and the limit is {limits.LISTED_RECORDS:,}; "
            "ask for fewer with `since` and `until`, or export the tables"
        )
    with stage("Reading the history"):
        found = field_changes(source.db, changes, part, episode)
    table = pd.DataFrame({f.name: [getattr(each, f.name) for each in found] for f in fields(FieldChange)})
    table = table.astype({name: "int64" if name == "change" else "str" for name in table})
    for place, name in enumerate(("time", "user", "source", "interface", "operation"), 1):
        table.insert(place, name, table["change"].map({c.change: getattr(c, name) for c in changes}).astype("str"))
    table.attrs = {"newest": min(newest_change(source.db), span[1])}
    return table


# Held in memory, so that the pages of one answer are computed once.
CHANGE_TABLE = Derived("changes", ("history",), _build, stored=False)
