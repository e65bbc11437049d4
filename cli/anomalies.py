"""Overpriced parts, wrong records and duplicates."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cbr.wording import counted
from cli.design import design_options
from cli.options import json_option, open_book, pairs_option, table_options, together
from cli.output import emit, emit_noted_table, note, notes, print_frame, print_table, say

if TYPE_CHECKING:
    import pandas as pd

    from cbr.anomalies.answers import Comparable, ExpectedPrice, PriceVerdict

rates_option = pairs_option(
    "--rate", "rates", metavar="CURRENCY=RATE", help="What one unit of another currency is worth; repeat for more."
)
scope_options = together(
    click.option("-f", "--feature", "features", multiple=True, help="List only parts with this; repeat for more."),
    click.option("--recent-demand", is_flag=True, help="List only parts with demand in the last year on record."),
)


@click.group()
def anomalies() -> None:
    """Find overpriced parts, wrong records and duplicates."""


@anomalies.command()
@scope_options
@rates_option
@table_options
def prices(as_json: bool, output: Path | None, **arguments: Any) -> None:
    """List the parts that cost more than they should, by yearly saving."""

    def show(table: "pd.DataFrame") -> None:
        flagged = table[table["flagged"]]
        say(f"{len(flagged):,} of {len(table):,} prices are worth a look{_saving(table)}.", bold=True)
        _print_some(
            flagged,
            ["part", "verdict", "supplier", "price", "expected", "best_price", "usage", "saving", "comparables"],
        )
        if len(flagged):
            note("`castbook anomalies verdict PART` explains one")
        if wrong := table["part"][table["verdict"] == "wrong record"].tolist():
            say(f"\nOdd only because the record is wrong (see `castbook anomalies records`): {_few(wrong)}")

    emit_noted_table(open_book().price_anomalies(**arguments), as_json, output, show)


@anomalies.command()
@scope_options
@table_options
def records(as_json: bool, output: Path | None, **arguments: Any) -> None:
    """List the records that look wrong, with the field at fault and the reason."""

    def show(table: "pd.DataFrame") -> None:
        say(f"{table.attrs['flagged']:,} of {len(table):,} records look wrong.", bold=True)
        _print_some(table[table["flagged"]], ["part", "field", "reason", "comparables"])

    emit_noted_table(open_book().record_anomalies(**arguments), as_json, output, show)


@anomalies.command()
@scope_options
@click.option("--tolerance", default=0.01, show_default=True, help="How far measures may differ; 0.01 is 1%.")
@rates_option
@table_options
def duplicates(as_json: bool, output: Path | None, **arguments: Any) -> None:
    """List near-identical parts that could be made common, by yearly saving."""

    def show(table: "pd.DataFrame") -> None:
        say(f"{counted(len(table), 'part')} could be replaced by another{_saving(table)}.", bold=True)
        _print_some(table, ["part", "keep", "price", "keep_price", "usage", "saving", "reason"])

    emit_noted_table(open_book().duplicates(**arguments), as_json, output, show)


@anomalies.command()
@click.argument("part")
@rates_option
@json_option
def verdict(as_json: bool, **arguments: Any) -> None:
    """Say whether one part's price is fair, and show the comparable parts."""

    def show(found: "PriceVerdict") -> None:
        terms = _terms(found.quantity) + (f" from {found.supplier}" if found.supplier else "")
        say(f"{found.part} costs {_money(found.price, found.currency)} a piece{terms}: {found.verdict}.", bold=True)
        if found.reason:
            say(found.reason)
        elif found.expected and found.low and found.high:
            say(f"Expected {_money(found.expected)} ({_money(found.low)} to {_money(found.high)}).")
        if found.saving:
            say(f"At {found.usage:,.0f} pieces a year, {_money(found.saving, found.currency)} could be saved.")
        _print_comparables(found.comparables, found.lag)

    emit(open_book().price_verdict(**arguments), as_json, show)


@click.command("expected-price")
@design_options
@click.option("--quantity", type=float, help="The order quantity; by default that of comparable parts.")
@click.option("--supplier", help="The supplier; by default those of comparable parts.")
@rates_option
@json_option
def expected_price(design: dict[str, Any], as_json: bool, **arguments: Any) -> None:
    """Estimate what a design should cost."""

    def show(found: "ExpectedPrice") -> None:
        say(f"Expect {_money(found.expected, found.currency)} a piece{_terms(found.quantity)}.", bold=True)
        say(f"Nine in ten fair prices lie from {_money(found.low)} to {_money(found.high)}.")
        _print_comparables(found.comparables, found.lag)
        notes(found.notes)

    emit(open_book().expected_price(**design, **arguments), as_json, show)


def _print_some(table: "pd.DataFrame", columns: list[str]) -> None:
    if len(table):
        say()
        print_frame(table[columns].dropna(axis=1, how="all"))


def _print_comparables(comparables: "Sequence[Comparable]", lag: int) -> None:
    if comparables:
        say()
        rows = [(each.part, each.name, each.price, each.quantity, each.supplier) for each in comparables]
        print_table(["comparable part", "name", "price", "quantity", "supplier"], rows)
    if lag:
        note(f"Parts changed since prices were last learnt: {lag}. `castbook anomalies prices` learns them again.")


def _saving(table: "pd.DataFrame") -> str:
    saving = table.attrs["saving"]
    return f"; {_money(saving, table.attrs['currency'])} a year could be saved" if saving else ""


def _money(amount: float, currency: str | None = None) -> str:
    from cbr.anomalies.wording import money

    return money(amount, currency)


def _terms(quantity: float | None) -> str:
    return f" in an order of {quantity:,.0f}" if quantity else ""


def _few(parts: list[str]) -> str:
    return ", ".join(parts[:10]) + (f" and {len(parts) - 10:,} more" if len(parts) > 10 else "")


COMMANDS: list[click.Command] = [anomalies, expected_price]
