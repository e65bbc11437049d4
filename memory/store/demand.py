"""The demand table: for each part and grain, its periods and quantities as two packed arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.errors import InputError, NotFoundError
from memory.periods import BUSY, GRAINS, period_names, period_of
from memory.progress import stage
from memory.records import DemandBatch, DemandBlock, Grain, Tally
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.extracts import beyond_the_shorter

PERIOD, QUANTITY = np.dtype("<i4"), np.dtype("<f8")
CHUNK = 20_000
_PUT = "INSERT OR REPLACE INTO demand VALUES (?, ?, ?, ?, ?)"


class _Row(NamedTuple):
    transactions: bool
    periods: bytes
    quantities: bytes

    def entries(self) -> dict[int, float]:
        periods, quantities = np.frombuffer(self.periods, PERIOD), np.frombuffer(self.quantities, QUANTITY)
        return dict(zip(periods.tolist(), quantities.tolist(), strict=True))

    @classmethod
    def of(cls, transactions: bool, entries: dict[int, float]) -> "_Row":
        periods = sorted(entries)
        quantities = np.array([entries[period] for period in periods], QUANTITY)
        return cls(transactions, np.array(periods, PERIOD).tobytes(), quantities.tobytes())


def import_demand(db: Connection, batch: DemandBatch) -> Tally:
    """Store what a batch says of each part and period in place of what was there, and keep the rest. Counts parts."""
    tally, touched = Tally(), []
    if not len(batch.rows):
        return tally
    ends = period_of(np.array([[each.dates.min(), each.dates.max()] for each in batch.columns]), batch.grain)
    span = range(ends.min(), ends.max() + 1)
    with stage("Storing demand", len(batch.parts)) as advance:
        for given in _given_rows(batch):
            stored, rows = _read_rows(db, list(given), batch.grain), []
            for part, row in given.items():
                if old := stored.get(part):
                    if (row := _merged(old, row, span)) == old:
                        tally.unchanged += 1
                        continue
                    tally.changed += 1
                else:
                    tally.added += 1
                rows.append((part, batch.grain, *row))
                touched.append(part)
            db.executemany(_PUT, rows)
            advance(len(given))
    if batch.transactions and not tally.changed and not tally.unchanged:
        touched += _mark_shorter_list(db, batch, tally.added)
    note_change(db, "demand", touched)
    return tally


def put_demand(db: Connection, part: str, grain: Grain, period: int, quantity: float) -> None:
    """Set one period, which must be of a grain that the castbook keeps."""
    old = _read_rows(db, [part], grain).get(part)
    like = old or db.execute("SELECT transactions FROM demand WHERE grain = ? LIMIT 1", (grain,)).fetchone()
    if not like and (kept := db.execute("SELECT grain FROM demand LIMIT 1").fetchone()):
        raise InputError.at("period", f"this castbook keeps demand by {kept[0]}, not by {grain}")
    row = _Row.of(like[0] if like else grain == "day", (old.entries() if old else {}) | {period: quantity})
    if row != old:
        db.execute(_PUT, (part, grain, *row))
        note_change(db, "demand", [part])


def delete_demand(db: Connection, part: str, when: tuple[Grain, int] | None) -> int:
    """Delete a part's entry for one period, or all of its entries, and count them."""
    if when is None:
        sizes = db.execute("SELECT length(periods) FROM demand WHERE part = ?", (part,)).fetchall()
        if not sizes:
            raise no_demand(part)
        db.execute("DELETE FROM demand WHERE part = ?", (part,))
        note_change(db, "demand", [part])
        return sum(size for (size,) in sizes) // PERIOD.itemsize
    grain, period = when
    old = _read_rows(db, [part], grain).get(part)
    entries = old.entries() if old else {}
    if not old or entries.pop(period, None) is None:
        raise NotFoundError(f"part {part!r} has no demand on record for {period_names([period], grain)[0]}")
    if entries:
        db.execute(_PUT, (part, grain, *_Row.of(old.transactions, entries)))
    else:
        db.execute("DELETE FROM demand WHERE part = ? AND grain = ?", (part, grain))
    note_change(db, "demand", [part])
    return 1


def has_demand(db: Connection, part: str) -> bool:
    return db.execute("SELECT 1 FROM demand WHERE part = ?", (part,)).fetchone() is not None


def no_demand(part: str) -> NotFoundError:
    return NotFoundError(f"part {part!r} has no demand on record", {"part": ["has no demand on record"]})


def _read_rows(db: Connection, parts: Sequence[str], grain: Grain) -> dict[str, _Row]:
    query = f"SELECT part, transactions, periods, quantities FROM demand WHERE +grain = ? AND part IN {AMONG}"
    return {row[0]: _Row._make(row[1:]) for row in db.execute(query, (grain, listed(parts)))}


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


def _entries(batch: DemandBatch) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]]:
    """The row, day and quantity of each entry, some parts at a time, so that no copy is as large as the batch."""
    order = np.argsort(batch.rows, kind="stable")
    cuts = np.searchsorted(batch.rows, np.arange(0, len(batch.parts) + CHUNK, CHUNK), sorter=order)
    for low, high in pairwise(cuts):
        lines = order[low:high]
        rows = batch.rows[lines].astype(np.int64).repeat(len(batch.columns))
        days = np.column_stack([np.broadcast_to(each.dates, order.shape)[lines] for each in batch.columns]).ravel()
        quantities = np.column_stack([each.quantities[lines] for each in batch.columns]).ravel()
        if (given := batch.transactions | ~np.isnan(quantities)).any():
            yield rows[given], days[given].view(np.int64), quantities[given]


def _given_rows(batch: DemandBatch) -> Iterator[dict[str, _Row]]:
    """The batch as rows of the table, some parts at a time, with the entries of each period added up."""
    for rows, days, quantities in _entries(batch):
        period_of_day = period_of(np.arange(first := days.min(), days.max() + 1), batch.grain)
        periods = period_of_day[days - first]
        keys = (rows << 32) + (periods - period_of_day[0])
        by_key = np.argsort(keys, kind="stable")
        keys, quantities = keys[by_key], quantities[by_key]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        # Rounding keeps sums of fractions the same in whatever order a file lists them.
        sums = np.add.reduceat(np.nan_to_num(quantities), starts)
        sums = np.where(np.diff(starts, append=len(keys)) > 1, sums.round(9), sums)
        sums[np.logical_and.reduceat(np.isnan(quantities), starts)] = np.nan
        rows = keys[starts] >> 32
        bounds = np.flatnonzero(np.diff(rows, prepend=-1, append=-1))
        packed_periods, packed_sums = periods[by_key[starts]].astype(PERIOD).tobytes(), sums.astype(QUANTITY).tobytes()
        yield {
            batch.parts[row]: _Row(
                batch.transactions,
                packed_periods[start * PERIOD.itemsize : end * PERIOD.itemsize],
                packed_sums[start * QUANTITY.itemsize : end * QUANTITY.itemsize],
            )
            for row, (start, end) in zip(rows[bounds[:-1]].tolist(), pairwise(bounds.tolist()), strict=True)
        }


def _mark_shorter_list(db: Connection, batch: DemandBatch, added: int) -> list[str]:
    """After a list of only new parts: the end of one list must not be taken for the end of its parts' demand."""
    count = db.execute("SELECT count(*) FROM demand WHERE grain = ? AND transactions", (batch.grain,)).fetchone()[0]
    if min(added, count - added) < BUSY:
        return []
    parts, blocks = read_demand_blocks(db)
    block = next(each for each in blocks if each.transactions and each.grain == batch.grain)
    names, new = np.array(parts, object)[block.rows], set(batch.parts)
    shorter, periods = beyond_the_shorter(block, np.array([name in new for name in names]))
    marked, blanks = names[shorter].tolist() if periods else [], dict.fromkeys(periods, np.nan)
    rows = _read_rows(db, marked, batch.grain).items()
    db.executemany(_PUT, ((part, batch.grain, *_Row.of(True, blanks | row.entries())) for part, row in rows))
    return marked


def _period_at(row: _Row, place: int) -> int:
    return int(np.frombuffer(row.periods, PERIOD)[place])


def _merged(old: _Row, new: _Row, span: range) -> _Row:
    """`span` is that of the whole batch. A blank never replaces a figure."""
    if old == new:
        return old
    if (old.transactions or not new.transactions) and _period_at(old, -1) < _period_at(new, 0):
        return _Row(old.transactions, old.periods + new.periods, old.quantities + new.quantities)
    before, given = old.entries(), new.entries()
    figures = {period: quantity for period, quantity in given.items() if quantity == quantity}
    if old.transactions:
        if new.transactions:  # its silence fills the blanks within its dates
            before = {period: was for period, was in before.items() if was == was or period not in span}
        return _Row.of(True, given | before | figures)
    if not new.transactions or (given.keys() | before.keys() >= set(span) and figures.keys() <= before.keys()):
        return _Row.of(False, before | figures)
    # A list carries on from a table: from now on silence means zero, so the table's blanks must be written out.
    blanks = dict.fromkeys(range(min(before), span.start), np.nan)
    return _Row.of(True, blanks | given | before | figures)
