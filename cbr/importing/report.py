"""What an import tells of itself."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr.importing.limits import PROBLEMS_LISTED
from cbr.importing.reading import Reading
from cbr.importing.results import ROLES, BadCell, ColumnReport, ImportReport, TableName
from memory.records import Tally
from memory.store.merge import Conflict

_SHOWN = 10
_ADVICE = {
    "prefer": "Where a person has changed the field too, set `prefer` to file or castbook.",
    "episodes": "Set `repeats` to add if these rows are further episodes, or to replace if they are corrections.",
    "prices": "These quotes have no date. Give the file dates to keep both, or set `repeats` to replace.",
    "demand": "Set `repeats` to add if these are further orders, or to replace if they are corrections.",
}


def report_of(table: TableName, readings: Sequence[Reading], tally: Tally, prices: Tally | None) -> ImportReport:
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
        tuple(column for reading in readings for column in _columns(reading)),
        ROLES[table],
        tuple(_problems(readings)),
        tuple(note for reading in readings for note in reading.table.notes),
        refused_rows=_refused_rows(refused) if refused else None,
    )


def refusal(readings: Sequence[Reading], *, can_skip: bool = True) -> str | None:
    """Why these files cannot be taken, if they cannot."""
    bad, faulty = sum(int(reading.bad.sum()) for reading in readings), any(reading.faults for reading in readings)
    skippable = bad < sum(map(len, readings))
    if not faulty and (not bad or (readings[0].options.skip_bad_rows and skippable)):
        return None
    lines = [f"{cell.place}: {cell.problem}" for cell in _problems(readings)[:_SHOWN]]
    if not faulty:
        hint = "; `skip_bad_rows` takes the rest" * (skippable and can_skip)
        lines.append(f"{bad:,} of {sum(map(len, readings)):,} rows cannot be read, so nothing was taken{hint}")
    return "\n".join(lines)


def with_conflicts(report: ImportReport, conflicts: Sequence[Conflict]) -> ImportReport:
    lines = [f"{each.record}: {each.problem}" for each in conflicts[:_SHOWN]]
    lines += [f"and {len(conflicts) - _SHOWN:,} more"] * (len(conflicts) > _SHOWN)
    options = {each.option for each in conflicts}
    advice = [_ADVICE[report.table if option == "repeats" else option] for option in sorted(options)]
    lines.append(f"nothing was taken, because the file and the castbook disagree. {' '.join(advice)}")
    return replace(report, refusal="\n".join(lines), conflicts=tuple(conflicts[:PROBLEMS_LISTED]), change=None)


def _problems(readings: Sequence[Reading]) -> list[BadCell]:
    """Bad cells may only follow from a fault of their whole column, so faults are listed alone."""
    faults = [fault for reading in readings for fault in reading.faults]
    cells = (cell for reading in readings for cell in sorted(set(reading.problems), key=_position))
    return (faults or list(cells))[:PROBLEMS_LISTED]


def _position(cell: BadCell) -> tuple[int, str, str]:
    return cell.row or 0, cell.column or "", cell.problem


def _columns(reading: Reading) -> list[ColumnReport]:
    return [
        ColumnReport(
            reading.table.file,
            use.column.header,
            use.role,
            use.chosen_by,
            use.stored_as,
            use.unit,
            tuple(text[:80] for text in list(dict.fromkeys(use.column.sample))[:3]),
            use.note,
        )
        for use in reading.uses
    ]


def _as_written(reading: Reading) -> pd.DataFrame:
    rows = np.flatnonzero(reading.bad)
    beyond = [column for column in reading.table.overflow if column.filled(rows).any()]
    columns = [*reading.table.columns, *beyond]
    cells = [column.cells(rows, typed=reading.table.separator == "") for column in columns]
    reasons = [f"row {reading.table.rows[row]}: {reading.reasons[row]}" for row in rows.tolist()]
    headers = [f"{c.header} ({c.unit})" if c.unit else c.header or "beyond the header [ignored]" for c in columns]
    return pd.DataFrame(dict(enumerate([*cells, reasons]))).set_axis([*headers, "problem [ignored]"], axis=1)


def _refused_rows(readings: Sequence[Reading]) -> pd.DataFrame:
    frames = [_as_written(reading) for reading in readings]
    if len(frames) > 1:
        frames = [frame.loc[:, ~frame.columns.duplicated()] for frame in frames]
    rows = pd.concat(frames, ignore_index=True)
    # Under another separator, 1.500 might be read another way.
    rows.attrs["separator"] = readings[0].table.separator or ";"
    return rows
