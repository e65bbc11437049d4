"""The `castbook` group, and how a method of `Castbook` becomes a command."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cbr import CastbookError, __version__, acting_as, listening
from cli.options import Decorator, json_option, open_book, table_options
from cli.output import emit, emit_table, spelled
from cli.progress import ProgressDisplay

SECTIONS = {
    "Start": "demo import serve",
    "Design": "similar predict what-if fmea expected-price tree cluster features cad",
    "Quality": "postmortem record evaluate defects words links graph alias",
    "Buying and planning": "anomalies families study demand",
    "Records": "part episode price attachment export history changes undo",
}
"""How `--help` lists the commands. The rest come last, as upkeep."""


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        """An error that a user can correct is one message, and no traceback."""
        try:
            return super().invoke(ctx)
        except CastbookError as error:
            raise click.ClickException(spelled(error.message)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'cannot go on'}: {error.strerror or error}") from error


class _Group(_Command, click.Group):
    command_class = _Command


class _Main(_Group):
    group_class = _Group

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {title: names.split() for title, names in SECTIONS.items()}
        sections["Upkeep"] = [name for name in self.commands if not any(name in names for names in sections.values())]
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(14), self.commands[name].get_short_help_str(100)) for name in names])


@click.group(
    "castbook",
    cls=_Main,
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
@click.pass_context
def castbook(ctx: click.Context, db: Path) -> None:
    """A manufacturer's memory of the parts it has made. Start with `castbook demo`."""
    ctx.with_resource(acting_as(None, "command line"))
    ctx.with_resource(listening(ctx.with_resource(ProgressDisplay()).show))


def runs(method: str, *, table: bool = False) -> Decorator:
    """The command calls this method with its options as keywords, and the decorated function prints the answer.

    It gains --json and, for a `table`, --output.
    """

    def decorate(show: Callable[[Any], None]) -> Callable[..., None]:
        @wraps(show)
        def command(as_json: bool, output: Path | None = None, **arguments: Any) -> None:
            answer = getattr(open_book(), method)(**arguments)
            if table:
                emit_table(answer, as_json, output, show)
            else:
                emit(answer, as_json, show)

        return (table_options if table else json_option)(command)

    return decorate
