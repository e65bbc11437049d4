"""Every operation through Python, the command line and HTTP, at 1,000, 100,000 and 1M parts, with peak memory.

An analysis is timed twice: `first` is the command that works it out, and the three doors then find it stored. Growth is
the time at one size over that at the size before: for the first run where there is one, else for Python.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import scratch_book, synthetic_parts, timed
from benchmarks.demand import synthetic_demand
from benchmarks.doors import CASTBOOK, Client, command, listening, peak_gigabytes
from cbr import Castbook

PART = "P0000007"
DESIGN: dict[str, Any] = {"features": ["feature 1", "feature 5", "feature 20", "feature 90"], "measures": {"weight": 3}}
TYPED = "-f 'feature 1' -f 'feature 5' -f 'feature 20' -f 'feature 90' -m weight=3"


class Operation(NamedTuple):
    method: str
    line: str
    arguments: dict[str, Any] | None = None
    stored: bool = False


OPERATIONS = (
    Operation("rebuild", "rebuild"),
    Operation("health", "health"),
    Operation("part", f"part show {PART}", {"part": PART}),
    Operation("parts", "part list P00007", {"search": "P00007"}),
    Operation("episodes", "episode list --defect 'defect 3'", {"defect": "defect 3"}),
    Operation("prices", f"price list {PART}", {"part": PART}),
    Operation("similar", f"similar {TYPED}", DESIGN),
    Operation("features", "features 'ture 1'", {"search": "ture 1"}),
    Operation("outline", "tree"),
    Operation("cluster", "cluster 1", {"cluster": 1}),
    Operation("predict", f"predict {TYPED}", DESIGN),
    Operation("what_if", f"what-if {TYPED} --remove 'feature 5'", DESIGN | {"remove": ["feature 5"]}),
    Operation("fmea", f"fmea {TYPED}", DESIGN),
    Operation("postmortem", f"postmortem 'defect 3' {TYPED}", DESIGN | {"defect": "defect 3"}),
    Operation("defects", "defects"),
    Operation("evaluate", "evaluate", stored=True),
    Operation("families", "families", stored=True),
    Operation("family_of", f"families of {PART}", {"part": PART}),
    Operation("place", f"families place {TYPED}", DESIGN),
    Operation("study", "study -k 20 --runs 1", {"ks": [20], "runs": 1}, stored=True),
    Operation("record_anomalies", "anomalies records", stored=True),
    Operation("price_anomalies", "anomalies prices", stored=True),
    Operation("duplicates", "anomalies duplicates", stored=True),
    Operation("expected_price", f"expected-price {TYPED}", DESIGN),
    Operation("demand_groups", "demand groups", stored=True),
    Operation("verify_demand", "demand verify", stored=True),
    Operation("forecast", "demand forecast", stored=True),
    Operation("backtest_demand", "demand backtest", stored=True),
    Operation("part_demand", f"demand show {PART}", {"part": PART}),
    Operation("moves_like", f"demand like {PART}", {"part": PART}),
    Operation("export", "export parts", {"table": "parts"}),
    Operation("check", "check"),
    Operation("put_part", "part put NEW -f rib", {"part": "NEW", "price": 0}),
    Operation("record", f"record --part {PART} --defect 'defect 3'", {"part": PART, "defect": "defect 3"}),
)


def synthetic_episodes(parts: pd.DataFrame) -> pd.DataFrame:
    """A run for every tenth part. Two in five had one of 20 defects, which follows the part's first feature."""
    rng, cast = np.random.default_rng(0), parts[::10]
    first = cast.features.str.extract(r"(\d+)")[0].astype(int).to_numpy()
    defects = pd.Series(first % 20).map("defect {}".format).where(rng.random(len(cast)) < 0.4)
    cures = defects + pd.Series(rng.integers(4, size=len(cast))).map(", cure {}".format)
    return pd.DataFrame({"part": cast.part.to_numpy(), "defect": defects, "cure": cures})


def fresh(arguments: dict[str, Any] | None) -> dict[str, Any]:
    """A write that changed nothing would not reach the disk, so each gets a price of its own."""
    return {name: time.monotonic() if name == "price" else value for name, value in (arguments or {}).items()}


def typical(work: Callable[[], object]) -> float:
    """The median of as many runs as fit in a third of a second, after one that may have had to load something.

    What takes very long is run just once.
    """
    first = timed(work)[0]
    seconds = [first] if first > 12 else []
    while sum(seconds) < 0.3 and len(seconds) < 200:
        seconds.append(timed(work)[0])
    return statistics.median(seconds)


def show(name: str, *seconds: float | None, gigabytes: float, growth: float | None) -> None:
    times = ("" if s is None else f"{s * 1e3:.1f} ms" if s < 1 else f"{s:.1f} s" for s in seconds)
    grown = "" if growth is None else f"{growth:.1f}x"
    print(f"{name:<18}{''.join(f'{cell:>11}' for cell in times)}{gigabytes:>9.2f} GB{grown:>9}", flush=True)


def run(count: int, chosen: list[Operation], before: dict[str, float]) -> dict[str, float]:
    print(f"\n{f'{count:,} parts':<18}{'first':>11}{'Python':>11}{'command':>11}{'HTTP':>11}{'peak':>12}{'growth':>9}")
    taken: dict[str, float] = {}

    def note(name: str, first: float | None, *doors: float | None, gigabytes: float) -> None:
        taken[name] = first or doors[0] or 0
        show(name, first, *doors, gigabytes=gigabytes, growth=taken[name] / before[name] if name in before else None)

    with scratch_book() as unopened, tempfile.TemporaryDirectory() as folder:
        db, parts = unopened.path, synthetic_parts(count, measures=True)
        for name, table in (
            ("parts", parts),
            ("episodes", synthetic_episodes(parts)),
            ("demand", synthetic_demand(count)),
        ):
            table.to_csv(file := Path(folder, f"{name}.csv"), index=False)
            seconds, gigabytes = command(db, f"import {name} '{file}'")
            note(f"import_{name}", seconds, None, None, None, gigabytes=gigabytes)
        del parts, table
        with Castbook(db) as book, listening([*CASTBOOK, "--db", str(db), "serve", "--port", "0"]) as (server, port):
            client = Client(port)
            for method, line, arguments, stored in chosen:
                first, peak = command(db, line) if stored else (None, 0.0)
                python = typical(lambda: getattr(book, method)(**fresh(arguments)))  # noqa: B023
                cold, gigabytes = command(db, line)
                client.reconnect()
                http = typical(lambda: client.call(method, fresh(arguments)))  # noqa: B023
                note(method, first, python, cold, http, gigabytes=max(peak, gigabytes))
            print(f"The server's peak, with every analysis held: {peak_gigabytes(server):.2f} GB")
    return taken


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--only", nargs="+", metavar="METHOD", choices=[each.method for each in OPERATIONS])
    options, times = parser.parse_args(), dict[str, float]()
    for size in options.sizes:
        times = run(size, [each for each in OPERATIONS if each.method in (options.only or [each.method])], times)
