"""Verdicts on the prices paid, given what the model expects of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbr.formatting import counted, figure, money
from cbr.prices.model import MIN_PRICED, PriceModel
from cbr.prices.quotes import Money
from memory.designs import Designs, Floats

FLAGGED_ABOVE = 2.5
"""A score says by how many spreads a price is more than a fifth above the expected one."""
_ALLOWANCE = np.log(1.2)
_MIN_UNDERCUT = 0.9  # another offer counts from this share of the price down
_PLACEHOLDER_SHARE = 0.01  # a price below this share of the expected one is a placeholder
_SUPPLIERS_NAMED = 5


def with_expectations(paid: pd.DataFrame, quotes: pd.DataFrame, model: PriceModel | None) -> pd.DataFrame:
    """Add what the model holds for each paid quote. It was fitted to just those of `quotes` that have a price."""
    if not model:
        return paid.assign(log_expected=np.nan, log_as_recorded=np.nan, spread=np.nan, fault=None)
    held = {
        "log_expected": model.quote_expected,
        "log_as_recorded": model.quote_as_recorded,
        "spread": model.part_spread[model.quote_part],
        "fault": np.array([model.faults.get(part) for part in model.parts], object)[model.quote_part],
        "place": model.quote_part,
    }
    return paid.join(pd.DataFrame(held, quotes.dropna(subset="price").index))


def judge(paid: pd.DataFrame, designs: Designs, usage: Floats, model: PriceModel | None, unit: Money) -> pd.DataFrame:
    """A row for each paid quote, which comes with the columns of `with_expectations`."""
    rows, price = paid["row"].to_numpy(), paid["price"]
    expected, spread = np.exp(paid["log_expected"].astype(float)), paid["spread"].astype(float)
    errors = np.log(price).to_numpy() - paid[["log_expected", "log_as_recorded"]].to_numpy(float).T
    odd = np.abs(errors) - _ALLOWANCE > FLAGGED_ABOVE * spread.to_numpy()
    score = (np.where(np.abs(errors[0]) < np.abs(errors[1]), *errors) - _ALLOWANCE) / spread
    high, low = (odd & (errors > 0)).all(axis=0), (odd & (errors < 0)).all(axis=0)
    undercut = paid["best_price"] <= _MIN_UNDERCUT * price
    premium = pd.Series(model.premiums_of(paid["supplier"]) if model else np.nan, paid.index)
    # A rival's real quote for the part outranks what is usual for its supplier.
    dear = (expected / premium <= _MIN_UNDERCUT * price) & paid["best_price"].isna() & (high | ~odd.any(axis=0))
    elsewhere = expected.where(high, price) / premium
    rules = {
        "placeholder": (paid["quoted"] == 0) | (low & (price < _PLACEHOLDER_SHARE * expected)),
        "no rate": price.isna(),
        "overpriced": high,
        "cheaper supplier": undercut,
        "dear supplier": dear,
        "wrong record": odd.any(axis=0) & ~low,
        "low": low,
        "too few prices": expected.isna(),
    }
    verdict = np.select(list(rules.values()), list(rules), "fair")
    excess = price - np.fmin.reduce([expected.where(high), paid["best_price"].where(undercut), elsewhere.where(dear)])
    band = model.band if model else np.zeros(2)
    table = pd.DataFrame(
        {
            "part": pd.Series(np.array(designs.parts, object)[rows], paid.index, "str"),
            "name": pd.Series(np.array(designs.names, object)[rows], paid.index, "str"),
            "score": score.fillna(0).round(3),
            "flagged": np.isin(verdict, ["overpriced", "cheaper supplier", "dear supplier", "placeholder"]),
            "verdict": verdict,
            "price": price.fillna(paid["quoted"]),
            "currency": paid["currency"].mask(price.notna(), unit.currency).replace("", None).astype("str"),
            "quantity": paid["quantity"],
            "supplier": paid["supplier"].replace("", None).astype("str"),
            "expected": expected,
            "low": expected * np.exp(band[0] * spread),
            "high": expected * np.exp(band[1] * spread),
            "best_supplier": paid["best_supplier"].astype("str"),
            "best_price": paid["best_price"],
            "supplier_premium": (premium.where(dear) - 1).round(2),
            "excess": excess,
            "usage": usage[rows],
            "saving": (excess * usage[rows]).round(2),
        }
    )
    remarkable = table.assign(fault=paid["fault"].astype("str").fillna(""))[verdict != "fair"]
    reasons = [" ".join(_reason(row, unit)) for row in remarkable.itertuples()]
    return table.assign(reason=pd.Series(reasons, remarkable.index, "str"))


def price_table(
    model: PriceModel | None, paid: pd.DataFrame, designs: Designs, usage: Floats, slope: float | None, unit: Money
) -> pd.DataFrame:
    """Every priced part: flagged ones first, by the money at stake."""
    table = judge(paid, designs, usage, model, unit)
    table["family_price"], table["comparables"] = np.nan, pd.Series(None, table.index, "str")
    notes = []
    if model:
        known = paid.dropna(subset="place")
        places = known["place"].to_numpy(np.int64)
        table["family_price"] = _family_prices(known, model.part_family[places], slope)
        alike = np.array(model.parts, object)[model.part_comparables[places]].tolist()
        table["comparables"] = pd.Series(list(map("; ".join, alike)), known.index, "str")
    for currency, count in table["currency"][table["verdict"] == "no rate"].fillna("").value_counts().items():
        notes.append(
            f"Not compared: {counted(count, 'part')} priced in {currency or 'no named currency'}. "
            + _ask_rate(str(currency), unit)
        )
    if (table["verdict"] == "too few prices").any():
        notes.append(f"Fewer than {MIN_PRICED} parts have a price, so none is compared with other parts.")
    table = table.sort_values(
        ["flagged", "saving", "excess", "score"], ascending=False, kind="stable", ignore_index=True
    )
    table.attrs = {"currency": unit.currency or None, "notes": notes}
    return table


def with_dear_suppliers(table: pd.DataFrame) -> pd.DataFrame:
    """Add to `attrs` each supplier who is expensive throughout, with its parts and their yearly premium."""
    dear = table.dropna(subset="supplier_premium")
    elsewhere = dear["price"] - dear["excess"]  # an overpriced part's own excess is no part of the premium
    dear = dear.assign(saving=elsewhere * dear["supplier_premium"] * dear["usage"])
    totals = dear.groupby("supplier", as_index=False).agg(
        premium=("supplier_premium", "first"), parts=("part", "size"), saving=("saving", "sum")
    )
    totals = totals.round({"saving": 2}).sort_values(["saving", "parts"], ascending=False)
    notes = [
        f"{supplier} asks about {premium:.0%} more than others for like parts: {counted(parts, 'part')}"
        + (f", or {money(saving, table.attrs['currency'])} a year." if saving else ".")
        for supplier, premium, parts, saving in totals[:_SUPPLIERS_NAMED].itertuples(index=False)
    ]
    table.attrs |= {"dear_suppliers": totals.to_dict("records"), "notes": notes + table.attrs["notes"]}
    return table


def _family_prices(paid: pd.DataFrame, families: np.ndarray, slope: float | None) -> "pd.Series[float]":
    """The median price of the family's other parts, carried to the part's own quantity where breaks tell how."""
    quantity = paid["quantity"].fillna(paid["quantity"].dropna().median() if paid["quantity"].notna().any() else 1)
    allowance = (slope or 0) * np.log(quantity.to_numpy())
    levels = np.log(paid["price"].to_numpy()) - allowance
    order = np.lexsort([levels, families])
    first, stop = (np.searchsorted(families[order], families, side) for side in ("left", "right"))
    rank, others = order.argsort() - first, stop - first - 1
    middles = [first + middle + (middle >= rank) for middle in ((others - 1) // 2, others // 2)]
    median = levels[order].take(middles, mode="clip").mean(axis=0)
    return pd.Series(np.exp(median + allowance), paid.index).where((others > 0) & (families >= 0))


def _ask_rate(currency: str, unit: Money) -> str:
    if currency:
        return f"Give the rate of {currency} in {unit.currency or 'the currency of the other prices'}."
    return f"If that is {unit.currency}, give {unit.currency} a rate of 1."


def _reason(row: Any, unit: Money) -> Iterator[str]:
    match row.verdict:
        case "placeholder":
            yield f"A price of {figure(row.price)} is a placeholder."
        case "no rate":
            yield _ask_rate(row.currency if isinstance(row.currency, str) else "", unit)
        case "too few prices":
            yield "Too few parts have a price to compare it with."
        case "wrong record":
            yield f"The price looks odd only because of the record, which should be checked first: {row.fault}"
        case "overpriced" | "low":
            yield (
                f"{money(row.price)} is {figure(row.price / row.expected, 2)} times the {money(row.expected)} "
                f"expected of such a part ({money(row.low)} to {money(row.high)})."
            )
            if row.fault:
                yield f"Its record looks wrong too: {row.fault}"
    if row.supplier_premium > 0:
        yield f"{row.supplier} asks about {row.supplier_premium:.0%} more than other suppliers do for like parts."
        yield f"Elsewhere it should cost about {money(row.price - row.excess)}."
    if row.best_price <= _MIN_UNDERCUT * row.price:
        less = 1 - row.best_price / row.price
        yield f"{row.best_supplier} asks {money(row.best_price)} at the same quantity, {less:.0%} less."
