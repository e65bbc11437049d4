"""Forecasts from earlier origins, scored on what came, beside simpler methods."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cbr.demand.directions import Rule
from cbr.demand.grouping import group_parts
from cbr.demand.history import DemandHistory
from cbr.demand.model import NORMAL_WIDTH, forecast_demand, is_intermittent
from memory.designs import Floats
from memory.errors import InputError
from memory.periods import period_names
from memory.progress import stage

METHODS = ("castbook", "without groups", "naive", "seasonal naive")
MAX_PARTS = 20_000
_SHORTEST_PAST = 4  # periods before the first origin


def backtest(history: DemandHistory, horizon: int | None, origins: int) -> pd.DataFrame:
    """A row for each method and kind of part. The origins lie half a horizon apart, the last a horizon from the end."""
    periods, notes = history.demand.shape[1], list(history.notes)
    horizon = horizon or max(min(12, periods // 4), 1)
    if periods < horizon + _SHORTEST_PAST:
        needed = f"{horizon + _SHORTEST_PAST} {history.grain}s of demand"
        raise InputError.at("horizon", f"a backtest {horizon} ahead needs {needed}, and {periods} are on record")
    cuts = range(periods - horizon, _SHORTEST_PAST - 1, -max(horizon // 2, 1))[:origins][::-1]
    if len(cuts) < origins:
        notes.append(f"The history has room for {len(cuts)} of the {origins} origins.")
    if (every := -(-len(history.parts) // MAX_PARTS)) > 1:
        history = history.thinned(every)
        notes.append(f"One part in {every} was tested.")
    scores = defaultdict(list)
    with stage("Backtesting", len(cuts)) as advance:
        for cut in cuts:
            past, actual = history.until(cut), history.until(cut + horizon).demand[:, cut:]
            for method, figures in _score(past, actual):
                scores[method].append(figures)
            advance(1)
    table = _summary(pd.concat({method: pd.concat(each) for method, each in scores.items()}, names=["method"]))
    first_periods = period_names([history.start + cut for cut in cuts], history.grain)
    table.attrs = {"grain": history.grain, "horizon": horizon, "origins": first_periods, "notes": notes}
    return table


def naive(demand: Floats, lag: int, horizon: int) -> Floats:
    """Repeats the last known value that lies a multiple of `lag` back, in the normal band of such a random walk."""
    parts, periods = demand.shape
    lag = lag if periods > lag else 1
    last, latest = np.full((parts, lag), np.nan), np.full(parts, np.nan)
    for t, column in enumerate(demand.T):
        np.copyto(last[:, (t - periods) % lag], column, where=~np.isnan(column))
        np.copyto(latest, column, where=~np.isnan(column))
    forecast = np.where(np.isnan(last), latest[:, None], last)[:, np.arange(horizon) % lag]
    step = np.nan_to_num(_mean_square(demand[:, lag:] - demand[:, :-lag]))
    reach = NORMAL_WIDTH * np.sqrt(np.outer(step, np.arange(horizon) // lag + 1))
    return np.stack([forecast, np.maximum(forecast - reach, 0), forecast + reach])


def _score(past: DemandHistory, actual: Floats) -> Iterator[tuple[str, pd.DataFrame]]:
    """A part is scored where its past varies, since that is the scale of RMSSE, and some of its future is known."""
    demand, horizon = past.demand, actual.shape[1]
    scale = _mean_square(np.diff(demand))
    scored = (scale > 0) & ~np.isnan(actual).all(axis=1)
    actual, known = actual[scored], ~np.isnan(actual[scored])
    intermittent = is_intermittent(demand[scored], past.season)
    bands = (
        forecast_demand(demand, past.season, horizon, group_parts(past, Rule()).basis),
        forecast_demand(demand, past.season, horizon),
        naive(demand, 1, horizon),
        naive(demand, past.season, horizon),
    )
    for method, band in zip(METHODS, bands, strict=True):
        forecast, low, high = band[:, scored]
        figures = {
            "part": np.flatnonzero(scored),
            "intermittent": intermittent,
            "rmsse": np.sqrt(_mean_square(forecast - actual) / scale[scored]),
            "excess": np.nansum(forecast - actual, axis=1),
            "demand": np.nansum(actual, axis=1),
            "covered": ((low <= actual) & (actual <= high)).sum(axis=1),
            "known": known.sum(axis=1),
        }
        yield method, pd.DataFrame(figures)


def _summary(scores: pd.DataFrame) -> pd.DataFrame:
    rows, intermittent = [], scores["intermittent"]
    for kind, chosen in {"all": scores, "regular": scores[~intermittent], "intermittent": scores[intermittent]}.items():
        for method, own in chosen.groupby("method", sort=False):
            total = own.sum()
            bias = total["excess"] / total["demand"] if total["demand"] else np.nan
            coverage = total["covered"] / total["known"]
            rows.append((kind, method, own["part"].nunique(), own["rmsse"].mean(), bias, coverage))
    return pd.DataFrame(rows, columns=["kind", "method", "parts", "rmsse", "bias", "coverage"])


def _mean_square(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.nansum(values**2, axis=1) / (~np.isnan(values)).sum(axis=1)
