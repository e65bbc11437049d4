"""A table of prices as quotes, and the price column of a parts table."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cbr.importing.numbers import CURRENCIES
from cbr.importing.reading import Reading
from cbr.importing.rows import Field, Fields, ImportPlan, Rows, changed, group_rows, optional, own_fields
from cbr.importing.table import BLANKS, Places, given
from cbr.units import usual_unit
from memory.records import Price, Tally, check_price
from memory.store.merge import Merge
from memory.store.prices import import_prices
from memory.vocabulary import fold

_PER = re.compile(r"(?i)(?:per|je|pro|por|/)[\s_]*(\d+(?:[.,' ]000)*)")
_PIECES = {"c": 100, "hundred": 100, "cento": 100, "thousand": 1000, "mil": 1000, "milheiro": 1000, "dz": 12, "doz": 12}
_IDENTITY = ("supplier", "date", "quantity", "currency")


def read_price(reading: Reading) -> Fields:
    """The price, with its currency and the pieces that it buys, from their own columns, its cells or its header."""
    use = reading.one("price")
    prices, symbols = reading.amounts(use)
    currencies, per = reading.texts(reading.one("currency"), BLANKS), reading.numbers(reading.one("per"))
    if (named := reading.one("currency")) and not named.literal:
        currencies = changed(currencies, standard_currency)
    header = f"{use.name} {use.column.unit}".upper() if use else ""
    if use and symbols is not None:
        money = np.isin(symbols, list(CURRENCIES.values()))
        reading.refuse_cells(~money & (symbols != ""), use, "is not a price")
        currencies = np.where(~given(currencies) & money, symbols, currencies)
    if stated := [CURRENCIES[word] for word in re.findall(r"[A-Z]*\$|[A-Z]+|\S", header) if word in CURRENCIES]:
        currencies = np.where(given(currencies), currencies, stated[0])
    per = np.where(np.isnan(per), float(re.sub(r"\D", "", found[1])) if (found := _PER.search(header)) else 1, per)
    if use:
        use.unit = ", ".join(sorted(set(currencies[given(currencies)]))[:5]) or None
    return {
        ("price", ""): Field(use, prices),
        ("currency", ""): Field(reading.one("currency"), currencies),
        ("per", ""): Field(reading.one("per"), per),
    }


def standard_currency(text: str) -> str:
    code = fold(text).upper().rstrip(".") or text
    return CURRENCIES.get(code, code)


def read_prices(reading: Reading) -> Fields:
    reading.require("part")
    reading.require("price")
    fields = own_fields(reading, lambda use: reading.ids(use, required=True), "part") | read_price(reading)
    if use := reading.one("price"):
        reading.refuse(np.isnan(fields["price", ""].values) & ~reading.bad, use, "has no price")
    for unit in reading.all("unit"):
        reading.refuse_cells(
            unit.column.where(usual_unit), unit, "is not a number of pieces; give the price of a piece"
        )
        use, per = fields["per", ""]
        pieces = unit.column.each(lambda text: _PIECES.get(fold(text), 1)).astype(float)
        fields["per", ""] = Field(use, np.where(per == 1, pieces, per))
    fields |= own_fields(reading, lambda use: reading.texts(use, BLANKS), "supplier")
    return fields | own_fields(reading, reading.dates, "date") | own_fields(reading, reading.numbers, "quantity")


def plan_prices(readings: Sequence[Reading]) -> ImportPlan:
    rows = Rows(readings, read_prices)
    refuse_invalid_prices(rows)
    good = rows.good
    keys = (rows["part"], changed(rows["supplier"], fold), *(rows[role] for role in _IDENTITY[1:]))
    groups, count = group_rows(*keys)
    if count < len(rows):
        for role in ("price", "per"):
            rows.refuse_conflicts(good, groups[good], role, "", "for one supplier, date, quantity and currency, part")

    def store(merge: Merge) -> tuple[Tally, None]:
        return import_prices(merge, quotes(rows, rows.good)), None

    return ImportPlan(store, rows.settle_parts)


def refuse_invalid_prices(rows: Rows) -> None:
    suspects = (rows["price"] < 0) | (rows["per"] <= 0) | (rows.named("quantity").get("", 0) < 0)
    rows.refuse_invalid(
        suspects & ~np.isnan(rows["price"]), lambda row: check_price(next(quotes(rows, np.array([row]))))
    )


def quotes(rows: Rows, places: Places) -> Iterator[Price]:
    columns = (rows.named(role).get("") for role in ("part", "price", *_IDENTITY, "per"))
    return map(Price, *([None] * len(places) if cells is None else optional(cells[places]) for cells in columns))
