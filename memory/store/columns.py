"""What a castbook knows of the columns that it was filled from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from memory.records import Grain
from memory.store.database import Connection
from memory.store.packing import read_measure_names
from memory.store.saved import read_saved, write_saved
from memory.vocabulary import measure_name


@dataclass(frozen=True)
class KnownColumns:
    """`roles` are those that the user chose, by column. `labels` maps a source to the `label` in its `label: value`."""

    roles: Mapping[str, str] = field(default_factory=dict)
    measures: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    grain: Grain | None = None


def read_known_columns(db: Connection, table: str) -> KnownColumns:
    labels = db.execute(
        "SELECT source, substr(spelling, 1, instr(spelling, ':') - 1) AS label FROM features "
        "WHERE label != '' GROUP BY source, label ORDER BY min(id) DESC"
    )
    return KnownColumns(
        read_saved(db, f"roles of {table}", {}),
        frozenset(read_measure_names(db).values()),
        {source: label for source, label in labels if measure_name(label) == source},
        next((grain for (grain,) in db.execute("SELECT grain FROM demand LIMIT 1")), None),
    )


def remember_roles(db: Connection, table: str, roles: Mapping[str, str]) -> None:
    if roles:
        write_saved(db, f"roles of {table}", read_saved(db, f"roles of {table}", {}) | dict(roles))
