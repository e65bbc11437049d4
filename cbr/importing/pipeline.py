"""One import from start to end. A dry run takes the same steps, in a transaction that is undone."""

from collections.abc import Callable, Sequence
from functools import partial

from cbr.importing.demand import plan_demand
from cbr.importing.episodes import plan_episodes
from cbr.importing.parts import plan_parts
from cbr.importing.prices import plan_prices
from cbr.importing.reading import Reading
from cbr.importing.report import refusal, report_of
from cbr.importing.results import FileSources, ImportOptions, ImportReport, RefusedImportError, TableName
from cbr.importing.roles import assign_roles, check_named
from cbr.importing.rows import ImportPlan
from cbr.importing.sources import open_tables
from cbr.importing.table import Column
from memory.errors import NotFoundError
from memory.progress import stage
from memory.records import Tally
from memory.store.columns import KnownColumns, read_known_columns, remember_roles
from memory.store.database import Store
from memory.store.parts import read_revisions

_PLANS: dict[TableName, Callable[[Sequence[Reading]], ImportPlan]] = {
    "parts": plan_parts,
    "episodes": plan_episodes,
    "prices": plan_prices,
    "demand": plan_demand,
}


def import_table(store: Store, table: TableName, sources: FileSources, options: ImportOptions) -> ImportReport:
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
    return report_of(table, readings, *tallies)


def prepare(
    store: Store, table: TableName, sources: FileSources, options: ImportOptions
) -> tuple[list[Reading], ImportPlan]:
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


def _holds_parts(store: Store, column: Column) -> bool:
    ids = set(column.sample[:100])
    try:
        with store.reading() as db:
            return len(read_revisions(db, ids)) * 2 > len(ids)
    except NotFoundError:
        return False


def _refused(table: TableName, readings: Sequence[Reading]) -> ImportReport:
    """Raising undoes the transaction; that of a dry run is undone anyway."""
    report = report_of(table, readings, Tally(), None)
    if not report.dry_run:
        raise RefusedImportError(report)
    return report
