"""The paper's whole protocol, the default families of large catalogues, and the questions about stored families."""

import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import median_time, peak_gigabytes, report, scratch_book, synthetic_parts, timed
from cbr import Castbook

PAPER_PARTS, PAPER_KS = 2_765, range(60, 861, 100)


def sized_parts(count: int, families: int, seed: int = 0) -> pd.DataFrame:
    """Parts with a weight and three sides, in overlapping families of very unequal size."""
    rng = np.random.default_rng(seed)
    family = rng.choice(families, count, p=rng.dirichlet(np.ones(families)))
    shapes = rng.normal(4.6, 0.8, (families, 1)) + rng.normal([0.6, 0, -0.6], 0.6, (families, 3))
    sides = np.exp(shapes[family] + rng.normal(0, 0.12, (count, 3)))
    density = np.exp(rng.normal(-13.8, 0.8, families)[family] + rng.normal(0, 0.12, count))
    parts = pd.DataFrame(sides, columns=["length", "width", "height"])
    return parts.assign(part=[f"P{number:07}" for number in range(count)], weight=sides.prod(axis=1) * density)


def protocol() -> None:
    with scratch_book() as book:
        book.import_parts(sized_parts(PAPER_PARTS, families=400))
        book.study([8], runs=1)  # compiles the kernels
        start = time.process_time()
        seconds, study = timed(lambda: book.study(PAPER_KS, runs=30))
        report("Study: 2,765 parts, 9 algorithms, 9 k, 30 runs, CPU", f"{time.process_time() - start:.0f} s", "≤ 180 s")
        report("  by the clock, on every core", f"{seconds:.0f} s")
        report("  recommended", f"{study.algorithm} {study.k}")
        report("  its curves, drawn for the first time", f"{timed(study.plot)[0] * 1e3:.0f} ms")
        report_question("the latest study with its curves, after that", lambda _: book.latest_study().plot())


def catalogue(count: int) -> None:
    with scratch_book() as book:
        parts = synthetic_parts(count, measures=True)
        book.import_parts(parts)
        start = time.process_time()
        seconds, table = timed(book.families)
        target = "≤ 60 s" if count == 100_000 else ""
        report(f"Default families of {count:,} parts (k = {table.attrs['families']:,})", f"{seconds:.1f} s", target)
        report("  CPU", f"{time.process_time() - start:.1f} s")
        report("  peak memory, with the import", f"{peak_gigabytes():.2f} GB", "≤ 2 GB" if target else "")
        with Castbook(book.path) as again:
            report("  read back by another process", f"{timed(again.family_summary)[0] * 1e3:.0f} ms")
        ids, sizes = parts["part"].tolist(), parts[["weight", "length", "width", "height"]]
        report_question("every part's family", lambda _: book.families())
        report_question("the summary", lambda _: book.family_summary())
        report_question("one part's family", lambda row: book.family_of(ids[row]))
        report_question("placing a design", lambda row: book.place(measures=(sizes.iloc[row] * 1.02).to_dict()))
        report_question("the map", lambda _: book.family_map())
        report_question("the map with one part marked", lambda row: book.family_map(part=ids[row]))
        report_question("the dendrogram", lambda _: book.family_dendrogram())


def report_question(what: str, ask: Callable[[int], object]) -> None:
    report(f"  {what}", f"{median_time(ask, range(7)) * 1e3:.1f} ms", "≤ 200 ms on 100,000")


if __name__ == "__main__":
    # Sizes on the command line, such as 1000000, take the place of the usual run.
    if not sys.argv[1:]:
        protocol()
    for size in sys.argv[1:] or [100_000]:
        catalogue(int(size))
