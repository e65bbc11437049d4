"""The price model and the lists that rest on it, and the answers about one part or design."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from cbr.demand.history import YEARLY_DEMAND, unfinished_periods
from cbr.prices.estimate import Estimator, Terms
from cbr.prices.model import MIN_PRICED, PriceModel
from cbr.prices.quotes import Money, choose_money, paid_quotes, priced, quantity_slope, read_quotes, yearly_usage
from cbr.prices.results import TOLERANCE, Comparable, ExpectedPrice, PriceVerdict
from cbr.prices.verdicts import judge, price_table, with_expectations
from cbr.question import Design
from cbr.record_checks.operations import RECORD_LIST
from memory.derived.cache import Cache, Derived, Source
from memory.designs import Designs, Floats
from memory.errors import InputError, NotFoundError
from memory.store.aliases import read_vocabulary
from memory.store.changes import changes_since
from memory.store.designs import read_designs, read_part

Rates = Mapping[str, float] | None


@dataclass(frozen=True, eq=False)
class FittedPrices:
    """`model` is None where too few parts have a price. `slope` is that of log price over log quantity."""

    money: Money
    slope: float | None
    model: PriceModel | None

    def __len__(self) -> int:
        return len(self.model.parts) if self.model else 0

    @cached_property
    def estimator(self) -> Estimator | None:
        return Estimator(self.model) if self.model else None


def _fit(source: Source, *, rates: Rates = None) -> FittedPrices:
    designs = read_designs(source.db)
    quotes = read_quotes(source.db, designs)
    money = choose_money(quotes["currency"], rates or {})
    quotes = priced(quotes, money).dropna(subset="price")
    slope = quantity_slope(quotes)
    if quotes["row"].nunique() < MIN_PRICED:
        return FittedPrices(money, slope, None)
    from cbr.prices.fitting import fit_prices

    model = fit_prices(designs, quotes, source.get(RECORD_LIST))
    return FittedPrices(money, model.quantity_slope() if slope is None else slope, model)


def _list_prices(source: Source, *, rates: Rates = None) -> pd.DataFrame:
    fitted, designs = source.get(PRICE_MODEL, rates=rates), read_designs(source.db)
    quotes, usage, paid = _purchases(source, read_quotes(source.db, designs), designs, fitted)
    paid = with_expectations(paid, quotes, fitted.model)
    return price_table(fitted.model, paid, designs, usage, fitted.slope, fitted.money)


def _list_duplicates(source: Source, *, rates: Rates = None, tolerance: float = TOLERANCE) -> pd.DataFrame:
    from cbr.prices.duplicates import duplicate_table

    fitted, designs = source.get(PRICE_MODEL, rates=rates), read_designs(source.db)
    quotes, usage, paid = _purchases(source, read_quotes(source.db, designs), designs, fitted)
    paid = with_expectations(paid, quotes, fitted.model)
    return duplicate_table(designs, paid, usage, fitted.slope, fitted.money, tolerance)


# The changed parts are left out of the comparables, so only a few may be.
PRICE_MODEL = Derived("price model", ("parts", "prices"), _fit, max_lag=0.01)
PRICE_LIST = Derived("price anomalies", ("parts", "prices", "demand"), _list_prices, valid_while=unfinished_periods)
DUPLICATES = Derived("duplicates", PRICE_LIST.topics, _list_duplicates, valid_while=unfinished_periods)


def expected_price(cache: Cache, design: Design, terms: Terms, rates: Rates) -> ExpectedPrice:
    fitted = cache.entry(PRICE_MODEL, rates=rates)
    if not (estimator := fitted.value.estimator):
        raise InputError(f"an expected price needs at least {MIN_PRICED} priced parts; import prices first")
    with cache.reading() as source:
        vocabulary = read_vocabulary(source.db)
    features = {vocabulary.key("feature", feature): feature for feature in design.features}
    estimator.require_known(features, design.measures)
    found = estimator.estimate(features, design.measures, terms, design.part, fitted.changed)
    expected, low, high = np.exp(found.expected + np.array([0, *estimator.model.band]) * found.spread).tolist()
    currency = fitted.value.money.currency or None
    return ExpectedPrice(expected, low, high, currency, found.quantity, found.comparables, found.notes, fitted.lag)


def price_verdict(cache: Cache, part: str, rates: Rates) -> PriceVerdict:
    """The part's own record and quotes are as they are now, even where the model lags."""
    with cache.reading() as source:
        read_part(source.db, part)
        designs = read_designs(source.db, parts=[part])
        if (quotes := read_quotes(source.db, designs, [part])).empty:
            raise NotFoundError(f"part {part!r} has no price")
        entry = cache.entry(PRICE_MODEL, rates=rates)
        fitted, redesigned = entry.value, part in (changes_since(source.db, entry.build.version, "parts") or ())
        quotes, usage, paid = _purchases(source, quotes, designs, fitted)
    paid, quote = with_expectations(paid, quotes, None), paid.iloc[0]
    comparables: tuple[Comparable, ...] = ()
    if (estimator := fitted.estimator) and quote["price"] > 0:
        terms = Terms(float(quote["quantity"]) if quote["quantity"] > 0 else None, quote["supplier"])
        if not redesigned and (place := estimator.model.place_of(part)) is not None:
            found = estimator.requote(place, terms, entry.changed)
            paid["fault"] = estimator.model.faults.get(part)
        else:
            features = dict(zip(designs.feature_keys, designs.feature_names, strict=True))
            found = estimator.estimate(features, designs.measures_of(0), terms, part, entry.changed)
        paid = paid.assign(log_expected=found.expected, log_as_recorded=found.as_recorded, spread=found.spread)
        comparables = found.comparables
    row = judge(paid, designs, usage, fitted.model, fitted.money)
    cells = row.astype(object).where(row.notna(), None).to_dict("records")[0]
    cells |= {"comparables": comparables, "lag": entry.lag}
    return PriceVerdict(**{field.name: cells[field.name] for field in fields(PriceVerdict)})


def _purchases(
    source: Source, quotes: pd.DataFrame, designs: Designs, fitted: FittedPrices
) -> tuple[pd.DataFrame, Floats, pd.DataFrame]:
    """The quotes in one currency, each part's yearly usage, and the quotes that are paid."""
    quotes, usage = priced(quotes, fitted.money), yearly_usage(designs, source.get(YEARLY_DEMAND))
    return quotes, usage, paid_quotes(quotes, usage, fitted.slope)
