"""Overpriced parts, wrong records and duplicates."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cbr.anomalies import shelving
from cbr.anomalies.answers import AnomaliesStored, ExpectedPrice, PriceVerdict
from cbr.front.base import Front
from cbr.question import asked_design
from memory import limits
from memory.errors import InputError
from memory.records import check_features
from memory.store.derived import derived_versions

if TYPE_CHECKING:
    import pandas as pd

    from cbr.anomalies.desk import Desk

MOST_RATES = 200
MOST_TOLERANCE = 0.25


class Anomalies(Front):
    def price_anomalies(
        self,
        features: Sequence[str] | None = None,
        *,
        recent_demand: bool = False,
        rates: Mapping[str, float] | None = None,
    ) -> "pd.DataFrame":
        """Every priced part beside its expected price and range: flagged ones first, by yearly saving.

        `features` and `recent_demand` limit the list. `rates` gives the worth of one unit of each other currency.
        """
        scope = check_features(features)
        return self._desk.listed(self._desk.prices(_check_rates(rates)), scope, recent_demand)

    def record_anomalies(self, features: Sequence[str] | None = None, *, recent_demand: bool = False) -> "pd.DataFrame":
        """Every measured part, most suspect first. A flagged one has the field at fault and a reason.

        `features` and `recent_demand` limit the list.
        """
        scope = check_features(features)
        return self._desk.listed(self._desk.records().drop(columns="family"), scope, recent_demand)

    def duplicates(
        self,
        features: Sequence[str] | None = None,
        *,
        recent_demand: bool = False,
        tolerance: float = shelving.TOLERANCE,
        rates: Mapping[str, float] | None = None,
    ) -> "pd.DataFrame":
        """Parts that another could replace, by yearly saving: the same features, and measures within `tolerance`."""
        scope = check_features(features)
        if not 0 <= (tolerance := limits.check_number("tolerance", tolerance)) <= MOST_TOLERANCE:
            raise InputError.at("tolerance", f"must be from 0 to {MOST_TOLERANCE} (0.01 is 1%), not {tolerance:g}")
        return self._desk.listed(self._desk.duplicates(_check_rates(rates), tolerance), scope, recent_demand)

    def expected_price(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        quantity: float | None = None,
        supplier: str | None = None,
        rates: Mapping[str, float] | None = None,
    ) -> ExpectedPrice:
        """What a piece of a design should cost in an order of `quantity`. Comparable parts fill in the rest."""
        design = asked_design(self._store, features, measures, part)
        quantity = design.measures.get("quantity") if quantity is None else quantity
        if quantity is not None and (quantity := limits.check_number("quantity", quantity)) <= 0:
            raise InputError.at("quantity", f"must be above zero, not {quantity:g}")
        return self._desk.expected_price(design, quantity, limits.check_text("supplier", supplier), _check_rates(rates))

    def price_verdict(self, part: str, *, rates: Mapping[str, float] | None = None) -> PriceVerdict:
        """Whether one part's price is fair, with the comparable parts."""
        return self._desk.price_verdict(limits.check_name("part", part), _check_rates(rates))

    def anomalies_stored(self) -> AnomaliesStored:
        """Which analyses are stored for the present records, and so answer at once."""
        prices, records, duplicates = (
            self._shelf.has(*place) for place in (shelving.PRICES, shelving.RECORDS, shelving.DUPLICATES)
        )
        with self._store.reading() as db:
            version = derived_versions(db).get(shelving.MODEL.name)
            recent = version is not None and shelving.bearable_lag(db, version) is not None
        return AnomaliesStored(prices, records, duplicates, recent or self._shelf.has(*shelving.MODEL))

    @cached_property
    def _desk(self) -> "Desk":
        from cbr.anomalies.desk import Desk

        return Desk(self._store, self._shelf)


def _check_rates(rates: Mapping[str, float] | None) -> dict[str, float]:
    if rates is None:
        return {}
    if not isinstance(rates, Mapping):
        raise InputError.at("rates", "must map currencies to numbers")
    limits.check_count("rates", rates, MOST_RATES)
    checked = {
        limits.check_name("rates", name).upper(): limits.check_number("rates", rate) for name, rate in rates.items()
    }
    if len(checked) < len(rates):
        raise InputError.at("rates", "one currency is given twice")
    if any(rate <= 0 for rate in checked.values()):
        raise InputError.at("rates", "must all be above zero")
    return checked
