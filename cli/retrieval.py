"""Similar parts and the cluster tree."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.design import design_options
from cli.options import EXISTING_FILE, json_option, number, open_book, output_option, pairs_option
from cli.output import emit, note, print_table, save_table, say

if TYPE_CHECKING:
    from cbr.retrieval.answers import Branch, ClusterDetail, KnownNames, Similar, SimilarBatch


def _ends(text: str) -> tuple[float | None, float | None]:
    low, dots, high = text.partition("..")
    if not dots:
        raise ValueError("write a range as LOW..HIGH, LOW.. or ..HIGH")
    return number(low) if low else None, number(high) if high else None


@click.command()
@design_options
@click.option("--batch", type=EXISTING_FILE, help="A table of designs, laid out like a parts table.")
@click.option("-n", "--limit", default=10, help="How many matches.")
@click.option("--search", type=click.Choice(["exact", "tree"]), default="exact", help="`tree` descends the clusters.")
@click.option("--degree", type=click.Choice(["very", "fairly", "partly"]), default="very", help="How far it descends.")
@click.option("--require", multiple=True, metavar="FEATURE", help="Only parts with this feature.")
@click.option("--exclude", multiple=True, metavar="FEATURE", help="Only parts without this feature.")
@pairs_option("--range", "ranges", value=_ends, metavar="NAME=LOW..HIGH", help="Only parts with this measure in range.")
@pairs_option("-w", "--weight", "weights", metavar="FEATURE=WEIGHT", help="How much a feature counts, instead of 1.")
@json_option
@output_option
def similar(design: dict[str, Any], batch: Path | None, as_json: bool, output: Path | None, **options: Any) -> None:
    """Find the past parts most like a design."""
    answer: Similar | SimilarBatch
    if batch is None:
        answer = open_book().similar(**design, **options)
    elif any(design.values()):
        raise click.UsageError("give either --batch or one design")
    else:
        book = open_book()
        answer = book.similar_batch(book.read_queries(batch), **options)
    if output:
        save_table(answer.table(), output)
    if as_json or not output:
        emit(answer, as_json, _show_batch if batch else show_similar)  # type: ignore[arg-type]


def show_similar(answer: "Similar") -> None:
    columns = ("part", "name", "similarity", "shared", "missing", "extra", "defects", "cluster")
    shown = [name for name in columns if any(getattr(match, name) not in (None, ()) for match in answer.matches)]
    if answer.matches:
        print_table(shown, [[getattr(match, name) for name in shown] for match in answer.matches])
    for text in answer.notes:
        note(text)


def _show_batch(batch: "SimilarBatch") -> None:
    for each in batch.answers:
        say(each.label, bold=True)
        show_similar(each.answer)
        say()


@click.command()
@click.argument("search", default="")
@click.option("-n", "--limit", default=25, help="How many features.")
@json_option
def features(search: str, limit: int, as_json: bool) -> None:
    """List the known features, or those with the words of SEARCH."""

    def show(known: "KnownNames") -> None:
        print_table(["feature", "parts"], [(each.feature, each.parts) for each in known.features])
        note(f"{len(known.features):,} of {known.total:,} features. Measures: {', '.join(known.measures) or 'none'}")

    emit(open_book().features(search, limit), as_json, show)


@click.command()
@click.argument("cluster", default=0)
@click.option("--depth", default=2, help="How many levels below CLUSTER.")
@click.option("--width", default=8, help="How many children of each cluster, largest first.")
@json_option
def tree(as_json: bool, **arguments: int) -> None:
    """Print the cluster tree, from the root or from CLUSTER."""
    emit(open_book().outline(**arguments), as_json, _show_branch)


def _show_branch(branch: "Branch", first: str = "", indent: str = "") -> None:
    say(first + _label(branch))
    hidden = branch.child_count - len(branch.children) if branch.children else 0
    for child in branch.children:
        last = child is branch.children[-1] and not hidden
        _show_branch(child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))
    if hidden:
        say(f"{indent}└─ and {hidden:,} smaller")


def _label(branch: "Branch") -> str:
    parts = ", ".join(branch.examples) if 0 < branch.size <= len(branch.examples) else f"{branch.size:,} parts"
    return f"#{branch.cluster} {branch.name} ({parts}; radius {branch.radius:g})"


@click.command()
@click.argument("cluster", type=int)
@click.option("--offset", default=0, help="Skip this many members.")
@click.option("--limit", default=25, help="Show this many members.")
@json_option
def cluster(as_json: bool, **arguments: int) -> None:
    """Show a cluster's centre, members, neighbours and defect rates."""

    def show(detail: "ClusterDetail") -> None:
        say(_label(detail.branch), bold=True)
        say(f"Centre: {'; '.join(detail.branch.centre)}\n")
        print_table(["member", "name"], [(member.part, member.name) for member in detail.members])
        if detail.neighbours:
            say()
            print_table(["nearest cluster", "distance"], [(_label(n.branch), n.distance) for n in detail.neighbours])
        if detail.defects:
            say()
            rows = [
                (d.defect, f"{d.parts} of {detail.cast}", f"{d.rate:.0%}", f"{d.base_rate:.0%}") for d in detail.defects
            ]
            print_table(["defect", "cast parts", "here", "in the shop"], rows)

    emit(open_book().cluster(**arguments), as_json, show)


COMMANDS: list[click.Command] = [similar, features, tree, cluster]
