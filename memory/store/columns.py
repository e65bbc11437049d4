"""What a castbook knows of the columns that it was filled from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from memory.records import Grain
from memory.store.database import Connection
from memory.store.packing import measures_in_use
from memory.store.saved import read_saved, write_saved
from memory.vocabulary import measure_name


@dataclass(frozen=True)
class KnownColumns:
    """`roles` are those that the user chose, by column. `labels` maps a source to the `label` in its `label: value`."""

    roles: Mapping[str, str] = field(default_factory=dict)
    measures: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    grain: Grain | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    """The units that the user gave to columns of any file."""


@dataclass(frozen=True)
class FileLayout:
    """How files with certain headers are read, `since` the change that first imported one.

    `units` and `fields` are by column: the unit that the user gave it, and the field that it filled.
    """

    key: str
    since: int | None = None
    decimal: Any = None
    date_order: Any = None
    units: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=dict)


def read_known_columns(db: Connection, table: str) -> KnownColumns:
    labels = db.execute(
        "SELECT source, substr(spelling, 1, instr(spelling, ':') - 1) AS label FROM features "
        "WHERE label != '' GROUP BY source, label ORDER BY min(id) DESC"
    )
    return KnownColumns(
        read_saved(db, f"roles of {table}", {}),
        measures_in_use(db),
        {source: label for source, label in labels if measure_name(label) == source},
        next((grain for (grain,) in db.execute("SELECT grain FROM demand LIMIT 1")), None),
        read_saved(db, f"units of {table}", {}),
    )


def read_layout(db: Connection, key: str) -> FileLayout:
    return FileLayout(**read_saved(db, f"layout {key}", {"key": key}))


def remember_columns(db: Connection, table: str, layout: FileLayout, roles: Mapping[str, str]) -> None:
    write_saved(db, f"layout {layout.key}", asdict(layout))
    for name, chosen in ((f"roles of {table}", roles), (f"units of {table}", layout.units)):
        if chosen:
            write_saved(db, name, read_saved(db, name, {}) | dict(chosen))
