"""From stored entries to one table of parts by weeks or months, in which only finished periods count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memory.demand.periods import GRAINS, PER_YEAR, first_day, period_names, period_of, today, weekday
from memory.demand.returns import net_of_returns
from memory.demand.settled import missing_columns, settled_columns
from memory.errors import InputError
from memory.records import Grain
from memory.texts import position

YEARS_READ = 10
"""Older demand says little about next year's, and one mistyped date must not make the table huge."""
_PARTS_AT_ONCE = 20_000
_LONGEST_QUIET = 10
_PERIODS_NAMED = 6


@dataclass(frozen=True)
class Ledger:
    """All entries of one grain and kind: part `rows[i]` has entries `bounds[i]` to `bounds[i + 1]`, oldest first.

    A NaN quantity says that the period is unknown. A period without an entry is unknown too, but in a ledger of
    `transactions` it had no demand if it lies between the ledger's first and last entry, of whichever part.
    """

    grain: Grain
    transactions: bool
    rows: NDArray[np.int64]
    bounds: NDArray[np.int64]
    periods: NDArray[np.int32]
    quantities: NDArray[np.float64]

    @cached_property
    def span(self) -> range:
        return range(self.periods[self.bounds[:-1]].min(), self.periods[self.bounds[1:] - 1].max() + 1)


@dataclass(frozen=True)
class History:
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

    def until(self, periods: int) -> "History":
        """The history as it stood after its first `periods`, when later returns had not come in yet."""
        return replace(self, booked=self.booked[:, :periods])

    def thinned(self, every: int) -> "History":
        return replace(self, parts=self.parts[::every], booked=self.booked[::every])

    def yearly(self, rows: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.float64]:
        """Demand in the latest year, scaled up where part of it is unknown; NaN where all of it is."""
        year = self.demand[rows, -self.season :]
        with np.errstate(invalid="ignore"):
            return np.nansum(year, axis=1) * self.season / (~np.isnan(year)).sum(axis=1)


def coarsest_grain(ledgers: Sequence[Ledger]) -> Grain:
    return GRAINS[max((GRAINS.index(ledger.grain) for ledger in ledgers), default=0)]


def sum_up(parts: Sequence[str], ledgers: Sequence[Ledger], grain: Grain, periods: range) -> NDArray[np.float64]:
    """Demand by part and period. A stated total outranks the days or weeks within it, so nothing counts twice."""
    demand = np.full((len(parts), len(periods)), np.nan)
    for ledger in sorted(ledgers, key=lambda ledger: GRAINS.index(ledger.grain)):
        finer = demand[ledger.rows] if len(ledgers) > 1 else None
        if ledger.grain == grain:
            _enter(demand, ledger, periods)
        else:
            _enter_sums(demand, ledger, grain, periods)
        if finer is not None:
            demand[ledger.rows] = np.where(np.isnan(demand[ledger.rows]), finer, demand[ledger.rows])
    return demand


def build_history(parts: Sequence[str], ledgers: Sequence[Ledger], grain: Grain | None = None) -> History:
    """By default weeks where demand was given in weeks, and otherwise months."""
    coarsest = coarsest_grain(ledgers)
    grain = grain or ("week" if coarsest == "week" else "month")
    if grain == "week" and coarsest == "month":
        raise InputError.at("grain", "demand that was given by month cannot be split into weeks")
    spans = [span for ledger in ledgers if (span := whole_periods(ledger, grain))]
    if not spans:
        notes = [f"No whole {grain} of demand is on record."]
        return History(parts, grain, int(period_of(today(), grain)), np.empty((len(parts), 0)), tuple(notes))
    now = int(period_of(today(), grain))
    first, stop = min(span.start for span in spans), max(span.stop for span in spans)
    cut_short = first < now < stop and not _lies_ahead(ledgers)
    stop = now if cut_short else stop
    periods = range(max(first, stop - YEARS_READ * PER_YEAR[grain]), stop)
    demand = sum_up(parts, ledgers, grain, periods)
    kept = settled_columns(demand, PER_YEAR[grain], cut_short)
    demand, periods = np.ascontiguousarray(demand[:, kept]), periods[kept]
    _forget_unlaunched(demand, ledgers, int(first_day(periods.stop, grain)))
    latest = max(period_of(first_day(ledger.span.stop, ledger.grain) - 1, grain) for ledger in ledgers)
    notes = []
    if len(missing := missing_columns(demand, PER_YEAR[grain])):
        demand[:, missing] = np.nan
        names = period_names(periods.start + missing, grain)
        listed = ", ".join(names[:_PERIODS_NAMED]) + " and others" * (len(names) > _PERIODS_NAMED)
        notes.append(f"No part has any demand in {listed}, so the figures are taken to be missing.")
    if latest >= periods.stop:
        notes.append(f"Demand from {period_names([periods.stop], grain)[0]} on is left out as unfinished.")
    return History(parts, grain, periods.start, demand, tuple(notes))


def _forget_unlaunched(demand: NDArray[np.float64], ledgers: Sequence[Ledger], end_day: int) -> None:
    """A part whose first entry lies beyond the history is new: that is not the same as having sold nothing."""
    launched = np.zeros(len(demand), bool)
    for ledger in ledgers:
        launched[ledger.rows[ledger.periods[ledger.bounds[:-1]] <= period_of(end_day - 1, ledger.grain)]] = True
    demand[~launched] = np.nan


def whole_periods(ledger: Ledger, grain: Grain) -> range:
    """The periods that a ledger covers from their first working day to their last."""
    if ledger.grain == grain:
        return ledger.span
    first, stop = first_day([ledger.span.start, ledger.span.stop], ledger.grain).tolist()
    touched = period_of([first, stop - 1], grain).tolist()
    if ledger.grain == "day":
        first, stop = _with_quiet_days(ledger)
    whole = period_of([first - 1, stop], grain).tolist()
    return range(max(whole[0] + 1, touched[0]), min(whole[1], touched[1] + 1))


def _with_quiet_days(ledger: Ledger) -> tuple[int, int]:
    """An extract does not state its range: it may reach past its entries by days off, and by days quiet by chance."""
    span = ledger.span
    entries, weekdays = np.bincount(ledger.periods - span.start), weekday(span)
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


def _lies_ahead(ledgers: Sequence[Ledger]) -> bool:
    """Whether much of the demand is dated after today: then the dates are a plan's, not open orders or slips."""
    dates = [(ledger.periods[ledger.quantities > 0], period_of(today(), ledger.grain)) for ledger in ledgers]
    return sum((periods > now).sum() for periods, now in dates) > 0.1 * sum(len(periods) for periods, _ in dates)


def _enter(demand: NDArray[np.float64], ledger: Ledger, periods: range) -> None:
    if ledger.transactions:
        _fill_zeros(demand, ledger.rows, ledger.span, periods)
    for rows, owners, entries in _pieces(ledger):
        columns, quantities = ledger.periods[entries] - periods.start, ledger.quantities[entries]
        cells = rows[owners] * len(periods) + columns
        if ledger.span.start < periods.start or ledger.span.stop > periods.stop:
            inside = (columns >= 0) & (columns < len(periods))
            cells, quantities = cells[inside], quantities[inside]
        demand.reshape(-1)[cells] = quantities


def _enter_sums(demand: NDArray[np.float64], ledger: Ledger, grain: Grain, periods: range) -> None:
    whole = whole_periods(ledger, grain)
    if not (whole := range(max(whole.start, periods.start), min(whole.stop, periods.stop))):
        return
    edges = first_day(range(whole.start, whole.stop + 1), grain)
    column_of_day = np.repeat(np.arange(len(whole)), np.diff(edges))
    length = 7 if ledger.grain == "week" else 1  # a week that straddles two months is shared by its days

    def add_up(periods: NDArray, owners: NDArray, n_rows: int, values: NDArray) -> NDArray[np.float64]:
        sums = np.zeros(n_rows * len(whole))
        for offset in range(length):
            days = first_day(periods, ledger.grain) + offset - edges[0]
            inside = (days >= 0) & (days < len(column_of_day))
            sums += np.bincount(owners[inside] * len(whole) + column_of_day[days[inside]], values[inside], len(sums))
        return sums.reshape(n_rows, -1) / length

    # In a table, a part's period is known only if it has an entry in each column that falls into it.
    columns = np.unique(ledger.periods[:0] if ledger.transactions else ledger.periods)
    expected = add_up(columns, np.zeros(len(columns), np.int64), 1, np.ones(len(columns)))
    for rows, owners, entries in _pieces(ledger):
        sums = add_up(ledger.periods[entries], owners, len(rows), ledger.quantities[entries])
        if not ledger.transactions:
            stated = add_up(ledger.periods[entries], owners, len(rows), np.ones(len(owners)))
            sums[(stated < expected) | (stated == 0)] = np.nan
        demand[rows, whole.start - periods.start : whole.stop - periods.start] = sums


def _fill_zeros(demand: NDArray[np.float64], rows: NDArray[np.int64], span: range, periods: range) -> None:
    place = rows, slice(max(span.start - periods.start, 0), max(span.stop - periods.start, 0))
    demand[place] = np.nan_to_num(demand[place], copy=False)


def _pieces(ledger: Ledger) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64], slice]]:
    """Some parts at a time: their rows, each entry's place among them, and where the entries lie."""
    for start in range(0, len(ledger.rows), _PARTS_AT_ONCE):
        bounds = ledger.bounds[start : start + _PARTS_AT_ONCE + 1]
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        yield ledger.rows[start : start + _PARTS_AT_ONCE], owners, slice(bounds[0], bounds[-1])
