"""The demand table: for each part and grain, its periods and quantities as two packed arrays."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from memory.errors import InputError, NotFoundError
from memory.periods import GRAINS, period_names
from memory.records import DemandBlock, Grain
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.fields import PERIOD, QUANTITY, entries_of, fields_of
from memory.store.merge import edited
from memory.store.tables import DEMAND, DemandRow
from memory.store.versions import delete_rows, put_rows, read_rows


def put_demand(db: Connection, part: str, grain: Grain, period: int, quantity: float) -> None:
    """Set one period, which must be of a grain that the castbook keeps."""
    old = demand_rows(db, [part], grain).get(part)
    like = db.execute("SELECT transactions FROM demand WHERE grain = ? LIMIT 1", (grain,)).fetchone()
    if not like and (kept := db.execute("SELECT grain FROM demand LIMIT 1").fetchone()):
        raise InputError.at("period", f"this castbook keeps demand by {kept[0]}, not by {grain}")
    _edit(db, old or DemandRow(part, grain, like[0] if like else grain == "day"), period, quantity)


def delete_demand(db: Connection, part: str, when: tuple[Grain, int] | None) -> int:
    """Delete a part's entry for one period, or all of its entries, and count them."""
    if when is None:
        if not (rows := read_rows(db, DEMAND, "part = ?", (part,))):
            raise no_demand(part)
        delete_rows(db, DEMAND, "part = ?", (part,))
        note_change(db, "demand", [part])
        return sum(len(entries_of(row)) for row in rows)
    grain, period = when
    old = demand_rows(db, [part], grain).get(part)
    if not old or period not in entries_of(old):
        raise NotFoundError(f"part {part!r} has no demand on record for {period_names([period], grain)[0]}")
    _edit(db, old, period, None)
    return 1


def _edit(db: Connection, old: DemandRow, period: int, quantity: float | None) -> None:
    fields = fields_of(db, DEMAND)
    if (new := fields.changed(old, {str(period): quantity})) == old:
        return
    if new.periods:
        put_rows(db, DEMAND, [edited(fields, old, new)])
    else:
        delete_rows(db, DEMAND, DEMAND.by_key, old[:2])
    note_change(db, "demand", [old.part])


def has_demand(db: Connection, part: str) -> bool:
    return db.execute("SELECT 1 FROM demand WHERE part = ?", (part,)).fetchone() is not None


def no_demand(part: str) -> NotFoundError:
    return NotFoundError(f"part {part!r} has no demand on record", {"part": ["has no demand on record"]})


def demand_rows(db: Connection, parts: Iterable[str], grain: Grain) -> dict[str, DemandRow]:
    return {row.part: row for row in read_rows(db, DEMAND, f"+grain = ? AND part IN {AMONG}", (grain, listed(parts)))}


def read_demand_blocks(db: Connection) -> tuple[list[str], list[DemandBlock]]:
    found = []
    for grain in GRAINS:
        for transactions in (False, True):
            if not db.execute(
                "SELECT 1 FROM demand WHERE grain = ? AND transactions = ?", (grain, transactions)
            ).fetchone():
                continue
            # `+` keeps SQLite from the index: it serves the question above, but a scan in key order reads faster.
            query = "SELECT part, periods, quantities FROM demand WHERE +grain = ? AND +transactions = ? ORDER BY part"
            names, sizes, periods, quantities = [], [0], bytearray(), bytearray()
            for part, its_periods, its_quantities in db.execute(query, (grain, transactions)):
                names.append(part)
                periods += its_periods
                quantities += its_quantities
                sizes.append(len(periods))
            if names:
                arrays = np.frombuffer(periods, PERIOD), np.frombuffer(quantities, QUANTITY)
                bounds = np.array(sizes) // PERIOD.itemsize
                found.append((names, DemandBlock(grain, transactions, np.arange(len(names)), bounds, *arrays)))
    if len(found) == 1:
        return found[0][0], [found[0][1]]
    parts = sorted({part for names, _ in found for part in names})
    row_of = {part: row for row, part in enumerate(parts)}
    return parts, [replace(block, rows=np.array([row_of[part] for part in names])) for names, block in found]
