"""Demand groups and forecasts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from cbr.base import Operations
from cbr.demand.analyses import (
    BACKTEST,
    FORECASTS,
    GROUP_TABLES,
    HORIZON,
    VERIFICATION,
    GroupingPlan,
    forecast_table,
    part_demand,
    rows_of,
)
from cbr.demand.conversion import Conversion, Negatives
from cbr.demand.directions import GROUPS, Criterion, Rule
from cbr.demand.history import DEMAND_HISTORY
from cbr.demand.results import ConvertedGroup, DeletedDemand, DemandEntry, Level, PartDemand, Period
from memory import limits
from memory.errors import InputError
from memory.periods import parse_period, period_names
from memory.store import demand
from memory.store.history import changing

if TYPE_CHECKING:
    import pandas as pd

LONGEST_HORIZON = 156
MAX_GROUPS = 1_000
MAX_CLASSES = 10
MAX_ORIGINS = 24
MAX_CONVERTED = 20
_PLOTTED_MEMBERS = 5


class DemandOperations(Operations):
    def put_demand(self, part: str, period: str, quantity: float) -> DemandEntry:
        """Set a part's demand in a month (2024-03), week (2024-W11) or day (2024-03-05). A return is negative."""
        part, (grain, number) = limits.check_name("part", part), parse_period(period)
        quantity = limits.check_number("quantity", quantity)
        with changing(self._store, "edit demand", create=True) as db:
            demand.put_demand(db, part, grain, number, quantity)
        return DemandEntry(part, period_names([number], grain)[0], quantity)

    def delete_demand(self, part: str, period: str | None = None) -> DeletedDemand:
        """Delete what is on record for a part in one period or, if none is named, in all."""
        part, when = limits.check_name("part", part), None if period is None else parse_period(period)
        with changing(self._store, "delete demand") as db:
            return DeletedDemand(part, period, demand.delete_demand(db, part, when))

    def part_demand(self, part: str, horizon: int = HORIZON, *, grain: Period | None = None) -> PartDemand:
        """One part's recent demand, its group and its forecast. It is quick once `forecast` has run."""
        horizon = limits.check_whole("horizon", horizon, 1, LONGEST_HORIZON)
        with self._cache.reading() as source:
            return part_demand(source, limits.check_name("part", part), horizon, _check_grain(grain))

    def forecast(
        self, horizon: int = HORIZON, *, parts: Sequence[str] | None = None, grain: Period | None = None
    ) -> "pd.DataFrame":
        """The demand to come, with an 80% band from `low` to `high`: of every part, or of `parts`.

        A part without history has a forecast `borrowed` from its most similar parts. Demand given by day is forecast
        by month, unless `grain` is `week`.
        """
        horizon = limits.check_whole("horizon", horizon, 1, LONGEST_HORIZON)
        with self._cache.reading() as source:
            return forecast_table(source, horizon, _check_parts("parts", parts, limits.BATCH), _check_grain(grain))

    @property
    def has_forecast(self) -> bool:
        """Whether the forecast of the present demand is stored, so that `part_demand` will answer at once."""
        return self._cache.is_ready(FORECASTS)

    def backtest_demand(
        self, horizon: int | None = None, *, origins: int = 3, grain: Period | None = None
    ) -> "pd.DataFrame":
        """Forecast from earlier `origins` and score what came, beside simpler methods and the model without groups.

        `bias` is the excess of forecast over demand, and `coverage` what the 80% band held, both as shares. The
        horizon is by default a quarter of the history, and at most 12.
        """
        horizon = None if horizon is None else limits.check_whole("horizon", horizon, 1, LONGEST_HORIZON)
        origins = limits.check_whole("origins", origins, 1, MAX_ORIGINS)
        return self._cache.table(BACKTEST, horizon=horizon, origins=origins, grain=_check_grain(grain))

    def demand_groups(
        self,
        basis: Sequence[str] | None = None,
        *,
        criterion: Criterion = "fixed",
        periods: int = 12,
        min_matches: int | None = None,
        level: float | None = None,
        window: int = 3,
        classes: int = 1,
        groups: int = GROUPS,
        grain: Period | None = None,
        by: Level = "part",
    ) -> "pd.DataFrame":
        """Group the parts whose demand goes up and down with a `basis` part's, as a table `by` part or by group.

        They must agree in `min_matches` (by default three quarters) of the last `periods`. Up means above the `fixed`
        level (`level`, or the mean), the `moving` level (the period before) or the `average` of the `window` before,
        or at least the mean plus one `deviation`. Without `basis`, up to `groups` are picked in each of `classes` by
        yearly volume. `chance` is that of matching by luck.
        """
        limits.check_choice("by", by, get_args(Level))
        plan = _plan(Rule(criterion, periods, min_matches, level, window), basis, classes, groups, grain)
        return self._cache.table(GROUP_TABLES[by], plan=plan)

    def moves_like(
        self,
        part: str,
        most: int = 20,
        *,
        criterion: Criterion = "fixed",
        periods: int = 12,
        min_matches: int | None = None,
        level: float | None = None,
        window: int = 3,
        grain: Period | None = None,
    ) -> "pd.DataFrame":
        """Up to `most` parts whose demand matches this one's, closest first. The options are `demand_groups`'s."""
        from cbr.demand.tables import alike_table

        rule = Rule(criterion, periods, min_matches, level, window).checked()
        limits.check_whole("most", most, 1, limits.PAGE_SIZE)
        history = self._cache.get(DEMAND_HISTORY, grain=_check_grain(grain))
        return alike_table(history, rows_of(history, [part])[0], rule, most)

    def verify_demand(
        self,
        basis: Sequence[str] | None = None,
        *,
        conversion: Conversion = "normal",
        negatives: Negatives = "shift",
        criterion: Criterion = "fixed",
        periods: int = 12,
        min_matches: int | None = None,
        level: float | None = None,
        window: int = 3,
        classes: int = 1,
        groups: int = GROUPS,
        grain: Period | None = None,
        by: Level = "part",
    ) -> "pd.DataFrame":
        """MAD, MSE, MAPE and tracking signal of each part against its basis, before and after conversion.

        Parts that are not `matched` are set against the closest basis. `conversion` and `negatives` are those of
        `convert_demand`, and the other options those of `demand_groups`.
        """
        from cbr.demand.verify import errors_by_group

        limits.check_choice("by", by, get_args(Level))
        _check_conversion(conversion, negatives)
        plan = _plan(Rule(criterion, periods, min_matches, level, window), basis, classes, groups, grain)
        table = self._cache.table(VERIFICATION, plan=plan, conversion=conversion, negatives=negatives)
        return table if by == "part" else errors_by_group(table)

    def convert_demand(
        self,
        basis: str,
        parts: Sequence[str] | None = None,
        *,
        conversion: Conversion = "normal",
        negatives: Negatives = "shift",
        periods: int = 12,
        grain: Period | None = None,
    ) -> ConvertedGroup:
        """The last `periods` of some `parts` before and after they are given the scale of `basis`.

        `mean` conversion matches its mean, and `normal` its deviation too. If values turn negative, `shift` lifts all
        series alike and `clip` sets them to zero. By default the parts are the five that move most like the basis.
        """
        from cbr.demand.tables import alike_table
        from cbr.demand.verify import converted_group

        _check_conversion(conversion, negatives)
        rule, parts = Rule(periods=periods).checked(), _check_parts("parts", parts, MAX_CONVERTED)
        history = self._cache.get(DEMAND_HISTORY, grain=_check_grain(grain))
        if parts is None:
            parts = alike_table(history, rows_of(history, [basis])[0], rule, _PLOTTED_MEMBERS)["part"].tolist()
        return converted_group(history, rows_of(history, [basis, *parts]), periods, conversion, negatives)


def _plan(rule: Rule, basis: Sequence[str] | None, classes: int, groups: int, grain: Period | None) -> GroupingPlan:
    return GroupingPlan(
        rule.checked(),
        _check_parts("basis", basis, MAX_GROUPS),
        limits.check_whole("classes", classes, 1, MAX_CLASSES),
        limits.check_whole("groups", groups, 1, MAX_GROUPS),
        _check_grain(grain),
    )


def _check_parts(field: str, parts: Sequence[str] | None, most: int) -> tuple[str, ...] | None:
    """One id counts as a list of one, and an empty list as none given."""
    if parts is None:
        return None
    try:
        listed = [parts] if isinstance(parts, str) else list(parts)
    except TypeError:
        raise InputError.at(field, "must be a list of part ids") from None
    limits.check_count(field, listed, most)
    return tuple(limits.check_name(field, part) for part in listed) or None


def _check_grain(grain: Period | None) -> Period | None:
    if grain is not None:
        limits.check_choice("grain", grain, get_args(Period))
    return grain


def _check_conversion(conversion: Conversion, negatives: Negatives) -> None:
    limits.check_choice("conversion", conversion, get_args(Conversion))
    limits.check_choice("negatives", negatives, get_args(Negatives))
