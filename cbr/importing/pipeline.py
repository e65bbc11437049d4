"""One import from start to end. A dry run takes the same steps, in a transaction that is undone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from cbr.importing.demand import plan_demand
from cbr.importing.episodes import plan_episodes
from cbr.importing.parts import plan_parts
from cbr.importing.prices import plan_prices
from cbr.importing.reading import Reading
from cbr.importing.remembered import dropped_fields, joint_key, layout_key, learned_layout
from cbr.importing.report import refusal, report_of, with_conflicts
from cbr.importing.results import FileSources, ImportOptions, ImportReport, RefusedImportError, TableName
from cbr.importing.roles import assign_roles, check_named
from cbr.importing.rows import ImportPlan
from cbr.importing.sources import open_tables
from cbr.importing.table import Column
from memory.progress import stage
from memory.records import Tally
from memory.store.columns import (
    FileLayout,
    KnownColumns,
    read_known_columns,
    read_layout,
    remember_columns,
)
from memory.store.database import Store
from memory.store.differences import preview
from memory.store.history import by_label, changing
from memory.store.merge import Merge
from memory.store.revisions import read_revisions

_ADDED_SHOWN = 20
_KEPT = "later edits and deletions that stay, since the file has not changed there: {:,}; `overwrite` replaces them"
_PLANS: dict[TableName, Callable[[Sequence[Reading]], ImportPlan]] = {
    "parts": plan_parts,
    "episodes": plan_episodes,
    "prices": plan_prices,
    "demand": plan_demand,
}


def import_table(store: Store, table: TableName, sources: FileSources, options: ImportOptions) -> ImportReport:
    readings, plan = prepare(store, table, sources, options)
    if any(reading.faults for reading in readings):
        return _refused(report_of(table, readings, Tally(), None))
    files = ", ".join(dict.fromkeys(reading.table.file for reading in readings))
    layout = joint_key(reading.layout.key for reading in readings)
    with changing(store, f"import {table}", source=files, layout=layout, create=True, dry_run=options.dry_run) as db:
        plan.check(db)
        if refusal(readings):
            return _refused(report_of(table, readings, Tally(), None))
        number = db.change or 0
        since = max(reading.layout.since or number for reading in readings)
        dropped = frozenset().union(*(dropped_fields(reading, table) for reading in readings))
        merge = Merge(db, layout, since, options.prefer, options.repeats, options.overwrite, dropped)
        tallies = plan.store(merge)
        if merge.kept:
            readings[-1].table.notes.append(_KEPT.format(merge.kept))
        report = report_of(table, readings, *tallies)
        if merge.conflicts:
            return _refused(with_conflicts(report, merge.conflicts))
        changes = tuple(preview(db, number, by_label(db.written), options.listed, _ADDED_SHOWN * options.dry_run))
        if not db.written:
            db.change = None  # a remembered layout alone is not worth a line in the history
        for reading in readings:
            chosen = {use.key: use.role for use in reading.uses if use.chosen_by == "option"}
            remember_columns(db, table, learned_layout(reading, table, number), chosen)
        return replace(report, change=None if options.dry_run else db.change, changes=changes)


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
            Reading(
                found,
                assign_roles(found, table, options, known, partial(_holds_parts, store)),
                options,
                known,
                _layout(store, layout_key(found, table)),
            )
            for found in tables
        ]
        return readings, _PLANS[table](readings)


def known_columns(store: Store, table: TableName) -> KnownColumns:
    return store.read_or(KnownColumns(), lambda db: read_known_columns(db, table))


def _layout(store: Store, key: str) -> FileLayout:
    return store.read_or(FileLayout(key), lambda db: read_layout(db, key))


def _holds_parts(store: Store, column: Column) -> bool:
    ids = set(column.sample[:100])
    return store.read_or(False, lambda db: len(read_revisions(db, ids)) * 2 > len(ids))


def _refused(report: ImportReport) -> ImportReport:
    """Raising undoes the transaction; that of a dry run is undone anyway."""
    if not report.dry_run:
        raise RefusedImportError(report)
    return report
