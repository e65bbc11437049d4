"""Demand groups and forecasts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cbr.formatting import counted
from cli.commands import castbook, runs
from cli.options import NEW_FILE, json_option, open_book, table_options, together
from cli.output import SCREENFUL, emit, emit_table, ending, notes, print_frame, print_table, save_file, say

if TYPE_CHECKING:
    import pandas as pd

    from cbr.demand import results


def _choice(name: str, *choices: str, default: str | None = None, help: str) -> Any:
    choice = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=choice, default=default, show_default=True, help=help)


grain_option = _choice("--grain", "week", "month", help="Sum demand to weeks or months.")
periods_option = click.option(
    "--periods", default=12, show_default=True, help="How many of the last periods to compare."
)
horizon_option = click.option("--horizon", default=12, show_default=True, help="How many periods to forecast.")
plot_option = click.option("--plot", type=NEW_FILE, help="Draw it into this .svg file.")
rule_options = together(
    _choice(
        "--criterion",
        *("fixed", "moving", "average", "deviation"),
        default="fixed",
        help="Up is above the mean, the period before, a moving average, or the mean plus one deviation.",
    ),
    periods_option,
    click.option("--min-matches", type=int, help="In how many periods parts must agree.  [default: three quarters]"),
    click.option("--level", type=float, help="A fixed level in place of each part's mean."),
    click.option("--window", default=3, show_default=True, help="The length of the moving average."),
    grain_option,
)
group_options = together(
    click.option("-b", "--basis", multiple=True, help="A basis part; repeat for more. Without any they are picked."),
    rule_options,
    click.option("--classes", default=1, help="First split the parts into this many classes by yearly volume."),
    click.option("--groups", default=36, show_default=True, help="The most basis parts to pick in each class."),
    _choice("--by", "part", "group", help="A row for each part (the default in files and JSON) or for each group."),
)
conversion_options = together(
    _choice("--conversion", "normal", "mean", default="normal", help="Match mean and deviation, or the mean alone."),
    _choice("--negatives", "shift", "clip", "keep", default="shift", help="Lift the whole group, or set them to zero."),
)


@castbook.group()
def demand() -> None:
    """Group, verify, forecast and backtest demand."""


@demand.command()
@group_options
@table_options
def groups(by: str | None, as_json: bool, output: Path | None, **options: Any) -> None:
    """Group the parts whose demand goes up and down together."""
    table = open_book().demand_groups(by=_level(by, as_json, output), **options)
    emit_table(table, as_json, output, _show_groups)


@demand.command()
@click.argument("part")
@click.option("--limit", "most", default=20, show_default=True, help="Show this many.")
@rule_options
@runs("moves_like", table=True)
def like(table: "pd.DataFrame") -> None:
    """Find the parts whose demand moves like that of PART."""
    facts = table.attrs
    say(f"{counted(facts['matching'], 'part matches', 'parts match')} {facts['part']} {_rule(facts)}", bold=True)
    say(f"Luck alone would give about {facts['by_luck']:,.0f}.")
    if len(table):
        print_frame(table.assign(chance=table["chance"].map(_percent)).round(2), len(table))


@demand.command()
@group_options
@conversion_options
@click.option("--plot", type=NEW_FILE, help="Draw the largest group, before and after, into this .svg file.")
@table_options
def verify(by: str | None, plot: Path | None, as_json: bool, output: Path | None, **options: Any) -> None:
    """Measure how closely each group follows its basis, before and after conversion."""
    book = open_book()
    table = book.verify_demand(by=_level(by, as_json, output), **options)
    if plot:
        parts = book.verify_demand(**options)
        if (members := parts[parts["matched"]]).empty:
            raise click.UsageError("no part matches a basis, so there is no group to plot")
        basis = members["basis"].value_counts().idxmax()
        closest = members[members["basis"] == basis].nlargest(5, "matches")["part"].tolist()
        shared = {name: options[name] for name in ("conversion", "negatives", "periods", "grain")}
        _save_plot(book.convert_demand(basis, closest, **shared), plot)
    emit_table(table, as_json, output, _show_verification)


@demand.command()
@click.argument("basis")
@click.argument("parts", nargs=-1)
@conversion_options
@periods_option
@grain_option
@plot_option
@json_option
def convert(plot: Path | None, as_json: bool, **options: Any) -> None:
    """Bring PARTS, by default the five that move most like BASIS, to its scale."""

    def show(group: "results.ConvertedGroup") -> None:
        rows = [[each.part, stage, *getattr(each, stage)] for stage in ("before", "after") for each in group.series]
        print_table(["part", "", *group.periods], rows)

    group = open_book().convert_demand(**options)
    if plot:
        _save_plot(group, plot)
    emit(group, as_json, show)


@demand.command()
@horizon_option
@click.option("--part", "parts", multiple=True, help="Only this part; repeat for more.")
@grain_option
@runs("forecast", table=True)
def forecast(table: "pd.DataFrame") -> None:
    """Forecast every part, with an 80% band."""
    horizon = table.attrs["horizon"]
    borrowed = f", {count:,} of them from similar parts" if (count := table["borrowed"].sum() // horizon) else ""
    say(
        f"{counted(len(table) // horizon, 'part')}, {counted(horizon, table.attrs['grain'])} ahead{borrowed}",
        bold=True,
    )
    if len(table):
        print_frame(table.drop(columns="borrowed").round(1), max(2 * horizon, SCREENFUL // horizon * horizon))


@demand.command()
@click.option(
    "--horizon", type=int, help="How many periods to forecast.  [default: a quarter of the history, up to 12]"
)
@click.option("--origins", default=3, show_default=True, help="From how many points in the past.")
@grain_option
@runs("backtest_demand", table=True)
def backtest(table: "pd.DataFrame") -> None:
    """Score forecasts from earlier dates against simpler methods, and see whether groups help."""
    facts = table.attrs
    if table.empty:
        say("There is nothing to score: no part's demand varied before these origins.")
        return
    say(f"{counted(facts['horizon'], facts['grain'])} ahead, from {', '.join(facts['origins'])}", bold=True)
    shown = table if table["kind"].nunique() > 2 else table[table["kind"] == "all"]
    print_frame(shown.assign(bias=shown["bias"].map(_percent), coverage=shown["coverage"].map(_percent)))
    errors = table[table["kind"] == "all"].set_index("method")["rmsse"]
    change = errors["castbook"] / errors["without groups"] - 1 if errors["without groups"] else 0
    if abs(change) < 0.001:
        say("Groups make no difference to the error.")
    else:
        say(f"Groups {'lower' if change < 0 else 'raise'} the error by {abs(change):.1%}.")


@demand.command("show")
@click.argument("part")
@horizon_option
@grain_option
@plot_option
@json_option
def show_part(plot: Path | None, as_json: bool, **options: Any) -> None:
    """Show one part's demand, group and forecast."""
    answer = open_book().part_demand(**options)
    if plot:
        _save_plot(answer, plot)
    emit(answer, as_json, _show_part)


@demand.command(context_settings={"ignore_unknown_options": True})  # so that a return, -3, is no option
@click.argument("part")
@click.argument("period")
@click.argument("quantity", type=float)
@runs("put_demand")
def put(new: "results.DemandEntry") -> None:
    """Set the demand of PART in PERIOD: 2024-03, 2024-W11 or 2024-03-05."""
    say(f"{new.part}, {new.period}: {new.quantity:g}")


@demand.command()
@click.argument("part")
@click.argument("period", required=False)
@click.option("--all", "everything", is_flag=True, help="Delete the part's demand in all periods.")
@json_option
def delete(part: str, period: str | None, everything: bool, as_json: bool) -> None:
    """Delete the demand of PART in PERIOD."""
    if everything == (period is not None):
        raise click.UsageError("give either a PERIOD or --all")
    gone = open_book().delete_demand(part, period)
    emit(gone, as_json, lambda _: say(f"Deleted the demand of {gone.part} in {period or f'{gone.entries} periods'}"))


def _level(by: str | None, as_json: bool, output: Path | None) -> Any:
    return by or ("part" if as_json or output else "group")


def _save_plot(answer: "results.PartDemand | results.ConvertedGroup", path: Path) -> None:
    from cbr.demand.results import PartDemand
    from cbr.plots.demand import plot_conversion, plot_part_demand

    drawn = plot_part_demand(answer) if isinstance(answer, PartDemand) else plot_conversion(answer)
    save_file(drawn, ending(path, ".svg"))


def _percent(share: float) -> str:
    return "" if share != share else f"{share:.1%}"


def _rule(facts: dict[str, Any]) -> str:
    until = f" to {facts['compared'][-1]}" if facts["compared"] else ""
    return f"on {facts['min_matches']} or more of the {facts['periods']} {facts['grain']}s{until}"


def _show_groups(table: "pd.DataFrame") -> None:
    facts = table.attrs
    say(
        f"{counted(facts['matched'], 'part')} in {counted(facts['groups'], 'group')}, agreeing {_rule(facts)}",
        bold=True,
    )
    if len(table):
        shown = table.assign(chance=table["chance"].map(_percent)).round(1)
        print_frame(shown if table["volume_class"].max() > 1 else shown.drop(columns="volume_class"), 2 * SCREENFUL)
        say("chance: that of matching by luck. pattern: 1 is up and 0 down." if "pattern" in table else "")
    if left := ", ".join(f"{count:,} {reason}" for reason, count in facts["unmatched"].items() if count):
        say(f"In no group: {left}")


def _show_verification(table: "pd.DataFrame") -> None:
    facts = table.attrs
    if table.empty:
        say("There is nothing to verify: no part can be compared with a basis.")
        return
    say(f"Parts against their basis, before and after {facts['conversion']} conversion", bold=True)
    print_table(
        ["", "parts", "", "MAD", "MSE", "MAPE %", "|signal|", "within ±4", "|peak|", "within ±4"],
        [
            ["matched" if row["matched"] else "unmatched", row["parts"], stage]
            + [round(row[f"{name}_{stage}"], 1) for name in ("mad", "mse", "mape", "signal")]
            + [_percent(row[f"signal_ok_{stage}"]), round(row[f"peak_signal_{stage}"], 1)]
            + [_percent(row[f"peak_ok_{stage}"])]
            for row in facts["overall"]
            for stage in ("before", "after")
        ],
    )
    say("Matching the means makes the final signal zero by construction: judge by its running peak.\n")
    first = [name for name in ("part", "basis", "matched", "parts") if name in table]
    figures = [f"{name}_{stage}" for name in ("mad", "mape", "peak_signal") for stage in ("before", "after")]
    print_frame(table[first + figures].round(1))


def _show_part(answer: "results.PartDemand") -> None:
    say(answer.part, bold=True)
    if (group := answer.group) and group.chance is None:
        say(f"The basis of a group of {group.members:,} parts")
    elif group:
        agreement = f"{group.matches} of {group.periods} {answer.grain}s"
        say(f"Moves with {group.basis} in {agreement} (by luck: {group.chance:.1%}), in a group of {group.members:,}")
    if answer.lenders:
        say("No history; borrows from " + ", ".join(f"{each.part} ({each.share:.0%})" for each in answer.lenders))
    if answer.forecast:
        past = [(each.period, each.demand, None, None, None) for each in answer.history[-12:]]
        coming = [(c.period, None, round(c.forecast, 1), round(c.low, 1), round(c.high, 1)) for c in answer.forecast]
        print_table(["period", "demand", "forecast", "low", "high"], [*past, *coming])
    else:
        say("No finished period of demand is on record, for this part or a similar one.")
    notes(answer.notes)
