"""The entry point."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from cbr import CastbookError, __version__, listening
from cli import (
    anomalies,
    attachments,
    cad,
    demand,
    demo,
    families,
    records,
    retrieval,
    transfer,
    troubleshooting,
    upkeep,
)
from cli.progress import ProgressDisplay

GROUPS = (demo, retrieval, troubleshooting, records, transfer, attachments, families, anomalies, demand, cad, upkeep)

SECTIONS = {
    "Start": "demo import serve",
    "Design": "similar predict what-if fmea expected-price tree cluster features cad",
    "Quality": "postmortem record evaluate defects words links graph alias",
    "Buying and planning": "anomalies families study demand",
    "Records": "part episode price attachment export",
}
"""How `--help` lists the commands. The rest come last, as upkeep."""


class _Main(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {title: names.split() for title, names in SECTIONS.items()}
        sections["Upkeep"] = [name for name in self.commands if not any(name in names for names in sections.values())]
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(14), self.commands[name].get_short_help_str(100)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with ProgressDisplay() as display, listening(display.show):
                return super().invoke(ctx)
        except CastbookError as error:
            raise click.ClickException(_as_options(error)) from error
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(f"{error.filename or 'cannot go on'}: {error.strerror or error}") from error


def _as_options(error: CastbookError) -> str:
    """The message, with an argument that it names, such as `with_episodes`, written as the option."""
    message = error.message
    for field in error.fields:
        message = message.replace(f"`{field}`", f"--{field.replace('_', '-')}")
    return message


@click.group(
    "castbook",
    cls=_Main,
    commands=[command for group in GROUPS for command in group.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120, "show_default": True},
)
@click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default="castbook.db",
    envvar="CASTBOOK_DB",
    show_envvar=True,
    help="The castbook file.",
)
@click.version_option(__version__)
def castbook(db: Path) -> None:
    """A manufacturer's memory of the parts it has made. Start with `castbook demo`."""


def main() -> None:
    # Redirected output is UTF-8 everywhere; Windows would otherwise fail on a name outside its code page.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Importing numerical libraries makes many objects and no garbage; neither need be swept, now or at exit.
    gc.set_threshold(100_000)
    try:
        castbook()
    finally:
        gc.freeze()
