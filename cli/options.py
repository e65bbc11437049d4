"""Options and arguments that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from cbr import Castbook

Decorator = Callable[..., Any]
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def open_book() -> "Castbook":
    """The castbook that `--db` names, closed when the command ends. A model that it found behind is then refitted."""
    from cbr import Castbook

    root = click.get_current_context().find_root()
    book = root.with_resource(Castbook(root.params["db"]))
    root.call_on_close(book.refit_apart)
    return book


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number; write it with a decimal point and no unit") from None


def number_or_text(text: str) -> float | str:
    """Codes such as 007 and 1E5 stay text."""
    return float(text) if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text) else text


def pairs_option(
    *names: str, value: Callable[[str], Any] = number, metavar: str = "NAME=VALUE", help: str
) -> Decorator:
    """An option that is repeated as NAME=VALUE and arrives as a dict."""

    def parse(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        for pair in given:
            name, _, text = (piece.strip() for piece in pair.rpartition("="))
            if not name or name in pairs:
                raise click.BadParameter(f"{name} is given twice" if name else f"{pair!r} is not {metavar}")
            try:
                pairs[name] = value(text)
            except ValueError as error:
                raise click.BadParameter(f"{name}: {error}") from None
        return pairs

    return click.option(*names, multiple=True, metavar=metavar, callback=parse, help=help)


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""

    def decorate(command: Decorator) -> Decorator:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON, as the API gives it.")
output_option = click.option("-o", "--output", type=NEW_FILE, help="Write the whole table to a .csv or .xlsx file.")
table_options = together(json_option, output_option)
feature_option = click.option("-f", "--feature", "features", multiple=True, help="A feature; repeat for more.")
measure_option = pairs_option("-m", "--measure", "measures", help="A measure, in kg and mm; repeat for more.")
condition_option = pairs_option(
    "-c", "--condition", "conditions", value=number_or_text, help="A condition of the run, such as temperature=1390."
)
