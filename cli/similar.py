"""Similar parts and the cluster tree."""

from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook, runs
from cli.design import ask_one_or_batch, batch_option, design_options
from cli.options import number, pairs_option, table_options
from cli.output import note, notes, print_records, print_table, say

if TYPE_CHECKING:
    from cbr.similar import results


def _ends(text: str) -> tuple[float | None, float | None]:
    low, dots, high = text.partition("..")
    if not dots:
        raise ValueError("write a range as LOW..HIGH, LOW.. or ..HIGH")
    return number(low) if low else None, number(high) if high else None


@castbook.command()
@design_options
@batch_option
@click.option("-n", "--limit", default=10, help="How many matches.")
@click.option("--search", type=click.Choice(["exact", "tree"]), default="exact", help="`tree` descends the clusters.")
@click.option("--degree", type=click.Choice(["very", "fairly", "partly"]), default="very", help="How far it descends.")
@click.option("--require", multiple=True, metavar="FEATURE", help="Only parts with this feature.")
@click.option("--exclude", multiple=True, metavar="FEATURE", help="Only parts without this feature.")
@pairs_option("--range", "ranges", value=_ends, metavar="NAME=LOW..HIGH", help="Only parts with this measure in range.")
@pairs_option("-w", "--weight", "weights", metavar="FEATURE=WEIGHT", help="How much a feature counts, instead of 1.")
@table_options
def similar(**arguments: Any) -> None:
    """Find the past parts most like a design."""
    ask_one_or_batch("similar", _show_similar, _show_batch, **arguments)


def _show_similar(answer: "results.Similar") -> None:
    columns = ("part", "name", "similarity", "shared", "missing", "extra", "defects", "cluster")
    shown = [name for name in columns if any(getattr(match, name) not in (None, ()) for match in answer.matches)]
    if answer.matches:
        print_records(answer.matches, " ".join(shown))
    notes(answer.notes)


def _show_batch(batch: "results.SimilarBatch") -> None:
    for each in batch.answers:
        say(each.label, bold=True)
        _show_similar(each.answer)
        say()


@castbook.command()
@click.argument("search", default="")
@click.option("-n", "--limit", default=25, help="How many features.")
@runs("features")
def features(known: "results.KnownNames") -> None:
    """List the known features, or those with the words of SEARCH."""
    print_table(["feature", "parts"], [(each.feature, each.parts) for each in known.features])
    note(f"{len(known.features):,} of {known.total:,} features. Measures: {', '.join(known.measures) or 'none'}")


@castbook.command()
@click.argument("cluster", default=0)
@click.option("--depth", default=2, help="How many levels below CLUSTER.")
@click.option("--width", default=8, help="How many children of each cluster, largest first.")
@runs("outline")
def tree(found: "results.Branch") -> None:
    """Print the cluster tree, from the root or from CLUSTER."""
    _show_branch(found)


def _show_branch(branch: "results.Branch", first: str = "", indent: str = "") -> None:
    say(first + _label(branch))
    hidden = branch.child_count - len(branch.children) if branch.children else 0
    for child in branch.children:
        last = child is branch.children[-1] and not hidden
        _show_branch(child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))
    if hidden:
        say(f"{indent}└─ and {hidden:,} smaller")


def _label(branch: "results.Branch") -> str:
    parts = ", ".join(branch.examples) if 0 < branch.size <= len(branch.examples) else f"{branch.size:,} parts"
    return f"#{branch.cluster} {branch.name} ({parts}; radius {branch.radius:g})"


@castbook.command()
@click.argument("cluster", type=int)
@click.option("--offset", default=0, help="Skip this many members.")
@click.option("--limit", default=25, help="Show this many members.")
@runs("cluster")
def cluster(detail: "results.ClusterDetail") -> None:
    """Show a cluster's centre, members, neighbours and defect rates."""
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
