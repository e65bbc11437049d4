"""What a castbook remembers of a file's layout, so that the next file with its headers is read in the same way."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from cbr.importing.dates import parse_date
from cbr.importing.headers import period_text
from cbr.importing.reading import Reading
from cbr.importing.results import TableName
from cbr.importing.roles import SIZES, Use
from cbr.importing.table import Table
from memory.records import EPISODE_FACTS
from memory.store.columns import FileLayout
from memory.store.fields import features_field
from memory.vocabulary import measure_name


def layout_key(found: Table, table: TableName) -> str:
    """The order of the columns does not count, nor do those of periods, which change every month."""
    headers = (column.header for column in found.columns if not parse_date(period_text(column.header)))
    return joint_key([table, *map(measure_name, headers)])


def joint_key(keys: Iterable[str]) -> str:
    distinct = sorted(set(keys))
    return distinct[0] if len(distinct) == 1 else hashlib.blake2s(ascii(distinct).encode(), digest_size=6).hexdigest()


def learned_layout(reading: Reading, table: TableName, change: int) -> FileLayout:
    fields = {use.key: field for use in reading.uses if (field := _field(use, table))}
    units = {use.key: use.given_unit for use in reading.uses if use.given_unit}
    return replace(reading.layout, since=reading.layout.since or change, units=units, fields=fields, **reading.settled)


def dropped_fields(reading: Reading, table: TableName) -> set[str]:
    """Those that a column filled before the user gave it another role, and that no column fills now."""
    earlier = {reading.layout.fields.get(use.key) for use in reading.uses if use.chosen_by != "guess"}
    return {field for field in earlier - {_field(use, table) for use in reading.uses} if field}


def _field(use: Use, table: TableName) -> str | None:
    if table == "episodes":
        named = f"conditions.{use.stored_as}" if use.role in ("condition", "measure") else None
        return use.role if use.role in EPISODE_FACTS else named
    if table != "parts":
        return None
    if use.role in ("feature", "features", "flag"):
        return features_field(use.stored_as or "")
    if use.role in ("measure", *SIZES, "attribute"):
        return f"{'attributes' if use.role == 'attribute' else 'measures'}.{use.stored_as}"
    return use.role if use.role in ("name", "status", "price") else None
