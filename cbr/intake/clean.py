"""Clean tables, with the columns under their own names."""

import os

import numpy as np
import pandas as pd

from memory.records import DemandBatch, Episode, PartBatch, Price, check_episode, check_price

Source = str | os.PathLike[str] | pd.DataFrame


def _read(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    return pd.read_csv(source, dtype={"part": str, "revision": str}, keep_default_na=False, na_values=[""])


def _cells(column: pd.Series) -> list:
    return column.astype(object).where(column.notna(), None).tolist()


def read_parts(source: Source) -> tuple[PartBatch, list[Price]]:
    table = _read(source)
    ids = _cells(table["part"].astype(str))
    own = [_cells(table[name]) if name in table else None for name in ("revision", "name", "status")]
    rest = table.drop(columns=["part", "revision", "name", "status", "price"], errors="ignore")
    numbers = rest.select_dtypes("number")
    features = {
        name: _cells(column if name == "features" else f"{name}: " + column.astype(str))
        for name, column in rest.drop(columns=numbers.columns).items()
    }
    measures = {name: column.to_numpy(float) for name, column in numbers.items()}
    quotes = zip(ids, _cells(table["price"]) if "price" in table else [], strict=False)
    return PartBatch(ids, *own, features, measures), [Price(p, price) for p, price in quotes if price is not None]


def _rows(table: pd.DataFrame) -> list[dict]:
    return [{k: v for k, v in row.items() if pd.notna(v)} for row in table.to_dict("records")]


def read_episodes(source: Source) -> list[Episode]:
    episodes = []
    for row in _rows(_read(source)):
        own = {name: row.pop(name) for name in Episode.__dataclass_fields__ if name in row}
        own |= {name: int(own[name]) for name in ("poured", "scrapped") if name in own}
        episodes.append(check_episode(Episode(**own, conditions=row)))
    return episodes


def read_prices(source: Source) -> list[Price]:
    return [check_price(Price(**row)) for row in _rows(_read(source))]


def read_demand(source: Source) -> DemandBatch:
    table = _read(source)
    rows, parts = pd.factorize(table["part"].astype(str))
    if "date" in table:
        dates = pd.to_datetime(table["date"]).to_numpy("datetime64[D]")
        return DemandBatch(parts.tolist(), rows, dates, table["quantity"].to_numpy(float), "day", transactions=True)
    values = table.drop(columns="part")
    months, quantities = np.array(values.columns.tolist(), "datetime64[D]"), values.to_numpy(float)
    line, month = np.nonzero(~np.isnan(quantities))
    return DemandBatch(parts.tolist(), rows[line], months[month], quantities[line, month], "month", transactions=False)
