"""The prices that hold now, for one piece and in one currency; which of them is paid, and who asks less."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr.record_checks.comparison import SUPPLIER_WORDS, choices, column_is, column_of
from memory.designs import Designs, Floats
from memory.store.database import Connection
from memory.store.prices import read_prices
from memory.vocabulary import fold

MIN_CREDIBLE = 0.1
"""A price below this share of what such a part costs was typed to fill a field, and promises no saving."""
_STALE = np.timedelta64(730, "D")
_LIKE = np.log(1.5)
"""Quantities within this of each other need no allowance."""
_REACH = np.log(25)
"""No price is carried further than this from the quantity that it was quoted for."""


class Money(NamedTuple):
    """The currency of the answers ("" if prices name none), and the worth in it of each usable currency."""

    currency: str
    rates: dict[str, float]


def choose_money(currencies: "pd.Series[str]", rates: Mapping[str, float]) -> Money:
    """The currency with a rate of 1, which prices that name none then share; else the commonest without a rate."""
    if own := sorted(name for name, rate in rates.items() if rate == 1):
        return Money(own[0], {"": 1.0, **rates})
    counts = currencies[~currencies.isin(list(rates))].value_counts().sort_index()
    currency = str(counts.idxmax()) if len(counts) else ""
    return Money(currency, {currency: 1.0, **rates})


def read_quotes(db: Connection, designs: Designs, parts: Iterable[str] | None = None) -> pd.DataFrame:
    """Each supplier's latest quote at each quantity: `row` of `designs`, `quoted` price of a piece, and its terms.

    A quote without a supplier or quantity takes the part's own. One two years older than the part's newest is dropped.
    """
    columns = ["part", "price", "supplier", "date", "quantity", "currency", "per"]
    stored = pd.DataFrame(read_prices(db, parts), columns=columns)
    rows = pd.Index(designs.parts).get_indexer(stored["part"])
    ordered = designs.measures.get("quantity", np.full(len(designs), np.nan))
    quantity = stored["quantity"].astype(float).fillna(pd.Series(ordered[rows]))
    usual = pd.Series(_suppliers(designs)[rows], dtype="str")
    # Spelt together, so that the parts table's ACME is the price list's Acme.
    names = _one_spelling(pd.concat([stored["supplier"].astype("str").fillna(usual), usual]))
    supplier, usual = names.iloc[: len(stored)], names.iloc[len(stored) :]
    quotes = pd.DataFrame(
        {
            "row": rows,
            "quoted": (stored["price"].astype(float) / stored["per"].astype(float)).clip(upper=1e60),
            "currency": stored["currency"].astype("str").fillna(""),
            "supplier": supplier,
            "incumbent": (supplier == usual) & (usual != ""),
            "quantity": quantity.where(quantity > 0),
            "date": stored["date"].fillna("0001-01-01").to_numpy("str").astype("datetime64[D]"),
            "standing": stored[["supplier", "date", "quantity"]].isna().all(axis=1),
        }
    )
    fresh = quotes["date"] >= quotes.groupby("row")["date"].transform("max") - _STALE
    quotes = quotes[fresh | stored["date"].isna()].sort_values(["row", "date"], kind="stable")
    return quotes.drop_duplicates(["row", "supplier", "quantity", "currency"], keep="last").reset_index(drop=True)


def priced(quotes: pd.DataFrame, money: Money) -> pd.DataFrame:
    """With `price` in the one currency: NaN where there is no rate, or the quote is zero."""
    price = quotes["quoted"] * quotes["currency"].map(money.rates).astype(float)
    return quotes.assign(price=price.where(price > 0))


def yearly_usage(designs: Designs, demands: Mapping[str, float]) -> Floats:
    """Pieces a year: from demand, else the measure `annual_usage`, else NaN."""
    demand = np.array([demands.get(part, np.nan) for part in designs.parts], float)
    return np.maximum(np.where(np.isnan(demand), designs.measures.get("annual_usage", np.nan), demand), 0)


def quantity_slope(quotes: pd.DataFrame) -> float | None:
    """How log price falls with log quantity, from suppliers' own price breaks. None if there are too few."""
    breaks = quotes.dropna(subset=["price", "quantity"]).sort_values(["row", "supplier", "quantity"])
    steps = np.log(breaks[["price", "quantity"]]).groupby([breaks["row"], breaks["supplier"]]).diff()
    steps = steps[steps["quantity"] > 0]
    return float(np.clip((steps["price"] / steps["quantity"]).median(), -1, 0)) if len(steps) >= 3 else None


def carried(price: Floats, quantity: Floats, to: Floats, slope: float | None) -> Floats:
    """What `price` would be for another quantity, or NaN where that cannot be told."""
    step = np.where(np.isnan(quantity) & np.isnan(to), 0, np.log(to) - np.log(quantity))
    return np.where(np.abs(step) <= (_LIKE if slope is None else _REACH), price * np.exp((slope or 0) * step), np.nan)


def paid_quotes(quotes: pd.DataFrame, usage: Floats, slope: float | None) -> pd.DataFrame:
    """For each part the quote taken to be paid, with the `best_supplier` among the others and its `best_price`.

    That quote is the part's standing price, which has no terms, or else one of the supplier that its record names; of
    those, the newest; then the one for the largest quantity within a year's usage (or the smallest); then the highest.
    """
    within = quotes["quantity"] <= usage[quotes["row"]]
    ranked = quotes.assign(
        usable=quotes["price"].notna(), within=within, fit=quotes["quantity"].where(within, -quotes["quantity"])
    )
    order = ["row", "usable", "standing", "incumbent", "date", "within", "fit", "price"]
    ranked = ranked.sort_values(order, na_position="first")
    paid = quotes.loc[ranked.drop_duplicates("row", keep="last").index]
    return paid.join(_best_rivals(quotes, paid, slope), on="row")


def _best_rivals(quotes: pd.DataFrame, paid: pd.DataFrame, slope: float | None) -> pd.DataFrame:
    """Each other supplier's price at the paid quantity: between its own breaks, or carried from its nearest."""
    rivals = quotes.dropna(subset="price").merge(
        paid[["row", "supplier", "quantity", "price"]], on="row", suffixes=("", "_paid")
    )
    rivals = rivals[(rivals["supplier"] != rivals["supplier_paid"]) & (rivals["supplier"] != "")]
    rivals = rivals[rivals["price"] >= MIN_CREDIBLE * rivals["price_paid"]]
    step = np.log(rivals["quantity"]) - np.log(rivals["quantity_paid"])
    price, quantity, wanted = rivals[["price", "quantity", "quantity_paid"]].to_numpy(float).T
    rivals = rivals.assign(
        step=step, gap=step.abs(), carried=carried(price, quantity, wanted, slope), log=np.log(price)
    )
    rivals = rivals.sort_values(["gap", "price"])

    def nearest(among: pd.DataFrame) -> pd.DataFrame:
        return among.drop_duplicates(["row", "supplier"]).set_index(["row", "supplier"])

    below, above, offers = nearest(rivals[rivals["step"] < 0]), nearest(rivals[rivals["step"] > 0]), nearest(rivals)
    below, above = below.reindex(offers.index), above.reindex(offers.index)
    between = np.exp((below["log"] * above["gap"] + above["log"] * below["gap"]) / (below["gap"] + above["gap"]))
    best = between.where(offers["gap"] > 0).fillna(offers["carried"]).dropna().sort_values(kind="stable")
    best = best.rename("best_price").reset_index().drop_duplicates("row")
    return best.rename(columns={"supplier": "best_supplier"}).set_index("row")


def _suppliers(designs: Designs) -> np.ndarray:
    """Each part's supplier according to the parts table, or ""."""
    columns = {column_of(key) or "" for key in designs.feature_keys if column_is(key, SUPPLIER_WORDS)}
    chosen = choices(designs, min(sorted(columns), key=len)) if columns else np.full(len(designs), -1)
    return np.array([*(name.partition(":")[2].strip() for name in designs.feature_names), ""], object)[chosen]


def _one_spelling(names: "pd.Series[str]") -> "pd.Series[str]":
    spellings: dict[str, str] = {}
    return names.map({name: spellings.setdefault(fold(name), name) for name in names.unique()}).astype("str")
