"""Importing, grouping and forecasting a large catalogue of service parts, and one part's page."""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import median_time, peak_gigabytes, report, scratch_book, timed
from cbr import Castbook
from cbr.plots.demand import plot_part_demand

MONTHS = 36


def synthetic_demand(count: int, seed: int = 0) -> pd.DataFrame:
    """Parts that follow one of 30 seasons and drift. About a third sell less than one piece a month."""
    rng = np.random.default_rng(seed)
    seasons, follows = rng.lognormal(0, 0.3, (30, 12)), rng.integers(30, size=count)
    level, table = rng.lognormal(0.8, 1.8, count), {"part": [f"P{number:07}" for number in range(count)]}
    for month in range(MONTHS):
        level *= rng.lognormal(0, 0.04, count)
        table[str(np.datetime64("2021-01") + month)] = rng.poisson(level * seasons[follows, month % 12]).astype("f4")
    return pd.DataFrame(table)


def afresh(book: Castbook, method: str) -> float:
    """The seconds that a newly opened castbook takes, reading and storing included."""
    with Castbook(book.path) as opened:
        return timed(getattr(opened, method))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=500_000)
    count = parser.parse_args().parts
    with scratch_book() as book:  # loads the kernels and the fonts
        book.import_demand(synthetic_demand(200))
        book.demand_groups()
        plot_part_demand(book.part_demand("P0000000"))
    with scratch_book() as book:
        size = f"{count:,} parts × {MONTHS} months"
        report(f"import {size}", f"{timed(partial(book.import_demand, synthetic_demand(count)))[0]:.1f} s")
        report(f"group {size}", f"{afresh(book, 'demand_groups'):.1f} s", "under 3 s for 500,000")
        report(f"forecast {size}", f"{afresh(book, 'forecast'):.1f} s", "under 30 s for 500,000")
        report("peak memory", f"{peak_gigabytes():.2f} GB", "under 2 GB for 500,000")
        report("verify", f"{afresh(book, 'verify_demand'):.1f} s")
        report("backtest", f"{afresh(book, 'backtest_demand'):.1f} s")
        parts = [f"P{number:07}" for number in range(0, count, count // 20 or 1)]
        report("a part's demand, first after opening", f"{timed(lambda: book.part_demand(parts[0]))[0] * 1e3:.0f} ms")
        report("a part's demand", f"{median_time(book.part_demand, parts) * 1e3:.1f} ms")
        seconds = median_time(lambda part: plot_part_demand(book.part_demand(part)), parts)
        report("a part's demand with its plot", f"{seconds * 1e3:.0f} ms", "under 200 ms")


if __name__ == "__main__":
    main()
