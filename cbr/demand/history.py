"""From stored entries to one table of parts by weeks or months, in which only finished periods count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cbr.demand.coverage import missing_columns, settled_columns
from cbr.demand.returns import net_of_returns
from memory.derived.cache import Derived, Source
from memory.errors import InputError
from memory.periods import GRAINS, PER_YEAR, first_day, period_names, period_of, today, weekday
from memory.progress import stage
from memory.records import DemandBlock, Grain
from memory.store.demand import read_demand_blocks
from memory.texts import position

YEARS_READ = 10
"""Older demand says little about next year's, and one mistyped date must not make the table huge."""
_PARTS_AT_ONCE = 20_000  # bounds the memory taken
_LONGEST_QUIET = 10  # days without an order by which a list may reach past its entries
_PERIODS_NAMED = 6


@dataclass(frozen=True)
class DemandHistory:
    """`booked[i, t]` is the demand of `parts[i]` in period `start + t`; NaN if unknown. Parts are in order of id."""

    parts: Sequence[str]
    grain: Grain
    start: int
    booked: NDArray[np.float64]
    notes: tuple[str, ...] = ()

    @cached_property
    def demand(self) -> NDArray[np.float64]:
        """Net of returns, and so never negative."""
        return net_of_returns(self.booked, self.season)

    @property
    def season(self) -> int:
        return PER_YEAR[self.grain]

    @property
    def end(self) -> int:
        """The first period to come."""
        return self.start + self.booked.shape[1]

    def find(self, part: str) -> int | None:
        return position(self.parts, part)

    def last_names(self, periods: int) -> list[str]:
        return period_names(range(self.start, self.end)[-periods:], self.grain)

    def until(self, periods: int) -> "DemandHistory":
        """The history as it stood after its first `periods`, when later returns had not come in yet."""
        return replace(self, booked=self.booked[:, :periods])

    def thinned(self, every: int) -> "DemandHistory":
        return replace(self, parts=self.parts[::every], booked=self.booked[::every])

    def yearly(self, rows: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.float64]:
        """Demand in the latest year, scaled up where part of it is unknown; NaN where all of it is."""
        year = self.demand[rows, -self.season :]
        with np.errstate(invalid="ignore"):
            return np.nansum(year, axis=1) * self.season / (~np.isnan(year)).sum(axis=1)


def coarsest_grain(blocks: Sequence[DemandBlock]) -> Grain:
    return GRAINS[max((GRAINS.index(block.grain) for block in blocks), default=0)]


def sum_up(parts: Sequence[str], blocks: Sequence[DemandBlock], grain: Grain, periods: range) -> NDArray[np.float64]:
    """Demand by part and period. A stated total outranks the days or weeks within it, so nothing counts twice."""
    demand = np.full((len(parts), len(periods)), np.nan)
    for block in sorted(blocks, key=lambda block: GRAINS.index(block.grain)):
        finer = demand[block.rows] if len(blocks) > 1 else None
        if block.grain == grain:
            _enter(demand, block, periods)
        else:
            _enter_sums(demand, block, grain, periods)
        if finer is not None:
            demand[block.rows] = np.where(np.isnan(demand[block.rows]), finer, demand[block.rows])
    return demand


def build_history(parts: Sequence[str], blocks: Sequence[DemandBlock], grain: Grain | None = None) -> DemandHistory:
    """By default weeks where demand was given in weeks, and otherwise months."""
    coarsest = coarsest_grain(blocks)
    grain = grain or ("week" if coarsest == "week" else "month")
    if grain == "week" and coarsest == "month":
        raise InputError.at("grain", "demand that was given by month cannot be split into weeks")
    spans = [span for block in blocks if (span := whole_periods(block, grain))]
    if not spans:
        notes = [f"No whole {grain} of demand is on record."]
        return DemandHistory(parts, grain, int(period_of(today(), grain)), np.empty((len(parts), 0)), tuple(notes))
    now = int(period_of(today(), grain))
    first, stop = min(span.start for span in spans), max(span.stop for span in spans)
    cut_short = first < now < stop and not _lies_ahead(blocks)
    stop = now if cut_short else stop
    periods = range(max(first, stop - YEARS_READ * PER_YEAR[grain]), stop)
    demand = sum_up(parts, blocks, grain, periods)
    kept = settled_columns(demand, PER_YEAR[grain], cut_short)
    demand, periods = np.ascontiguousarray(demand[:, kept]), periods[kept]
    _forget_unlaunched(demand, blocks, int(first_day(periods.stop, grain)))
    latest = max(period_of(first_day(block.span.stop, block.grain) - 1, grain) for block in blocks)
    notes = []
    if len(missing := missing_columns(demand, PER_YEAR[grain])):
        demand[:, missing] = np.nan
        names = period_names(periods.start + missing, grain)
        listed = ", ".join(names[:_PERIODS_NAMED]) + " and others" * (len(names) > _PERIODS_NAMED)
        notes.append(f"No part has any demand in {listed}, so the figures are taken to be missing.")
    if latest >= periods.stop:
        notes.append(f"Demand from {period_names([periods.stop], grain)[0]} on is left out as unfinished.")
    return DemandHistory(parts, grain, periods.start, demand, tuple(notes))


def _forget_unlaunched(demand: NDArray[np.float64], blocks: Sequence[DemandBlock], end_day: int) -> None:
    """A part whose first entry lies beyond the history is new: that is not the same as having sold nothing."""
    launched = np.zeros(len(demand), bool)
    for block in blocks:
        launched[block.rows[block.periods[block.bounds[:-1]] <= period_of(end_day - 1, block.grain)]] = True
    demand[~launched] = np.nan


def whole_periods(block: DemandBlock, grain: Grain) -> range:
    """The periods that a block covers from their first working day to their last."""
    if block.grain == grain:
        return block.span
    first, stop = first_day([block.span.start, block.span.stop], block.grain).tolist()
    touched = period_of([first, stop - 1], grain).tolist()
    if block.grain == "day":
        first, stop = _with_quiet_days(block)
    whole = period_of([first - 1, stop], grain).tolist()
    return range(max(whole[0] + 1, touched[0]), min(whole[1], touched[1] + 1))


def _with_quiet_days(block: DemandBlock) -> tuple[int, int]:
    """An extract does not state its range: it may reach past its entries by days off, and by days quiet by chance."""
    span = block.span
    entries, weekdays = np.bincount(block.periods - span.start), weekday(span)
    by_weekday = np.bincount(weekdays, entries, minlength=7)
    days_off = by_weekday < by_weekday.max() / 10
    quiet_share = np.mean(entries[~days_off[weekdays]][-250:] == 0)  # in the last year
    quiet = sum(float(quiet_share) ** days > 0.05 for days in range(1, _LONGEST_QUIET + 1))
    first, stop = span.start - quiet, span.stop + quiet
    while days_off[weekday(first - 1)] or str(np.datetime64(first - 1, "D")).endswith("-01-01"):
        first -= 1
    while days_off[weekday(stop)]:
        stop += 1
    return first, stop


def _lies_ahead(blocks: Sequence[DemandBlock]) -> bool:
    """Whether much of the demand is dated after today: then the dates are a plan's, not open orders or mistakes."""
    dates = [(block.periods[block.quantities > 0], period_of(today(), block.grain)) for block in blocks]
    return sum((periods > now).sum() for periods, now in dates) > 0.1 * sum(len(periods) for periods, _ in dates)


def _enter(demand: NDArray[np.float64], block: DemandBlock, periods: range) -> None:
    if block.transactions:
        _fill_zeros(demand, block.rows, block.span, periods)
    for rows, owners, entries in _pieces(block):
        columns, quantities = block.periods[entries] - periods.start, block.quantities[entries]
        cells = rows[owners] * len(periods) + columns
        if block.span.start < periods.start or block.span.stop > periods.stop:
            inside = (columns >= 0) & (columns < len(periods))
            cells, quantities = cells[inside], quantities[inside]
        demand.reshape(-1)[cells] = quantities


def _enter_sums(demand: NDArray[np.float64], block: DemandBlock, grain: Grain, periods: range) -> None:
    whole = whole_periods(block, grain)
    if not (whole := range(max(whole.start, periods.start), min(whole.stop, periods.stop))):
        return
    edges = first_day(range(whole.start, whole.stop + 1), grain)
    column_of_day = np.repeat(np.arange(len(whole)), np.diff(edges))
    length = 7 if block.grain == "week" else 1  # a week that straddles two months is shared by its days

    def add_up(periods: NDArray, owners: NDArray, n_rows: int, values: NDArray) -> NDArray[np.float64]:
        sums = np.zeros(n_rows * len(whole))
        for offset in range(length):
            days = first_day(periods, block.grain) + offset - edges[0]
            inside = (days >= 0) & (days < len(column_of_day))
            sums += np.bincount(owners[inside] * len(whole) + column_of_day[days[inside]], values[inside], len(sums))
        return sums.reshape(n_rows, -1) / length

    # In a table, a part's period is known only if it has an entry in each column that falls into it.
    columns = np.unique(block.periods[:0] if block.transactions else block.periods)
    expected = add_up(columns, np.zeros(len(columns), np.int64), 1, np.ones(len(columns)))
    for rows, owners, entries in _pieces(block):
        sums = add_up(block.periods[entries], owners, len(rows), block.quantities[entries])
        if not block.transactions:
            stated = add_up(block.periods[entries], owners, len(rows), np.ones(len(owners)))
            sums[(stated < expected) | (stated == 0)] = np.nan
        demand[rows, whole.start - periods.start : whole.stop - periods.start] = sums


def _fill_zeros(demand: NDArray[np.float64], rows: NDArray[np.int64], span: range, periods: range) -> None:
    place = rows, slice(max(span.start - periods.start, 0), max(span.stop - periods.start, 0))
    demand[place] = np.nan_to_num(demand[place], copy=False)


def _pieces(block: DemandBlock) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64], slice]]:
    """Some parts at a time: their rows, each entry's place among them, and where the entries lie."""
    for start in range(0, len(block.rows), _PARTS_AT_ONCE):
        bounds = block.bounds[start : start + _PARTS_AT_ONCE + 1]
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        yield block.rows[start : start + _PARTS_AT_ONCE], owners, slice(bounds[0], bounds[-1])


def read_history(source: Source, *, grain: Grain | None = None) -> DemandHistory:
    with stage("Reading demand"):
        return build_history(*read_demand_blocks(source.db), grain)


def yearly_demand(source: Source) -> dict[str, float]:
    """Each part's demand in the castbook's latest twelve months, scaled up to a year where fewer are known."""
    history = read_history(source)
    return {part: year for part, year in zip(history.parts, history.yearly().tolist(), strict=True) if year == year}


def unfinished_periods() -> list[int]:
    """The present week and month. What is derived from demand leaves them out, and so expires with them."""
    return [int(period_of(today(), "week")), int(period_of(today(), "month"))]


DEMAND_HISTORY = Derived("demand history", ("demand",), read_history, valid_while=unfinished_periods, stored=False)
YEARLY_DEMAND = Derived("yearly demand", ("demand",), yearly_demand, valid_while=unfinished_periods)
