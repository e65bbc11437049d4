"""A table of demand, wide or long, as a batch."""

import datetime
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from cbr.importing.dates import YEARS, Period
from cbr.importing.headers import period_text
from cbr.importing.reading import Reading
from cbr.importing.roles import Use
from cbr.importing.rows import Field, Fields, ImportPlan, Rows, group_rows, own_fields
from cbr.importing.table import Floats
from memory.records import DemandBatch, DemandColumn, Grain, Tally
from memory.store.demand_import import import_demand

_SUM = re.compile(r"(?i)total|sum|soma|gesamt|average|ytd|\b(q[1-4]|h[12]|fy\d*)\b|^\d{4}$")
_PLANNED = re.compile(r"(?i)forecast|fcst|plan|budget|prognose|previs[aã]o")
_YEAR = re.compile(r"\d{4}")
_DAY = datetime.timedelta(1)


def plan_demand(readings: Sequence[Reading]) -> ImportPlan:
    forms: set[tuple[Grain, bool]] = set()

    def read(reading: Reading) -> Fields:
        reading.require("part")
        _refuse_forecasts(reading)
        wide = bool(reading.one("period"))
        grain, fields = _read_wide(reading) if wide else _read_long(reading)
        forms.add((grain, wide))
        if len(forms) > 1:
            reading.fail(None, "has other periods or another shape than the file before it; import them one by one")
        return fields | own_fields(reading, lambda use: reading.ids(use, required=True), "part")

    rows = Rows(readings, read)
    if any(reading.faults for reading in readings):
        return ImportPlan(lambda merge: (Tally(), None))
    grain, wide = forms.pop()
    good = rows.good if len(rows.good) < len(rows) else slice(None)  # a slice copies nothing
    codes, parts = pd.factorize(rows["part"][good])
    if wide:
        years = rows["year"][good]
        columns = [DemandColumn(_starts(start, years), values[good]) for start, values in rows.named("period").items()]
        if repeats := len(codes) - group_rows(codes, years)[1]:
            rows.note(f"rows that repeat a part, whose demand was added up: {repeats:,}")
    else:
        columns = [DemandColumn(rows["date"][good].astype(np.int64).view("datetime64[D]"), rows["quantity"][good])]
    batch = DemandBatch(parts.tolist(), codes, columns, grain, transactions=not wide)
    if len(codes):
        rows.note(f"demand is kept by {grain}")
    if sum(np.nansum(column.quantities) for column in columns) < 0:
        rows.note("the quantities add up to less than zero: negative ones are returns, not goods issued")
    return ImportPlan(
        lambda merge: (import_demand(merge, batch), None), lambda db: rows.note_lost_zeros(db, batch.parts)
    )


def implied_grain(days: Collection[datetime.date], kept: Grain | None) -> Grain:
    """Spreadsheets turn months and weeks into dates. `kept` is the castbook's grain, which decides for few dates."""
    if kept != "day" or len(days) > 2:
        if all(day.day == 1 for day in days):
            return "month"
        if all((day + _DAY).day == 1 for day in days) and (len(days) > 1 or kept == "month"):
            return "month"
        if len({day.weekday() for day in days}) == 1 and (kept == "week" or (len(days) > 3 and kept != "day")):
            return "week"
    return "day"


def _read_wide(reading: Reading) -> tuple[Grain, Fields]:
    """With a column of years, the periods are those of the first year, and the field `year` counts from it."""
    uses, year = reading.all("period"), reading.one("year")
    texts, years = [period_text(use.name) for use in uses], _years(reading, year) if year else np.zeros(len(reading))
    if year:
        first = int(np.nanmin(years, initial=YEARS[-1]))
        texts, years = [f"{first}-{text}" for text in texts], years - first
    periods = reading.settle_dates(texts, uses[0])
    _check_years(reading, uses[0], texts, periods)
    grain, fields = _grain(reading, uses[0], periods), {("year", ""): Field(year, years)}
    if year and grain != "month":
        reading.fail(year, "can give the year only to columns of months")
    for use in reading.uses[reading.uses.index(uses[0]) : reading.uses.index(uses[-1])]:
        if use.role == "ignored" and use.chosen_by == "guess" and use.column.sample and not _SUM.search(use.name):
            reading.fail(
                use, "stands among the periods but is none; correct it, or give it the role ignored with `columns`"
            )
    for use, period in zip(uses, periods, strict=True):
        if not period:
            reading.fail(use, "is not a month, a week or a day; write it as 2024-03, 2024-W11 or 2024-03-05")
            continue
        use.stored_as = start = (period.start.replace(day=1) if grain == "month" else period.start).isoformat()
        if ("period", start) in fields:
            reading.clash([next(other for other in uses if other.stored_as == start), use], f"that {grain}")
        fields["period", start] = Field(use, _quantities(reading, use))
    return grain, fields


def _read_long(reading: Reading) -> tuple[Grain, Fields]:
    use = reading.one("date")
    if not use and not reading.one("quantity"):
        reading.fail(None, "needs a column for each period, headed as 2024-03 or Mar-24, or a date and a quantity")
    else:
        reading.require("date")
        reading.require("quantity")
    grain: Grain = "month"
    days = reading.numbers(None)
    if use:
        texts, codes, periods = reading.periods(use)
        _check_years(reading, use, texts, periods)
        grain = _grain(reading, use, periods)
        starts = np.array([period and period.start for period in periods], "datetime64[D]")
        days = np.where(np.isnat(starts), np.nan, starts.astype(np.int64))[codes]
        reading.refuse(np.isnan(days) & ~reading.bad, use, "has no date")
    quantities = own_fields(reading, lambda use: _quantities(reading, use), "quantity")
    return grain, quantities | {("date", ""): Field(use, days)}


def _years(reading: Reading, use: Use) -> Floats:
    years = use.column.each(lambda text: int(text) if _YEAR.fullmatch(text) else 0).astype(float)
    odd = (years < YEARS[0]) | (years > YEARS[-1])
    reading.refuse_cells(odd, use, "is not a year")
    return np.where(odd, np.nan, years)


def _starts(start: str, years: Floats) -> np.ndarray:
    """The first day of a wide table's period: one for all rows or, so many `years` later, one for each."""
    if not years.any():
        return np.array([start], "datetime64[D]")
    return (np.datetime64(start, "M") + 12 * years.astype(int)).astype("datetime64[D]")


def _check_years(reading: Reading, use: Use, texts: Sequence[str], periods: Sequence[Period | None]) -> None:
    """`01-Jan`, `08-Jan` and `15-Jan` are days without their year, though each alone reads as a month."""
    cells = zip(texts, periods, strict=True)
    months = [each.start.month for text, each in cells if each and each.grain == "month" and not _YEAR.search(text)]
    if len(months) > 2 and sum(month == after for month, after in pairwise(months)) * 2 >= len(months):
        reading.fail(use, "the periods seem to be days without a year; write each with its year in four digits")


def _refuse_forecasts(reading: Reading) -> None:
    """A planner's sheet has a row of forecasts below that of the demand, and the two must not be added up."""
    for use in reading.all("ignored"):
        kinds = set(use.column.sample) if use.chosen_by == "guess" else set()
        if (planned := next(filter(_PLANNED.fullmatch, sorted(kinds)), None)) and len(kinds) > 1:
            reading.fail(
                use,
                f"marks rows as {planned!r}; take them out or, to add them up, give it the role ignored with `columns`",
            )


def _quantities(reading: Reading, use: Use | None) -> np.ndarray:
    values = reading.numbers(use)
    return np.nan_to_num(values) if reading.options.blanks_are_zero else values


def _grain(reading: Reading, use: Use, periods: Sequence[Period | None]) -> Grain:
    given = {period for period in periods if period}
    grains = {period.grain for period in given}
    days = {period.start for period in given if period.grain == "day"}
    if days and not use.literal:
        grains = grains - {"day"} | {implied_grain(days, None if len(grains) > 1 else reading.known.grain)}
    if len(grains) > 1:
        reading.fail(use, f"the periods mix {' and '.join(f'{grain}s' for grain in sorted(grains))}; use one kind")
    return min(grains, default="month")
