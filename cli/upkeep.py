"""Serving the castbook, and looking after its file."""

import os
from typing import TYPE_CHECKING

import click

from cli.commands import castbook, runs
from cli.options import NEW_FILE, json_option, number, open_book
from cli.output import emit, note, print_table, say

if TYPE_CHECKING:
    from cbr.upkeep import results


@castbook.command()
@click.option("--host", default="127.0.0.1", help="Any address but loopback needs a token.")
@click.option("--port", default=8750, type=click.IntRange(0, 65535), help="0 picks a free one.")
def serve(host: str, port: int) -> None:
    """Serve the pages and the JSON API.

    Set CASTBOOK_TOKEN to require a token for reading and writing, and CASTBOOK_READ_TOKEN to accept a read-only one.
    They are not options, because other users of a machine can read a command line.
    """
    import logging

    from api.security import Tokens
    from api.server import serve

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("castbook").setLevel(logging.INFO)
    book, tokens = open_book(), Tokens(os.environ.get("CASTBOOK_TOKEN"), os.environ.get("CASTBOOK_READ_TOKEN"))
    serve(book, host, port, tokens, lambda address: note(f"Serving {book.path} at {address} (Ctrl-C stops it)"))


def _radii(ctx: click.Context, param: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [number(radius) for radius in text.replace(",", " ").split()]
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@castbook.command()
@click.option("--radii", callback=_radii, metavar="R,R,…", help="Of the tree's levels; at first 0.85,0.65,0.45,0.25.")
@click.option("--passes", type=int, help="How often a cluster's parts are presented at most; at first 3.")
@runs("rebuild")
def rebuild(rebuilt: "results.Rebuilt") -> None:
    """Make the index, the tree and the risk model again."""
    say(f"Indexed {rebuilt.parts:,} parts with {rebuilt.features:,} features")
    print_table(["radius", "clusters"], [(level.radius, level.clusters) for level in rebuilt.levels])


@castbook.command()
@json_option
def check(as_json: bool) -> None:
    """Verify the file, and the derived data against the records."""

    def show(checked: "results.Checked") -> None:
        for problem in checked.problems:
            say(f"Restore a backup: {problem}")
        for problem in checked.derived_problems:
            say(f"Run `castbook rebuild`: {problem}")
        if checked.ok:
            say("Sound. " + ", ".join(f"{table}: {count:,}" for table, count in checked.records.items()))

    checked = open_book().check()
    emit(checked, as_json, show)
    click.get_current_context().exit(not checked.ok)


@castbook.command()
@click.argument("path", metavar="FILE", type=NEW_FILE)
@runs("backup")
def backup(copy: "results.Backup") -> None:
    """Copy the castbook to a new FILE, even while it is in use."""
    say(f"Wrote {copy.path} ({copy.size / 1e6:,.1f} MB)")


@castbook.command()
@runs("health")
def health(health: "results.Health") -> None:
    """Show the versions, and how fresh the derived data is."""
    say(f"Castbook {health.version}, format {health.format}, records at version {health.records_version:,}")
    if health.derived:
        print_table(["derived", "changes behind"], [(each.name, each.changes_behind) for each in health.derived])
