"""Every part's forecast in the form in which it is stored, and the answers that are read from it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cbr.demand.answers import ComingPeriod, Lender, Membership, PartDemand, PastPeriod, or_none
from memory.demand.directions import Rule
from memory.demand.history import History
from memory.demand.periods import period_names
from memory.store.derived import Bundle
from memory.texts import Texts, position

if TYPE_CHECKING:
    import pandas as pd

SHOWN_YEARS = 3


def forecast_bundle(history: History, horizon: int) -> Bundle:
    """With each part's recent history and group, so that a part's page needs nothing else."""
    from cbr.demand.model import forecast_demand
    from memory.demand.groups import group_parts

    grouping = group_parts(history, Rule())
    return {
        **Texts.bundle("part", history.parts),
        "bands": forecast_demand(history.demand, history.season, horizon, grouping.basis),
        "recent": history.demand[:, -SHOWN_YEARS * history.season :].astype(np.float32),
        "basis": grouping.basis.astype(np.int32),
        "matches": grouping.matches.astype(np.int8),
        "chance": grouping.chance,
        "compared": grouping.rule.periods,
        "grain": history.grain,
        "end": history.end,
        "notes": list(history.notes),
    }


class StoredForecast:
    """Reads a `forecast_bundle`. `bands` has the shape (3, parts, periods): the forecast, its low and its high."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self.parts, self.bands = bundle, Texts(bundle, "part"), bundle["bands"]

    def find(self, part: str) -> int | None:
        """The row of a part that has a forecast of its own."""
        row = position(self.parts, part)
        return None if row is None or np.isnan(self.bands[0, row, 0]) else row

    def with_history(self) -> NDArray[np.int64]:
        return np.flatnonzero(~np.isnan(self.bands[0, :, 0]))

    def borrow(self, lenders: Sequence[Lender]) -> NDArray[np.float64]:
        """The lenders' weighted mean, in a band that holds all of theirs: a new part may sell like any of them."""
        forecast, low, high = self.bands[:, [self.find(lender.part) for lender in lenders]]
        low, high = low.min(axis=0), high.max(axis=0)
        return np.stack([(np.array([lender.share for lender in lenders]) @ forecast).clip(low, high), low, high])

    def of_part(self, part: str, horizon: int, lenders: Sequence[Lender]) -> PartDemand:
        bundle, row = self._bundle, self.find(part)
        history: list[PastPeriod] = []
        group, band = None, self.borrow(lenders) if lenders else np.empty((3, 0))
        if row is not None:
            band, recent = self.bands[:, row], bundle["recent"][row]
            # Through text, which gives the shortest number that is this float32.
            shown = zip(self._names(-len(recent), 0), map(float, recent.astype(str)), strict=True)
            history = [PastPeriod(period, or_none(demand)) for period, demand in shown]
            if (basis := bundle["basis"][row]) >= 0:
                members, chance = int((bundle["basis"] == basis).sum()), or_none(float(bundle["chance"][row]))
                group = Membership(self.parts[basis], members, int(bundle["matches"][row]), bundle["compared"], chance)
        coming = map(ComingPeriod, self._names(0, horizon), *band.tolist())
        facts = tuple(history), group, tuple(coming), tuple(lenders), tuple(bundle["notes"])
        return PartDemand(part, bundle["grain"], *facts)

    def table(
        self, rows: NDArray[np.int64], borrowers: Mapping[str, Sequence[Lender]], horizon: int, notes: Sequence[str]
    ) -> "pd.DataFrame":
        """A row for each period of the parts in `rows` and of the `borrowers`, in order of part."""
        import pandas as pd

        from cbr.demand.groups import text_column

        names = text_column([*self.parts, *borrowers])
        bands, basis = self.bands[:, :, :horizon].take(rows, axis=1), self._bundle["basis"][rows]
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
        table.attrs = {"grain": self._bundle["grain"], "horizon": horizon, "notes": [*self._bundle["notes"], *notes]}
        return table

    def _names(self, start: int, stop: int) -> list[str]:
        """Period 0 is the first to come."""
        return period_names(range(self._bundle["end"] + start, self._bundle["end"] + stop), self._bundle["grain"])
