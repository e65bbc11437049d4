"""Who changed what, and undoing it."""

from typing import TYPE_CHECKING

import click

from cli.commands import castbook, runs
from cli.output import note, print_frame, print_table, say
from cli.records import page_options

if TYPE_CHECKING:
    import pandas as pd

    from cbr.history import results


@castbook.command()
@page_options
@runs("history")
def history(page: "results.ChangeList") -> None:
    """List the imports, edits and deletions, newest first."""
    rows = [
        (c.change, c.time, c.user, c.operation, c.source, [f"{name} {count:,}" for name, count in c.rows.items()])
        for c in page.changes
    ]
    print_table(["change", "time", "user", "operation", "source", "records"], rows)
    note(f"{len(page.changes):,} of {page.total:,} changes")


@castbook.command()
@click.option("--since", type=int, help="Only the changes after this one.")
@click.option("--until", type=int, help="Only the changes up to this one.")
@click.option("--part", help="Only those of this part.")
@click.option("--episode", help="Only those of this episode.")
@runs("changes", table=True)
def changes(table: "pd.DataFrame") -> None:
    """Show the old and the new value of every field that was written."""
    print_frame(table.drop(columns=["source", "interface", "operation"]))


@castbook.command()
@click.argument("change", type=int)
@runs("undo")
def undo(change: "results.Change") -> None:
    """Undo an import, an edit or a deletion, by its number in the history."""
    say(f"Undid {change.source}. This is change {change.change}")


@castbook.command("erase-history")
@click.option("--before", required=True, metavar="YYYY-MM-DD", help="The first day to keep, in UTC.")
@runs("erase_history")
def erase_history(erased: "results.ErasedHistory") -> None:
    """Erase old changes for good, with the values that they replaced or deleted."""
    say(f"Changes before {erased.before} that were erased: {erased.changes:,}")
