"""What the history costs: room in the file, a preview, an undo, and importing a sparse log again."""

import pandas as pd

from benchmarks.common import report, scratch_book, synthetic_parts, timed


def first_import(count: int) -> None:
    parts = synthetic_parts(count, measures=True)
    with scratch_book() as book:
        report(f"import {count:,} parts", f"{timed(lambda: book.import_parts(parts))[0]:.1f} s")
        book.close()
        report("the file", f"{book.path.stat().st_size / 1e6:.0f} MB")


def changed_rows(count: int) -> None:
    parts = synthetic_parts(count, measures=True)
    heavier = parts.assign(weight=parts["weight"] * 1.1)
    with scratch_book() as book:
        book.import_parts(parts)
        seconds, _ = timed(lambda: book.import_parts(heavier, dry_run=True))
        report(f"preview of {count:,} changed rows", f"{seconds:.1f} s", "under 5 s")
        change = book.import_parts(heavier).change or 0
        report("all of their changes, as a table", f"{timed(lambda: book.changes(change - 1))[0]:.1f} s")
        report("undo", f"{timed(lambda: book.undo(change))[0]:.1f} s", "under 5 s")


def sparse_log(count: int) -> None:
    conditions = ({f"c{bit}": row % 7 for bit in range(16) if row >> bit & 1} for row in range(count))
    log = pd.DataFrame([{"part": "A", "defect": "misrun", "cure": "vent", **each} for each in conditions])
    with scratch_book() as book:
        book.import_episodes(log, create_parts=True)
        for what, again in (("unchanged", log), ("with outcomes", log.assign(outcome="worked"))):
            seconds, _ = timed(lambda: book.import_episodes(again))  # noqa: B023
            report(f"{count:,} undated episodes again, {what}", f"{seconds:.2f} s")


if __name__ == "__main__":
    first_import(1_000_000)
    changed_rows(100_000)
    for rows in (1_000, 10_000):
        sparse_log(rows)
