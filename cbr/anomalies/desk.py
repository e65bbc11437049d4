"""The buyer's desk: works each analysis out from the records, keeps it, and answers from what is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr.anomalies import shelving
from cbr.anomalies.answers import Comparable, ExpectedPrice, PriceVerdict
from cbr.anomalies.estimate import Estimator, Terms
from cbr.anomalies.price_model import FEWEST_PRICED, PriceModel
from cbr.anomalies.prices import dear_suppliers, judge, price_table, supplier_notes, with_expectations
from cbr.anomalies.quotes import Money, choose_money, paid_quotes, priced, quantity_slope, read_quotes, yearly_usage
from cbr.question import Design
from cbr.scope import read_scope
from memory.designs import Designs, Floats
from memory.errors import InputError, NotFoundError
from memory.shelf import Shelf
from memory.store.aliases import read_vocabulary
from memory.store.changes import changes_since
from memory.store.database import Connection, Store, latest_change
from memory.store.demand import yearly_demand
from memory.store.derived import Bundle, derived_versions, load_derived
from memory.store.designs import read_designs, read_part

Rates = Mapping[str, float]


class _Fitted(NamedTuple):
    """`estimator` is None where too few parts have a price."""

    version: int
    rates: Rates
    money: Money
    slope: float | None
    estimator: Estimator | None

    @classmethod
    def of(cls, bundle: Bundle, rates: Rates) -> "_Fitted":
        estimator = Estimator(PriceModel.unpack(bundle)) if "parts" in bundle else None
        return cls(bundle["version"], rates, Money(*bundle["money"]), bundle["slope"], estimator)

    @property
    def model(self) -> PriceModel | None:
        return self.estimator.model if self.estimator else None


class Desk:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self._fitted: dict[str, _Fitted] = {}

    def records(self) -> pd.DataFrame:
        def build(db: Connection) -> pd.DataFrame:
            from cbr.anomalies.records import record_table

            return record_table(read_designs(db))

        return self._shelf.table(*shelving.RECORDS, None, build)

    def prices(self, rates: Rates) -> pd.DataFrame:
        def build(db: Connection) -> pd.DataFrame:
            fitted, designs = self._fitted_to(db, rates), read_designs(db)
            usage, paid = self._expected_purchases(db, designs, fitted)
            return price_table(fitted.model, paid, designs, usage, fitted.slope, fitted.money)

        return self._shelf.table(*shelving.PRICES.under(bool(rates)), rates, build)

    def duplicates(self, rates: Rates, tolerance: float) -> pd.DataFrame:
        def build(db: Connection) -> pd.DataFrame:
            from cbr.anomalies.duplicates import duplicate_table

            fitted, designs = self._fitted_to(db, rates), read_designs(db)
            usage, paid = self._expected_purchases(db, designs, fitted)
            return duplicate_table(designs, paid, usage, fitted.slope, fitted.money, tolerance)

        place = shelving.DUPLICATES.under(bool(rates) or tolerance != shelving.TOLERANCE)
        return self._shelf.table(*place, [rates, tolerance], build)

    def listed(self, table: pd.DataFrame, features: Sequence[str], recent_demand: bool) -> pd.DataFrame:
        """The rows in scope, with their totals. Parts outside it still serve as comparisons."""
        if features or recent_demand:
            with self._store.reading() as db:
                table = table[table["part"].isin(read_scope(db, features, recent_demand).parts)].reset_index(drop=True)
        totals = {name: round(table[name].sum().item(), 2) for name in ("flagged", "saving") if name in table}
        if "supplier_premium" in table:
            totals["dear_suppliers"] = dear = dear_suppliers(table)
            totals["notes"] = [*supplier_notes(dear, table.attrs["currency"]), *table.attrs["notes"]]
        table.attrs = {**table.attrs, **totals}
        return table

    def expected_price(
        self, design: Design, quantity: float | None, supplier: str | None, rates: Rates
    ) -> ExpectedPrice:
        with self._store.reading() as db:
            fitted, changed = self._recent(db, rates)
            vocabulary = read_vocabulary(db)
        if not (estimator := fitted.estimator):
            raise InputError(f"an expected price needs at least {FEWEST_PRICED} priced parts; import prices first")
        features = {vocabulary.key("feature", feature): feature for feature in design.features}
        estimator.require_known(features, design.measures)
        found = estimator.estimate(features, design.measures, Terms(quantity, supplier), design.part, changed)
        expected, low, high = np.exp(found.expected + np.array([0, *estimator.model.band]) * found.spread).tolist()
        currency = fitted.money.currency or None
        return ExpectedPrice(
            expected, low, high, currency, found.quantity, found.comparables, found.notes, len(changed)
        )

    def price_verdict(self, part: str, rates: Rates) -> PriceVerdict:
        """The part's own record and quotes are as they are now, even where the model lags."""
        with self._store.reading() as db:
            read_part(db, part)
            designs = read_designs(db, parts=[part])
            if (quotes := read_quotes(db, designs, [part])).empty:
                raise NotFoundError(f"part {part!r} has no price")
            fitted, changed = self._recent(db, rates)
            redesigned = part in (changes_since(db, fitted.version, "parts") or ())
        quotes, usage, paid = self._purchases(quotes, designs, fitted)
        paid, quote = with_expectations(paid, quotes, None), paid.iloc[0]
        comparables: tuple[Comparable, ...] = ()
        if (estimator := fitted.estimator) and quote["price"] > 0:
            terms = Terms(float(quote["quantity"]) if quote["quantity"] > 0 else None, quote["supplier"])
            if not redesigned and (place := estimator.model.place_of(part)) is not None:
                found = estimator.requote(place, terms, changed)
                paid["fault"] = estimator.model.faults.get(part)
            else:
                features = dict(zip(designs.feature_keys, designs.feature_names, strict=True))
                found = estimator.estimate(features, designs.measures_of(0), terms, part, changed)
            paid = paid.assign(log_expected=found.expected, log_as_recorded=found.as_recorded, spread=found.spread)
            comparables = found.comparables
        row = judge(paid, designs, usage, fitted.model, fitted.money)
        cells = row.astype(object).where(row.notna(), None).to_dict("records")[0]
        cells |= {"comparables": comparables, "lag": len(changed)}
        return PriceVerdict(**{field.name: cells[field.name] for field in fields(PriceVerdict)})

    def _purchases(
        self, quotes: pd.DataFrame, designs: Designs, fitted: _Fitted
    ) -> tuple[pd.DataFrame, Floats, pd.DataFrame]:
        """The quotes in one currency, each part's yearly usage, and the quotes that are paid."""
        demand = self._shelf.bundle(*shelving.DEMAND, None, lambda db: {"yearly": yearly_demand(db)})["yearly"]
        quotes, usage = priced(quotes, fitted.money), yearly_usage(designs, demand)
        return quotes, usage, paid_quotes(quotes, usage, fitted.slope)

    def _expected_purchases(self, db: Connection, designs: Designs, fitted: _Fitted) -> tuple[Floats, pd.DataFrame]:
        """Every part's yearly usage, and its paid quote with what is expected of it."""
        quotes, usage, paid = self._purchases(read_quotes(db, designs), designs, fitted)
        return usage, with_expectations(paid, quotes, fitted.model)

    def _recent(self, db: Connection, rates: Rates) -> tuple[_Fitted, set[str]]:
        """A model that lags by a few parts at most, and those parts."""
        name = shelving.MODEL.under(bool(rates)).name
        fitted = self._fitted.get(name)
        if not fitted or fitted.rates != rates or fitted.version < derived_versions(db).get(name, 0):
            fitted = _Fitted.of(stored.bundle, rates) if (stored := load_derived(db, name, rates)) else None
        if fitted and (changed := shelving.bearable_lag(db, fitted.version)) is not None:
            self._fitted[name] = fitted
            return fitted, changed
        return self._fitted_to(db, rates), set()

    def _fitted_to(self, db: Connection, rates: Rates) -> _Fitted:
        """The model of exactly the records that `db` sees, since its arrays are matched with them by position."""
        place = shelving.MODEL.under(bool(rates))
        bundle = self._shelf.bundle(*place, rates, lambda latest: self._fit(latest, rates))
        if bundle["version"] != latest_change(db, *place.topics):
            return _Fitted.of(self._fit(db, rates), rates)
        self._fitted[place.name] = fitted = _Fitted.of(bundle, rates)
        return fitted

    def _fit(self, db: Connection, rates: Rates) -> Bundle:
        designs = read_designs(db)
        quotes = read_quotes(db, designs)
        money = choose_money(quotes["currency"], rates)
        quotes = priced(quotes, money).dropna(subset="price")
        bundle = {"version": latest_change(db, *shelving.MODEL.topics), "money": money, "slope": quantity_slope(quotes)}
        if quotes["row"].nunique() < FEWEST_PRICED:
            return bundle
        from cbr.anomalies.price_fitting import fit_prices

        model = fit_prices(designs, quotes, self.records())
        return bundle | model.pack() | ({"slope": model.quantity_slope()} if bundle["slope"] is None else {})
