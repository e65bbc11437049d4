"""The analyses of demand, as derived data. Each lasts until the demand changes or a new week or month begins."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cbr.demand.conversion import Conversion, Negatives
from cbr.demand.directions import GROUPS, Rule
from cbr.demand.forecast import Forecasts
from cbr.demand.history import DEMAND_HISTORY, DemandHistory, unfinished_periods
from cbr.demand.results import Lender, PartDemand, Period
from memory import limits
from memory.derived.cache import Derived, Source
from memory.errors import LimitError
from memory.store.database import latest_change
from memory.store.demand import has_demand, no_demand
from memory.store.designs import read_part

if TYPE_CHECKING:
    import pandas as pd

    from cbr.demand.grouping import Grouping
    from cbr.demand.newcomers import Lending

HORIZON = 12
FORECAST_ROWS = 20_000_000


@dataclass(frozen=True)
class GroupingPlan:
    """How to group: around the `basis` parts, or up to `groups` picked ones, within each of `classes` by volume."""

    rule: Rule = field(default_factory=Rule)
    basis: tuple[str, ...] | None = None
    classes: int = 1
    groups: int = GROUPS
    grain: Period | None = None


_DEFAULT = GroupingPlan()


def _group(source: Source, plan: GroupingPlan) -> tuple[DemandHistory, "Grouping"]:
    from cbr.demand.grouping import group_parts

    history = source.get(DEMAND_HISTORY, grain=plan.grain)
    bases = None if plan.basis is None else rows_of(history, plan.basis)
    return history, group_parts(history, plan.rule, bases, plan.classes, plan.groups)


def _list_members(source: Source, *, plan: GroupingPlan = _DEFAULT) -> "pd.DataFrame":
    from cbr.demand.tables import members_table

    return members_table(*_group(source, plan))


def _list_groups(source: Source, *, plan: GroupingPlan = _DEFAULT) -> "pd.DataFrame":
    from cbr.demand.tables import groups_table

    return groups_table(*_group(source, plan))


def _verify(
    source: Source, *, plan: GroupingPlan = _DEFAULT, conversion: Conversion = "normal", negatives: Negatives = "shift"
) -> "pd.DataFrame":
    from cbr.demand.verify import errors_by_part

    return errors_by_part(*_group(source, plan), conversion, negatives)


def _backtest(source: Source, *, horizon: int | None, origins: int, grain: Period | None) -> "pd.DataFrame":
    from cbr.demand.backtest import backtest

    return backtest(source.get(DEMAND_HISTORY, grain=grain), horizon, origins)


def _forecast(source: Source, *, horizon: int = HORIZON, grain: Period | None = None) -> Forecasts:
    history = source.get(DEMAND_HISTORY, grain=grain)
    if horizon > (longest := max(FORECAST_ROWS // max(len(history.parts), 1), HORIZON)):
        raise LimitError.at("horizon", f"{len(history.parts):,} parts can be forecast {longest} periods ahead")
    return Forecasts.of(history, horizon)


def _lending(source: Source, *, horizon: int = HORIZON, grain: Period | None = None) -> "Lending":
    from cbr.demand.newcomers import Lending
    from memory.catalogue import CATALOGUE

    forecasts = source.get(FORECASTS, horizon=horizon, grain=grain)
    return Lending(
        source.cache.get(CATALOGUE).index, {forecasts.parts[row] for row in forecasts.with_history().tolist()}
    )


def _borrowers(
    source: Source, *, horizon: int = HORIZON, grain: Period | None = None
) -> tuple[dict[str, list[Lender]], int]:
    return source.get(_LENDING, horizon=horizon, grain=grain).for_all()


_declare = partial(Derived, valid_while=unfinished_periods)
GROUP_TABLES = {
    "part": _declare("demand groups by part", ("demand",), _list_members),
    "group": _declare("demand groups by group", ("demand",), _list_groups),
}
VERIFICATION = _declare("demand verification", ("demand",), _verify)
BACKTEST = _declare("backtest", ("demand",), _backtest)
FORECASTS = _declare("forecast", ("demand",), _forecast)
_LENDING = _declare("lending", ("parts", "demand"), _lending, stored=False)
_BORROWERS = _declare("forecast lenders", ("parts", "demand"), _borrowers)


def forecast_table(source: Source, horizon: int, parts: Sequence[str] | None, grain: Period | None) -> "pd.DataFrame":
    options = {"horizon": max(horizon, HORIZON), "grain": grain}
    forecasts, notes = source.get(FORECASTS, **options), []
    if parts is None:
        rows, can_lend = forecasts.with_history(), len(forecasts.parts) and latest_change(source.db, "parts")
        borrowers, without = source.get(_BORROWERS, **options) if can_lend else ({}, 0)
        if unknown := len(forecasts.parts) - len(rows):
            notes.append(f"Parts with demand on record, but none in a finished period: {unknown:,}.")
    else:
        found = {part: forecasts.find(part) for part in sorted(set(parts))}
        rows = np.array([row for row in found.values() if row is not None], np.int64)
        lacking = {part: _lenders(source, part, options) for part, row in found.items() if row is None}
        borrowers = {part: lenders for part, lenders in lacking.items() if lenders}
        without = len(lacking) - len(borrowers)
    if without:
        notes.append(f"Parts left out because neither they nor a similar part have demand: {without:,}.")
    return forecasts.table(rows, borrowers, horizon, notes)


def part_demand(source: Source, part: str, horizon: int, grain: Period | None) -> PartDemand:
    options = {"horizon": max(horizon, HORIZON), "grain": grain}
    forecasts = source.get(FORECASTS, **options)
    return forecasts.of_part(part, horizon, _lenders(source, part, options) if forecasts.find(part) is None else ())


def _lenders(source: Source, part: str, options: dict[str, Any]) -> list[Lender]:
    if not has_demand(source.db, part):
        read_part(source.db, part)  # refuses an unknown part
    return source.get(_LENDING, **options).lenders(part) if len(source.get(FORECASTS, **options).parts) else []


def rows_of(history: DemandHistory, parts: Sequence[str]) -> list[int]:
    rows = [history.find(limits.check_name("part", part)) for part in parts]
    if None in rows:
        raise no_demand(parts[rows.index(None)])
    return list(dict.fromkeys(row for row in rows if row is not None))
