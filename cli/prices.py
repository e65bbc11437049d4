"""Overpriced parts, wrong records and duplicates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from cbr.formatting import counted, money
from cli.commands import castbook, runs
from cli.design import design_options
from cli.options import pairs_option, together
from cli.output import note, notes, print_frame, print_table, say

if TYPE_CHECKING:
    import pandas as pd

    from cbr.prices import results

rates_option = pairs_option(
    "--rate", "rates", metavar="CURRENCY=RATE", help="What one unit of another currency is worth; repeat for more."
)
scope_options = together(
    click.option("-f", "--feature", "features", multiple=True, help="List only parts with this; repeat for more."),
    click.option("--recent-demand", is_flag=True, help="List only parts with demand in the last year on record."),
)


@castbook.group()
def anomalies() -> None:
    """Find overpriced parts, wrong records and duplicates."""


@anomalies.command()
@scope_options
@rates_option
@runs("price_anomalies", table=True)
def prices(table: "pd.DataFrame") -> None:
    """List the parts that cost more than they should, by yearly saving."""
    flagged = table[table["flagged"]]
    say(f"{len(flagged):,} of {len(table):,} prices need a check{_saving(table)}.", bold=True)
    print_findings(
        flagged,
        ["part", "verdict", "supplier", "price", "expected", "best_price", "usage", "saving", "comparables"],
    )
    if len(flagged):
        note("`castbook anomalies verdict PART` explains one")
    if wrong := table["part"][table["verdict"] == "wrong record"].tolist():
        say(f"\nOdd only because the record is wrong (see `castbook anomalies records`): {_few(wrong)}")


@anomalies.command()
@scope_options
@click.option("--tolerance", default=0.01, show_default=True, help="How far measures may differ; 0.01 is 1%.")
@rates_option
@runs("duplicates", table=True)
def duplicates(table: "pd.DataFrame") -> None:
    """List near-identical parts that could be made common, by yearly saving."""
    say(f"{counted(len(table), 'part')} could be replaced by another{_saving(table)}.", bold=True)
    print_findings(table, ["part", "keep", "price", "keep_price", "usage", "saving", "reason"])


@anomalies.command()
@click.argument("part")
@rates_option
@runs("price_verdict")
def verdict(found: "results.PriceVerdict") -> None:
    """Say whether one part's price is fair, and show the comparable parts."""
    terms = _terms(found.quantity) + (f" from {found.supplier}" if found.supplier else "")
    say(f"{found.part} costs {money(found.price, found.currency)} a piece{terms}: {found.verdict}.", bold=True)
    if found.reason:
        say(found.reason)
    elif found.expected and found.low and found.high:
        say(f"Expected {money(found.expected)} ({money(found.low)} to {money(found.high)}).")
    if found.saving:
        say(f"At {found.usage:,.0f} pieces a year, {money(found.saving, found.currency)} could be saved.")
    _print_comparables(found.comparables, found.lag)


@castbook.command("expected-price")
@design_options
@click.option("--quantity", type=float, help="The order quantity; by default that of comparable parts.")
@click.option("--supplier", help="The supplier; by default those of comparable parts.")
@rates_option
@runs("expected_price")
def expected_price(found: "results.ExpectedPrice") -> None:
    """Estimate what a design should cost."""
    say(f"Expect {money(found.expected, found.currency)} a piece{_terms(found.quantity)}.", bold=True)
    say(f"Nine in ten fair prices lie from {money(found.low)} to {money(found.high)}.")
    _print_comparables(found.comparables, found.lag)
    notes(found.notes)


def print_findings(table: "pd.DataFrame", columns: list[str]) -> None:
    if len(table):
        say()
        print_frame(table[columns].dropna(axis=1, how="all"))


def _print_comparables(comparables: "Sequence[results.Comparable]", lag: int) -> None:
    if comparables:
        say()
        rows = [(each.part, each.name, each.price, each.quantity, each.supplier) for each in comparables]
        print_table(["comparable part", "name", "price", "quantity", "supplier"], rows)
    if lag:
        note(f"Parts changed since prices were last learned: {lag}. `castbook anomalies prices` learns them again.")


def _saving(table: "pd.DataFrame") -> str:
    saving = table.attrs["saving"]
    return f"; {money(saving, table.attrs['currency'])} a year could be saved" if saving else ""


def _terms(quantity: float | None) -> str:
    return f" in an order of {quantity:,.0f}" if quantity else ""


def _few(parts: list[str]) -> str:
    return ", ".join(parts[:10]) + (f" and {len(parts) - 10:,} more" if len(parts) > 10 else "")
