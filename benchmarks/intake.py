"""How fast files come in and go out: `python -m benchmarks.intake [ROWS]`."""

import io
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import report, scratch_book, synthetic_parts, timed
from cbr import LimitError
from cbr.exporting.files import write_table
from cbr.importing import limits
from cbr.importing.pipeline import prepare
from cbr.importing.results import ImportOptions, TableName
from memory.store.database import Store


def beside_pandas(what: str, table: TableName, file: Path, target: str = "", **dialect: str) -> None:
    """Everything that an import does before it stores, against a read that checks nothing. Best of two."""
    bare = min(timed(lambda: len(pd.read_csv(file, **dialect)))[0] for _ in range(2))
    with pd.option_context("mode.max_threads", 1):  # since 3.1, pandas reads a large file on every core
        serial = min(timed(lambda: len(pd.read_csv(file, **dialect)))[0] for _ in range(2))
    ours = min(
        timed(lambda: len(prepare(Store(file.with_suffix(".db")), table, file, ImportOptions())))[0] for _ in range(2)
    )
    report(f"read and check {what} ({ours:.2f} s, pandas {bare:.2f} s)", f"{ours / bare:.1f}x", target)
    report(f"  against pandas on one core ({serial:.2f} s)", f"{ours / serial:.1f}x")


def main(rows: int, folder: Path) -> None:
    file, rng = folder / "table.csv", np.random.default_rng(0)
    # With pyarrow, pandas makes no object for a cell and reads about three times as fast.
    report("pandas keeps text in", pd.StringDtype().storage)
    parts = synthetic_parts(rows, measures=True)
    parts.insert(2, "material", rng.choice(["GJS-400", "GJL-250", "AlSi7Mg", "G20Mn5"], rows))
    parts.to_csv(file, index=False, sep=";", decimal=",")
    beside_pandas("parts, decimal commas", "parts", file, "at most 3x", sep=";", decimal=",")
    parts.to_csv(file, index=False)
    beside_pandas(f"{rows:,} parts", "parts", file, "at most 3x")
    with scratch_book() as book:
        report(f"import {rows:,} priced parts", f"{timed(lambda: book.import_parts(file))[0]:.1f} s", "under 30 s")
        seconds, _ = timed(lambda: write_table(book.export("parts"), io.BytesIO(), "csv"))
        report("export them as CSV", f"{seconds:.1f} s")

    days = (np.datetime64("2024-01-01") + rng.integers(1_000, size=rows)).astype(str)
    log = pd.DataFrame({"part": rng.choice(parts["part"][: rows // 50], rows), "date": days})
    log.assign(quantity=rng.poisson(20, rows)).to_csv(file, index=False)
    beside_pandas(f"{rows:,} orders", "demand", file, "at most 3x")
    defects, cures = ([f"{word} {number}" for number in range(40)] for word in ("defect", "cure"))
    log = log.assign(defect=rng.choice(defects, rows), cure=rng.choice(cures, rows), outcome="worked")
    log.assign(poured=50, scrapped=rng.poisson(2, rows), temperature=rng.integers(1350, 1450, rows)).to_csv(
        file, index=False
    )
    beside_pandas(f"{rows:,} episodes", "episodes", file, "at most 3x")

    months = (np.datetime64("2022-01") + np.arange(36)).astype(str)
    wide = pd.DataFrame(rng.poisson(5, (rows // 2, 36)), parts["part"][: rows // 2], months)
    wide.to_csv(file)
    with scratch_book() as book:
        report(f"import {rows // 2:,} parts x 36 months", f"{timed(lambda: book.import_demand(file))[0]:.1f} s")
        with file.open("wb") as stream:
            stream.truncate(limits.FILE_BYTES + 1)

        def refuse() -> None:
            with suppress(LimitError):
                book.import_parts(file)

        report("refuse a file that is over the limit", f"{timed(refuse)[0] * 1000:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
