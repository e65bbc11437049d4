"""Every part's forecast, and the answers that are read from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cbr.demand.directions import Rule
from cbr.demand.history import DemandHistory
from cbr.demand.results import ComingPeriod, Lender, Membership, PartDemand, PastPeriod, or_none
from memory.designs import Floats, Ints
from memory.periods import period_names
from memory.texts import Texts, position

if TYPE_CHECKING:
    import pandas as pd

SHOWN_YEARS = 3


@dataclass(frozen=True, eq=False)
class Forecasts:
    """With each part's `recent` demand and its group, so that a part's page needs nothing else.

    `bands` has the shape (3, parts, periods): the forecast, its low and its high. `end` is the first period to come.
    """

    parts: Texts
    bands: Floats
    recent: NDArray[np.float32]
    basis: Ints
    matches: Ints
    chance: Floats
    compared: int
    grain: Any
    end: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, history: DemandHistory, horizon: int) -> "Forecasts":
        from cbr.demand.grouping import group_parts
        from cbr.demand.model import forecast_demand

        grouping = group_parts(history, Rule())
        bands = forecast_demand(history.demand, history.season, horizon, grouping.basis)
        recent = history.demand[:, -SHOWN_YEARS * history.season :].astype(np.float32)
        groups = grouping.basis, grouping.matches, grouping.chance, grouping.rule.periods
        return cls(Texts.of(history.parts), bands, recent, *groups, history.grain, history.end, history.notes)

    def find(self, part: str) -> int | None:
        """The row of a part that has a forecast of its own."""
        row = position(self.parts, part)
        return None if row is None or np.isnan(self.bands[0, row, 0]) else row

    def with_history(self) -> NDArray[np.int64]:
        return np.flatnonzero(~np.isnan(self.bands[0, :, 0]))

    def borrow(self, lenders: Sequence[Lender]) -> NDArray[np.float64]:
        """The lenders' weighted mean, in a band that holds all of theirs: a new part may sell like any of them."""
        forecast, low, high = self.bands[:, np.array([self.find(lender.part) for lender in lenders])]
        low, high = low.min(axis=0), high.max(axis=0)
        return np.stack([(np.array([lender.share for lender in lenders]) @ forecast).clip(low, high), low, high])

    def of_part(self, part: str, horizon: int, lenders: Sequence[Lender]) -> PartDemand:
        row = self.find(part)
        history: list[PastPeriod] = []
        group, band = None, self.borrow(lenders) if lenders else np.empty((3, 0))
        if row is not None:
            band, recent = self.bands[:, row], self.recent[row]
            # Through text, which gives the shortest number that is this float32.
            shown = zip(self._names(-len(recent), 0), map(float, recent.astype(str)), strict=True)
            history = [PastPeriod(period, or_none(demand)) for period, demand in shown]
            if (basis := self.basis[row]) >= 0:
                members, chance = int((self.basis == basis).sum()), or_none(float(self.chance[row]))
                group = Membership(self.parts[basis], members, int(self.matches[row]), self.compared, chance)
        coming = map(ComingPeriod, self._names(0, horizon), *band.tolist())
        facts = tuple(history), group, tuple(coming), tuple(lenders), self.notes
        return PartDemand(part, self.grain, *facts)

    def table(
        self, rows: NDArray[np.int64], borrowers: Mapping[str, Sequence[Lender]], horizon: int, notes: Sequence[str]
    ) -> "pd.DataFrame":
        """A row for each period of the parts in `rows` and of the `borrowers`, in order of part."""
        import pandas as pd

        from cbr.demand.tables import text_column

        names = text_column([*self.parts, *borrowers])
        bands, basis = self.bands[:, :, :horizon].take(rows, axis=1), self.basis[rows]
        if borrowers:
            borrowed = np.stack([self.borrow(lenders)[:, :horizon] for lenders in borrowers.values()], axis=1)
            rows = np.append(rows, len(self.parts) + np.arange(len(borrowers)))
            order = names[rows].argsort()
            bands = np.concatenate([bands, borrowed], axis=1).take(order, axis=1)
            rows, basis = rows[order], np.append(basis, np.full(len(borrowers), -1))[order]
        table = pd.DataFrame(
            {
                "part": names.take(rows.repeat(horizon)),
                "period": text_column(self._names(0, horizon)).take(np.tile(np.arange(horizon), len(rows))),
                **dict(zip(("forecast", "low", "high"), bands.reshape(3, -1), strict=True)),
                "basis": names.take(basis.repeat(horizon)),
                "borrowed": (rows >= len(self.parts)).repeat(horizon),
            },
            copy=False,
        )
        table.attrs = {"grain": self.grain, "horizon": horizon, "notes": [*self.notes, *notes]}
        return table

    def _names(self, start: int, stop: int) -> list[str]:
        """Period 0 is the first to come."""
        return period_names(range(self.end + start, self.end + stop), self.grain)
