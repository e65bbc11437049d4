"""Part families by their measures, and the study that compares algorithms."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from cbr.formatting import counted, figure
from cbr.limits import NAMES, Distance, Transform
from cli.commands import castbook, runs
from cli.options import NEW_FILE, feature_option, json_option, measure_option, open_book, table_options, together
from cli.output import (
    SCREENFUL,
    emit,
    emit_table,
    ending,
    note,
    notes,
    print_frame,
    print_records,
    save_file,
    say,
)

if TYPE_CHECKING:
    import pandas as pd

    from cbr.families import results

ALGORITHM = click.Choice(NAMES, case_sensitive=False)
comparison_options = together(
    click.option("--by", "measures", multiple=True, metavar="MEASURE", help="Compare by this; repeat for more."),
    click.option("-f", "--feature", "features", multiple=True, help="Only parts with this feature; repeat for more."),
    click.option("--recent-demand", is_flag=True, help="Only parts with demand in the last twelve months on record."),
    click.option("--distance", type=click.Choice(get_args(Distance)), help="Gower's compares features too."),
    click.option("--transform", type=click.Choice(get_args(Transform)), default="log", help="Before the z-scores."),
    click.option("--pca/--no-pca", default=True, help="Keep the components that hold 95% of the variance."),
    click.option("--seed", default=0, help="The same seed gives the same result."),
    click.option("--save/--no-save", default=True, help="Keep the result for later questions."),
)


@castbook.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("-k", "--k", type=int, help="How many families; by default as many as the parts show.")
@click.option("--algorithm", type=ALGORITHM, help="By default ward-k, which is Ward and then k-means.")
@click.option("--runs", default=5, help="Keep the best of this many runs of a random algorithm.")
@comparison_options
@table_options
@click.pass_context
def families(ctx: click.Context, as_json: bool, output: Path | None, **options: Any) -> None:
    """Sort the parts into families and save them; --json and --output give every part's family.

    The commands below ask about the saved families.
    """
    if not ctx.invoked_subcommand:
        book = open_book()
        table = book.families(**options)
        emit_table(
            table, as_json, output, (lambda _: _show_summary(book.family_summary())) if options["save"] else print_frame
        )
    elif any(ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in ctx.params):
        raise click.UsageError(f"options before {ctx.invoked_subcommand!r} are for making families; give them alone")


@families.command("list")
@runs("family_summary", table=True)
def list_families(found: "pd.DataFrame") -> None:
    """List the families, each with its representative part and its ranges."""
    _show_summary(found)


@families.command("show")
@click.argument("family", type=int)
@click.option("--offset", default=0, help="Skip this many members.")
@click.option("--limit", default=SCREENFUL, help="Show this many members.")
@runs("family")
def show_family(found: "results.Family") -> None:
    """Show one family and its members."""
    _show_family(found)


@families.command("of")
@click.argument("part")
@runs("family_of")
def family_of(found: "results.Placement") -> None:
    """Show the family of a stored part."""
    _show_placement(found)


@families.command()
@feature_option
@measure_option
@runs("place")
def place(found: "results.Placement") -> None:
    """Find the family of a new design."""
    _show_placement(found)


@families.command("map")
@click.argument("file", type=NEW_FILE)
@click.option("--family", type=int, help="Pick out this family.")
@click.option("--part", help="Pick out this part and its family.")
def draw_map(file: Path, **marked: Any) -> None:
    """Draw a map of the parts as an SVG file."""
    save_file(open_book().family_map(**marked), ending(file, ".svg"))


@families.command()
@click.argument("file", type=NEW_FILE)
def dendrogram(file: Path) -> None:
    """Draw how the families join as an SVG file."""
    save_file(open_book().family_dendrogram(), ending(file, ".svg"))


@castbook.command()
@click.option("-k", "--k", "ks", type=int, multiple=True, help="A number of families; repeat for more.")
@click.option("--between", nargs=2, metavar="A B", help="Let k run between the counts of two classifications.")
@click.option("--algorithm", "algorithms", type=ALGORITHM, multiple=True, help="By default the paper's nine.")
@click.option("--runs", default=30, help="Keep the best of this many runs of each random algorithm.")
@click.option("--compare-pca", is_flag=True, help="Add the same study without PCA.")
@click.option("--sample", default=5_000, help="Of a larger catalogue, study this many parts.")
@comparison_options
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask cluster.")
@click.option("--latest", is_flag=True, help="Show the last study instead of running one.")
@click.option("--report", type=NEW_FILE, help="Write the curves and the ranking to this .html file.")
@json_option
def study(latest: bool, report: Path | None, as_json: bool, **options: Any) -> None:
    """Compare the clustering algorithms on your parts, and recommend one and a number of families."""
    report = report and ending(report, ".html")
    found = open_book().latest_study() if latest else open_book().study(**options)
    emit(found, as_json, _show_study)
    notes([*found.notes, *([] if found.current else ["The parts have changed since this study was run."])])
    if report:
        save_file(found.report(), report)
    elif not as_json:
        note("For the curves: castbook study --latest --report study.html")


def _show_summary(summary: "pd.DataFrame") -> None:
    about = summary.attrs
    if summary.empty:
        say("There are no families.")
        return
    basis = ", ".join(about["measures"] + ["features"] * (about["distance"] == "gower"))
    count = f"{counted(len(summary), 'family', 'families')} among {counted(summary['size'].sum(), 'part')}"
    say(count + (f", by {basis}" if basis else ""), bold=True)
    if about["silhouette"] is not None:
        say(f"Algorithm {about['algorithm']}, silhouette {about['silhouette']:.2f}")
    shown = summary[["family", "size", "representative", "name"]].dropna(axis=1, how="all")
    for measure in about["measures"][:4]:
        ends = zip(summary[f"{measure}_low"], summary[f"{measure}_high"], strict=True)
        shown[measure] = [_span(low, high) for low, high in ends]
    print_frame(shown if about["measures"] else shown.assign(features=summary["features"]))


def _span(low: float, high: float) -> str:
    ends = (figure(end) for end in (low, high) if end == end)
    return "–".join(dict.fromkeys(ends))


def _show_family(family: "results.Family") -> None:
    typical = family.representative
    say(f"Family {family.family}, of size {family.size:,}", bold=True)
    say(f"Representative: {typical.part} {typical.name or ''}".rstrip())
    if family.features:
        say(f"Most have: {'; '.join(family.features)}")
    if family.ranges:
        say()
        print_records(family.ranges, "measure low median high")
    say()
    print_records(family.members, "part name distance")
    if len(family.members) < family.size:
        note(f"{len(family.members):,} of {family.size:,} members")


def _show_placement(placement: "results.Placement") -> None:
    if nearest := placement.nearest:
        say(f"Nearest part, at distance {nearest.distance:.2f}: {nearest.part} {nearest.name or ''}".rstrip())
    if placement.outside:
        say(f"The design lies outside its family's range of {', '.join(placement.outside)}.")
    if placement.family:
        _show_family(placement.family)
    else:
        say("No family.")
    notes(placement.notes)


def _show_study(study: "results.Study") -> None:
    say(f"Recommended: {study.algorithm} with k = {study.k:,}", bold=True)
    ks = ", ".join(map(str, study.options.ks))
    say(f"Borda points on {study.parts:,} parts at k = {ks}; best of {study.options.runs} runs")
    print_frame(study.ranking)
    if study.without_pca:
        say("\nWithout PCA")
        _show_study(study.without_pca)
