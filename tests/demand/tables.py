"""Demand tables for the tests."""

import numpy as np
import pandas as pd

from cbr.demand.history import DemandHistory

NAN = float("nan")


def months(count, start="2020-01"):
    return (np.datetime64(start) + np.arange(count)).astype(str).tolist()


def wide(series, start="2020-01"):
    """From a dict of series by part, or an array whose parts are then P0000, P0001 and so on."""
    series = series if isinstance(series, dict) else {f"P{row:04}": values for row, values in enumerate(series)}
    values = np.array(list(series.values()), float)
    table = pd.DataFrame(values, columns=months(values.shape[1], start))
    table.insert(0, "part", list(series))
    return table


def long(*rows):
    return pd.DataFrame(rows, columns=["part", "date", "quantity"])


def daily(first, last, quantities, weekdays_only=False):
    """Each part's quantity on every day."""
    days = pd.date_range(first, last, freq="B" if weekdays_only else "D").strftime("%Y-%m-%d")
    return long(*((part, day, quantity) for day in days for part, quantity in quantities.items()))


def pattern(bits, low=10, high=20):
    return [high if bit == "1" else low for bit in bits]


def history_of(demand, grain="month"):
    demand = np.array(demand, float)
    return DemandHistory([f"P{row:04}" for row in range(len(demand))], grain, 600, demand)


def seasonal(parts, periods, seed=0, level=3.0, season=12):
    """Noisy counts that follow one of four profiles, and the means that they were drawn around."""
    rng = np.random.default_rng(seed)
    profiles = np.repeat(rng.lognormal(0, 0.35, (4, 12)), -(-season // 12), axis=1)[:, :season]
    means = rng.lognormal(level, 0.5, (parts, 1)) * profiles[np.arange(parts) % 4][:, np.arange(periods) % season]
    return rng.poisson(means * rng.lognormal(-0.02, 0.2, means.shape)).astype(float), means


def remembered(book, part, **options):
    """A part's history as a dict by period."""
    return {past.period: past.demand for past in book.part_demand(part, **options).history}
