"""Families and the anomaly lists on 100,000 synthetic parts, and the questions that are asked of them afterwards."""

import numpy as np
import pandas as pd

from benchmarks.common import median_time, peak_gigabytes, report, scratch_book, synthetic_parts, timed
from cbr import Castbook

PARTS = 100_000
PLANTED = 500


def catalogue() -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Parts, the ids of those whose price was raised, and of those in which a side slipped by a factor of ten."""
    parts, rng = synthetic_parts(PARTS, measures=True), np.random.default_rng(1)
    dear, slipped = rng.choice(PARTS, (2, PLANTED), replace=False)
    parts.loc[dear, "price"] *= rng.uniform(2, 5, PLANTED)
    parts.loc[slipped, "width"] *= rng.choice([0.1, 10], PLANTED)
    return parts.assign(annual_usage=rng.integers(1, 5_000, PARTS)), parts["part"][dear], parts["part"][slipped]


def report_finds(what: str, table: pd.DataFrame, planted: pd.Series) -> None:
    flagged = table["part"][table["flagged"]]
    report(f"{what}: planted ones flagged", f"{planted.isin(flagged).mean():.1%}")
    report(f"{what}: other parts flagged", f"{(~flagged.isin(planted)).sum() / len(table):.2%}", "under 1%")


def report_questions(book: Castbook, parts: pd.DataFrame) -> None:
    asked = parts.sample(20, random_state=0).to_dict("records")

    def expected(part: dict) -> object:
        return book.expected_price(part["features"].split(";"), {"weight": part["weight"]})

    questions = {
        "price list": lambda _: book.price_anomalies(),
        "record list": lambda _: book.record_anomalies(),
        "one part's verdict": lambda part: book.price_verdict(part["part"]),
        "expected price": expected,
    }
    for name, question in questions.items():
        report(f"{name}, stored", f"{median_time(question, asked) * 1000:.0f} ms", "under 200 ms")
    book.put_price(asked[0]["part"], 1.5)
    report("expected price, after a write", f"{timed(lambda: expected(asked[1]))[0] * 1000:.0f} ms", "under 200 ms")


def main() -> None:
    with scratch_book() as book:  # compiles what has not been compiled yet
        book.import_parts(synthetic_parts(1_000, measures=True))
        book.families()
        book.price_anomalies()

    parts, dear, slipped = catalogue()
    with scratch_book() as book:
        book.import_parts(parts)
        analyses = {"families": book.families, "records": book.record_anomalies, "prices": book.price_anomalies}
        results = {name: timed(analysis) for name, analysis in analyses.items()}
        for name, (seconds, _) in results.items():
            report(f"{name}, {PARTS:,} parts", f"{seconds:.1f} s")
        report("all three", f"{sum(seconds for seconds, _ in results.values()):.1f} s", "under 60 s")
        report("peak memory", f"{peak_gigabytes():.2f} GB", "under 2 GB")
        report("duplicates", f"{timed(book.duplicates)[0]:.1f} s")
        report_finds("prices", results["prices"][1], dear)
        report_finds("records", results["records"][1], slipped)
        with Castbook(book.path) as reopened:
            for name, first in (("price list", reopened.price_anomalies), ("record list", reopened.record_anomalies)):
                report(f"{name}, first read from the file", f"{timed(first)[0] * 1000:.0f} ms")
        report_questions(book, parts)


if __name__ == "__main__":
    main()
