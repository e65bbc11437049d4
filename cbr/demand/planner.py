"""One castbook's demand analyses: each is worked out once, and kept until the records or the calendar move on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from cbr.demand.answers import Lender, PartDemand, Period
from cbr.demand.forecast import StoredForecast, forecast_bundle
from memory import limits
from memory.demand.directions import GROUPS, Rule
from memory.demand.history import History
from memory.demand.periods import period_of, today
from memory.errors import LimitError
from memory.progress import stage
from memory.shelf import Shelf
from memory.store.database import Connection, Store, latest_change
from memory.store.demand import has_demand, no_demand, read_history
from memory.store.derived import Bundle
from memory.store.designs import read_part

if TYPE_CHECKING:
    import pandas as pd

    from cbr.demand.newcomers import Lending
    from memory.catalogue import Catalogue
    from memory.demand.groups import Grouping

HORIZON = 12
FORECAST_ROWS = 20_000_000
_DEMAND = ("demand",)


@dataclass(frozen=True)
class Plan:
    """How to group: around the `basis` parts, or up to `groups` picked ones, within each of `classes` by volume."""

    rule: Rule = field(default_factory=Rule)
    basis: tuple[str, ...] | None = None
    classes: int = 1
    groups: int = GROUPS
    grain: Period | None = None


class Planner:
    def __init__(self, store: Store, shelf: Shelf, catalogue: Callable[[], "Catalogue"]) -> None:
        self._store, self._shelf, self._catalogue = store, shelf, catalogue
        self._history: tuple[object, History] | None = None
        self._lending: tuple[Catalogue, Bundle, Lending] | None = None

    def history(self, db: Connection, grain: Period | None) -> History:
        key, held = (latest_change(db, *_DEMAND), grain, _calendar()), self._history
        if held is None or held[0] != key:
            with stage("Reading demand"):
                held = self._history = key, read_history(db, grain)
        return held[1]

    def grouped(self, name: str, plan: Plan, tabulate: Callable[..., "pd.DataFrame"], *options: str) -> "pd.DataFrame":
        """The table that `tabulate` makes of the history, its grouping and `options`."""

        def build(db: Connection) -> "pd.DataFrame":
            history = self.history(db, plan.grain)
            return tabulate(history, _group(history, plan), *options)

        # Apart, so that a trial with other options does not displace what the pages show.
        name = name if plan == Plan() else f"{name}, as asked"
        return self._shelf.table(name, _DEMAND, [asdict(plan), options, _calendar()], build)

    def analysed(self, name: str, grain: Period | None, work: Callable[..., "pd.DataFrame"], *options: Any) -> Any:
        """The table that `work` makes of the history and `options`."""
        recipe = [grain, options, _calendar()]
        return self._shelf.table(name, _DEMAND, recipe, lambda db: work(self.history(db, grain), *options))

    def has_forecast(self) -> bool:
        return self._shelf.has("forecast", _DEMAND)

    def forecast(self, horizon: int, parts: Sequence[str] | None, grain: Period | None) -> "pd.DataFrame":
        bundle = self._forecast(horizon, grain)
        stored, notes = StoredForecast(bundle), []
        if parts is None:
            rows, (borrowers, without) = stored.with_history(), self._all_borrowers(bundle, grain)
            if unknown := len(stored.parts) - len(rows):
                notes.append(f"Parts with demand on record, but none in a finished period: {unknown:,}.")
        else:
            found = {part: stored.find(part) for part in sorted(set(parts))}
            rows = np.array([row for row in found.values() if row is not None], np.int64)
            lacking = {part: self._lenders(bundle, part) for part, row in found.items() if row is None}
            borrowers = {part: lenders for part, lenders in lacking.items() if lenders}
            without = len(lacking) - len(borrowers)
        if without:
            notes.append(f"Parts left out for want of demand, their own or a similar part's: {without:,}.")
        return stored.table(rows, borrowers, horizon, notes)

    def of_part(self, part: str, horizon: int, grain: Period | None) -> PartDemand:
        bundle = self._forecast(horizon, grain)
        stored = StoredForecast(bundle)
        return stored.of_part(part, horizon, self._lenders(bundle, part) if stored.find(part) is None else ())

    def _forecast(self, horizon: int, grain: Period | None) -> Bundle:
        horizon = max(horizon, HORIZON)

        def build(db: Connection) -> Bundle:
            history = self.history(db, grain)
            if horizon > (longest := max(FORECAST_ROWS // max(len(history.parts), 1), HORIZON)):
                raise LimitError.at("horizon", f"{len(history.parts):,} parts can be forecast {longest} periods ahead")
            return forecast_bundle(history, horizon) | {"version": latest_change(db, *_DEMAND)}

        name = "forecast" if (horizon, grain) == (HORIZON, None) else "forecast, as asked"
        return self._shelf.bundle(name, _DEMAND, [horizon, grain, _calendar()], build)

    def _lenders(self, bundle: Bundle, part: str) -> list[Lender]:
        with self._store.reading() as db:
            if not has_demand(db, part):
                read_part(db, part)
        return self._lending_for(bundle).lenders(part) if len(bundle["basis"]) else []

    def _all_borrowers(self, bundle: Bundle, grain: Period | None) -> tuple[dict[str, list[Lender]], int]:
        if not self._store.version("parts") or not len(bundle["basis"]):
            return {}, 0

        def build(_: Connection) -> Bundle:
            found, without = self._lending_for(bundle).for_all()
            lenders = {part: [list(vars(lender).values()) for lender in each] for part, each in found.items()}
            return {"lenders": lenders, "without": without}

        # The forecast's version too: demand may have been written since it was read.
        kept = self._shelf.bundle(
            "forecast lenders", ("parts", "demand"), [grain, bundle["version"], _calendar()], build
        )
        return {part: [Lender(*lender) for lender in each] for part, each in kept["lenders"].items()}, kept["without"]

    def _lending_for(self, bundle: Bundle) -> "Lending":
        from cbr.demand.newcomers import Lending

        catalogue, held = self._catalogue(), self._lending
        if held is None or held[0] is not catalogue or held[1] is not bundle:
            stored = StoredForecast(bundle)
            names = list(stored.parts)
            history = {names[row] for row in stored.with_history().tolist()}
            held = self._lending = catalogue, bundle, Lending(catalogue, history)
        return held[2]


def rows_of(history: History, parts: Sequence[str]) -> list[int]:
    rows = [history.find(limits.check_name("part", part)) for part in parts]
    if None in rows:
        raise no_demand(parts[rows.index(None)])
    return list(dict.fromkeys(row for row in rows if row is not None))


def _group(history: History, plan: Plan) -> "Grouping":
    from memory.demand.groups import group_parts

    bases = None if plan.basis is None else rows_of(history, plan.basis)
    return group_parts(history, plan.rule, bases, plan.classes, plan.groups)


def _calendar() -> list[int]:
    """The present week and month, which are unfinished."""
    return [int(period_of(today(), "week")), int(period_of(today(), "month"))]
