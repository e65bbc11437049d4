"""Merging a batch of demand into what is stored."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from memory.periods import BUSY, period_of
from memory.progress import stage
from memory.records import DemandBatch, Tally
from memory.store.changes import note_change
from memory.store.database import Connection
from memory.store.demand import demand_rows, read_demand_blocks
from memory.store.extracts import beyond_the_shorter
from memory.store.fields import PERIOD, QUANTITY, UNKNOWN, Facts, as_json, entries_of, fields_of, with_entries
from memory.store.merge import Conflict, Merge, Override, digest, overrides_of
from memory.store.tables import DEMAND, DemandRow
from memory.store.versions import add_rows, deleted_rows, put_rows

CHUNK = 20_000


def import_demand(merge: Merge, batch: DemandBatch) -> Tally:
    """Store what a batch says of each part and period in place of what was there, and keep the rest. Counts parts."""
    db, tally, touched = merge.db, Tally(), []
    if not len(batch.rows):
        return tally
    state = _DemandImport(merge, batch)
    deleted = {row.part: row for row in deleted_rows(db, DEMAND, "delete demand") if row.grain == batch.grain}
    with stage("Storing demand", len(batch.parts)) as advance:
        for given in _given_rows(batch):
            stored, added, changed = demand_rows(db, given, batch.grain), [], []
            for part, row in given.items():
                if old := stored.get(part):
                    row = state.merged(old, row)
                    tally.count(changed=row[:5] != old[:5])
                    changed += [row] * (row != old)
                elif part in deleted and merge.stays_deleted(state.fields, deleted[part], state.fields.of(row)):
                    tally.unchanged += 1
                else:
                    added.append(row)
            tally.added += add_rows(db, DEMAND, added)
            put_rows(db, DEMAND, changed)
            touched += [row.part for row in added + changed]
            advance(len(given))
    # A list that mostly repeats what is stored is a newer extract, and its other figures are corrections.
    if len(state.doubtful) > state.repeated and not merge.repeats and not merge.overwrite:
        merge.conflicts += state.doubtful
    if batch.transactions and not tally.changed and not tally.unchanged:
        touched += _mark_shorter_list(db, batch, tally.added)
    note_change(db, "demand", touched)
    return tally


class _DemandImport:
    """Of a list's figures for periods that have one, `repeated` are the same and `doubtful` are not."""

    def __init__(self, merge: Merge, batch: DemandBatch) -> None:
        self.merge, self.fields = merge, fields_of(merge.db, DEMAND)
        ends = period_of(np.array([[each.dates.min(), each.dates.max()] for each in batch.columns]), batch.grain)
        self.span = range(ends.min(), ends.max() + 1)
        self.repeated = 0
        self.doubtful: list[Conflict] = []
        self.adds = merge.repeats == "add" and not self._is_stored(batch)

    def merged(self, old: DemandRow, new: DemandRow) -> DemandRow:
        if old.overrides is None:
            if old[:5] == new[:5] and not self.adds:
                self.repeated += len(new.periods) // PERIOD.itemsize
                return old
            if (old.transactions or not new.transactions) and _period_at(old, -1) < _period_at(new, 0):
                return old._replace(periods=old.periods + new.periods, quantities=old.quantities + new.quantities)
        stored, figures, overrides = self.fields.of(old), self._figures(new), overrides_of(old)
        known = {period: value for period, value in figures.items() if period in overrides or period in stored}
        if self.adds:
            summed = {period: value for period, value in known.items() if stored.get(period, UNKNOWN) != UNKNOWN}
            rest = {period: value for period, value in known.items() if period not in summed}
            merged = self.merge.row(self.fields, self._added(old, summed), rest)
        else:
            merged = self.merge.row(self.fields, old, known)
        settled = self.fields.of(merged)
        for period, value in known.items() if new.transactions else ():
            if settled.get(period) == stored.get(period):
                self.repeated += 1
            elif value and stored.get(period) not in (None, 0, UNKNOWN) and not (self.merge.prefer and overrides):
                texts = self.fields.text(stored[period]), self.fields.text(value)
                self.doubtful.append(Conflict(self.fields.name(old), self.fields.label(old, period), *texts, "repeats"))
        whole = _combined(old, new, self.span)._replace(overrides=merged.overrides)
        return self.fields.changed(whole, {period: settled.get(period) for period in known})

    def _figures(self, row: DemandRow) -> Facts:
        return {period: value for period, value in self.fields.of(row).items() if value != UNKNOWN}

    def _added(self, old: DemandRow, figures: Facts) -> DemandRow:
        """A sum counts as a person's edit, which neither of its lists may replace."""
        stored, overrides = self.fields.of(old), overrides_of(old)
        for period, value in figures.items():
            said = overrides[period].said if period in overrides else [digest(stored[period])]
            overrides[period] = Override([*said, digest(value)])
        sums = {period: stored[period] + value for period, value in figures.items()}
        return self.fields.changed(old, sums)._replace(overrides=as_json(overrides))

    def _is_stored(self, batch: DemandBatch) -> bool:
        """Whether the batch only repeats what is known of the stored periods, and so must not be added again."""
        for given in _given_rows(batch):
            rows = demand_rows(self.merge.db, given, batch.grain)
            for part, new in given.items():
                stored, overrides = (self.fields.of(rows[part]), overrides_of(rows[part])) if part in rows else ({}, {})
                for period, value in self._figures(new).items():
                    said = overrides[period].said if period in overrides else ()
                    if stored.get(period, UNKNOWN) not in (value, UNKNOWN) and digest(value) not in said:
                        return False
        return True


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


def _given_rows(batch: DemandBatch) -> Iterator[dict[str, DemandRow]]:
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
            batch.parts[row]: DemandRow(
                batch.parts[row],
                batch.grain,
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
    rows = demand_rows(db, marked, batch.grain).values()
    put_rows(db, DEMAND, [with_entries(row, blanks | entries_of(row)) for row in rows])
    return marked


def _period_at(row: DemandRow, place: int) -> int:
    return int(np.frombuffer(row.periods, PERIOD)[place])


def _combined(old: DemandRow, new: DemandRow, span: range) -> DemandRow:
    """`span` is that of the whole batch. A blank never replaces a figure."""
    before, given = entries_of(old), entries_of(new)
    figures = {period: quantity for period, quantity in given.items() if quantity == quantity}
    if old.transactions:
        if new.transactions:  # its silence fills the blanks within its dates
            before = {period: was for period, was in before.items() if was == was or period not in span}
        return with_entries(old, given | before | figures)
    if not new.transactions or (given.keys() | before.keys() >= set(span) and figures.keys() <= before.keys()):
        return with_entries(old, before | figures)
    # A list carries on from a table: from now on silence means zero, so the table's blanks must be written out.
    blanks = dict.fromkeys(range(min(before), span.start), np.nan)
    return with_entries(old._replace(transactions=True), blanks | given | before | figures)
