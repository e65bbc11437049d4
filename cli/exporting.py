"""Records as tables and graphs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook
from cli.options import NEW_FILE, open_book, table_options
from cli.output import emit_table, save_file

if TYPE_CHECKING:
    import pandas as pd


@castbook.command()
@click.argument("table", type=click.Choice(["parts", "episodes", "prices", "demand"], case_sensitive=False))
@table_options
def export(table: Any, as_json: bool, output: Path | None) -> None:
    """Write a table as CSV on standard output, or to a file. It imports back unchanged."""
    emit_table(open_book().export(table), as_json, output, _print_csv)


def _print_csv(table: "pd.DataFrame") -> None:
    from cbr import write_table

    write_table(table, sys.stdout.buffer, "csv", for_excel=False)
    sys.stdout.buffer.flush()


@castbook.command()
@click.argument("kind", default="history", type=click.Choice(["history", "tree"]))
@click.option("--least", default=3, help="Join a feature to a defect only if so many parts had both.")
@click.option("--depth", type=int, help="How many levels of the tree.  [default: all, and the parts]")
@click.option("--json", "as_json", is_flag=True, help="Give node-link JSON instead of GraphML.")
@click.option("-o", "--output", type=NEW_FILE, help="Write a .graphml or .json file.")
def graph(as_json: bool, output: Path | None, **options: Any) -> None:
    """Export the graph of features, defects, causes and cures, or the cluster tree."""
    as_json = as_json or (output is not None and output.suffix.lower() == ".json")
    content = open_book().export_graph(format="json" if as_json else "graphml", **options)
    if output:
        save_file(content, output)
    else:
        click.echo(content)
