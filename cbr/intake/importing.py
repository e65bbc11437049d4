"""One import from start to end. A dry run takes the same steps, in a transaction that is undone."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from cbr.intake.demand import plan_demand
from cbr.intake.episodes import plan_episodes
from cbr.intake.limits import PROBLEMS_LISTED
from cbr.intake.parts import plan_parts
from cbr.intake.prices import plan_prices
from cbr.intake.reading import Reading
from cbr.intake.roles import assign_roles, check_named
from cbr.intake.rows import Plan
from cbr.intake.sources import open_tables
from cbr.intake.table import Column
from cbr.intake.terms import ROLES, BadCell, ImportReport, Options, RefusedImportError, Sources, TableName
from memory.errors import NotFoundError
from memory.progress import stage
from memory.records import Tally
from memory.store.columns import KnownColumns, read_known_columns, remember_roles
from memory.store.database import Store
from memory.store.parts import read_revisions

_PLANS: dict[TableName, Callable[[Sequence[Reading]], Plan]] = {
    "parts": plan_parts,
    "episodes": plan_episodes,
    "prices": plan_prices,
    "demand": plan_demand,
}
_SHOWN = 10


def import_table(store: Store, table: TableName, sources: Sources, options: Options) -> ImportReport:
    readings, plan = prepare(store, table, sources, options)
    if any(reading.faults for reading in readings):
        return _refused(table, readings)
    with store.writing(create=True, dry_run=options.dry_run) as db:
        plan.check(db)
        if refusal(readings):
            return _refused(table, readings)
        tallies = plan.store(db)
        chosen = {use.key: use.role for reading in readings for use in reading.uses if use.chosen_by == "option"}
        remember_roles(db, table, chosen)
    return _report(table, readings, *tallies)


def prepare(store: Store, table: TableName, sources: Sources, options: Options) -> tuple[list[Reading], Plan]:
    """Read and check the files, without holding up other writers."""
    options.check(table)
    tables = open_tables(sources, table, options)
    check_named(tables, table, options)
    known = known_columns(store, table)
    with stage("Checking the cells"):
        readings = [
            Reading(found, assign_roles(found, table, options, known, partial(_holds_parts, store)), options, known)
            for found in tables
        ]
        return readings, _PLANS[table](readings)


def known_columns(store: Store, table: TableName) -> KnownColumns:
    try:
        with store.reading() as db:
            return read_known_columns(db, table)
    except NotFoundError:
        return KnownColumns()


def refusal(readings: Sequence[Reading]) -> str | None:
    """Why these files cannot be taken, if they cannot."""
    bad, faulty = sum(int(reading.bad.sum()) for reading in readings), any(reading.faults for reading in readings)
    skippable = bad < sum(map(len, readings))
    if not faulty and (not bad or (readings[0].options.skip_bad_rows and skippable)):
        return None
    lines = [f"{cell.place}: {cell.problem}" for cell in _problems(readings)[:_SHOWN]]
    if not faulty:
        hint = "; --skip-bad-rows takes the rest" * skippable
        lines.append(f"{bad:,} of {sum(map(len, readings)):,} rows cannot be read, so nothing was taken{hint}")
    return "\n".join(lines)


def _holds_parts(store: Store, column: Column) -> bool:
    ids = set(column.sample[:100])
    try:
        with store.reading() as db:
            return len(read_revisions(db, ids)) * 2 > len(ids)
    except NotFoundError:
        return False


def _refused(table: TableName, readings: Sequence[Reading]) -> ImportReport:
    """Raising undoes the transaction; that of a dry run is undone anyway."""
    report = _report(table, readings, Tally(), None)
    if not report.dry_run:
        raise RefusedImportError(report)
    return report


def _problems(readings: Sequence[Reading]) -> list[BadCell]:
    """Bad cells may only follow from a fault of their whole column, so faults are listed alone."""
    faults = [fault for reading in readings for fault in reading.faults]
    cells = (cell for reading in readings for cell in sorted(set(reading.problems), key=_position))
    return (faults or list(cells))[:PROBLEMS_LISTED]


def _position(cell: BadCell) -> tuple[int, str, str]:
    return cell.row or 0, cell.column or "", cell.problem


def _report(table: TableName, readings: Sequence[Reading], tally: Tally, prices: Tally | None) -> ImportReport:
    faulty = any(reading.faults for reading in readings)
    refused = [reading for reading in readings if reading.bad.any() and not faulty]
    return ImportReport(
        table,
        readings[0].options.dry_run,
        refusal(readings),
        sum(map(len, readings)),
        tally.added,
        tally.changed,
        tally.unchanged,
        sum(int(reading.bad.sum()) for reading in refused),
        prices,
        tuple(column for reading in readings for column in reading.column_reports()),
        ROLES[table],
        tuple(_problems(readings)),
        tuple(note for reading in readings for note in reading.table.notes),
        _refused_rows(refused) if refused else None,
    )


def _refused_rows(readings: Sequence[Reading]) -> pd.DataFrame:
    frames = [reading.refused_rows() for reading in readings]
    if len(frames) > 1:
        frames = [frame.loc[:, ~frame.columns.duplicated()] for frame in frames]
    rows = pd.concat(frames, ignore_index=True)
    # Under another separator, 1.500 might be read another way.
    rows.attrs["separator"] = readings[0].table.separator or ";"
    return rows
