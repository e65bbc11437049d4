"""Prices that are too high, and parts that another could replace."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cbr.base import Operations
from cbr.prices.results import TOLERANCE, AnomaliesStored, ExpectedPrice, PriceVerdict
from cbr.question import asked_design
from cbr.scope import rows_in_scope
from memory import limits
from memory.errors import InputError
from memory.records import check_features

if TYPE_CHECKING:
    import pandas as pd

MAX_RATES = 200
MAX_TOLERANCE = 0.25


class PriceOperations(Operations):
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
        from cbr.prices.analyses import PRICE_LIST
        from cbr.prices.verdicts import with_dear_suppliers

        scope, table = check_features(features), self._cache.table(PRICE_LIST, rates=_check_rates(rates))
        return with_dear_suppliers(rows_in_scope(self._cache, table, scope, recent_demand))

    def duplicates(
        self,
        features: Sequence[str] | None = None,
        *,
        recent_demand: bool = False,
        tolerance: float = TOLERANCE,
        rates: Mapping[str, float] | None = None,
    ) -> "pd.DataFrame":
        """Parts that another could replace, by yearly saving: the same features, and measures within `tolerance`."""
        from cbr.prices.analyses import DUPLICATES

        scope = check_features(features)
        if not 0 <= (tolerance := limits.check_number("tolerance", tolerance)) <= MAX_TOLERANCE:
            raise InputError.at("tolerance", f"must be from 0 to {MAX_TOLERANCE} (0.01 is 1%), not {tolerance:g}")
        table = self._cache.table(DUPLICATES, rates=_check_rates(rates), tolerance=tolerance)
        return rows_in_scope(self._cache, table, scope, recent_demand)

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
        from cbr.prices.analyses import expected_price
        from cbr.prices.estimate import Terms

        design = asked_design(self._store, features, measures, part)
        quantity = design.measures.get("quantity") if quantity is None else quantity
        if quantity is not None and (quantity := limits.check_number("quantity", quantity)) <= 0:
            raise InputError.at("quantity", f"must be above zero, not {quantity:g}")
        terms = Terms(quantity, limits.check_text("supplier", supplier))
        return expected_price(self._cache, design, terms, _check_rates(rates))

    def price_verdict(self, part: str, *, rates: Mapping[str, float] | None = None) -> PriceVerdict:
        """Whether one part's price is fair, with the comparable parts."""
        from cbr.prices.analyses import price_verdict

        return price_verdict(self._cache, limits.check_name("part", part), _check_rates(rates))

    def anomalies_stored(self) -> AnomaliesStored:
        """Which analyses are stored for the present records, and so answer at once."""
        from cbr.prices.analyses import DUPLICATES, PRICE_LIST, PRICE_MODEL
        from cbr.record_checks.operations import RECORD_LIST

        return AnomaliesStored(*map(self._cache.is_ready, (PRICE_LIST, RECORD_LIST, DUPLICATES, PRICE_MODEL)))


def _check_rates(rates: Mapping[str, float] | None) -> dict[str, float] | None:
    if rates is None:
        return None
    if not isinstance(rates, Mapping):
        raise InputError.at("rates", "must map currencies to numbers")
    limits.check_count("rates", rates, MAX_RATES)
    checked = {
        limits.check_name("rates", name).upper(): limits.check_number("rates", rate) for name, rate in rates.items()
    }
    if len(checked) < len(rates):
        raise InputError.at("rates", "one currency is given twice")
    if any(rate <= 0 for rate in checked.values()):
        raise InputError.at("rates", "must all be above zero")
    return checked or None
