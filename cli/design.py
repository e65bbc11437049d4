"""The options that describe the design a question is about."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cli.options import EXISTING_FILE, Decorator, feature_option, measure_option, open_book, together
from cli.output import emit, note, save_table

_READING = ("unit", "pull", "front", "density")
reading_options = together(
    click.option(
        "--unit", type=click.Choice(["mm", "cm", "m", "in"], case_sensitive=False), help="An STL file's unit."
    ),
    click.option("--pull", metavar="AXIS|X,Y,Z", help="The model's top, where the pattern is drawn.  [default: +z]"),
    click.option("--front", metavar="AXIS|X,Y,Z", help="The model's front.  [default: -y]"),
    click.option("--density", type=float, help="In g/cm³, for the model's weight."),
)
batch_option = click.option("--batch", type=EXISTING_FILE, help="A table of designs, laid out like a parts table.")


def take_reading(arguments: dict[str, Any]) -> dict[str, Any]:
    """Take the `reading_options` out of a command's arguments, and return those that were given."""
    return {name: value for name in _READING if (value := arguments.pop(name)) is not None}


def design_options(command: Callable[..., None]) -> Decorator:
    """Add -f, -m, --part and --cad. The command gets the keywords `features`, `measures` and `part`."""

    @wraps(command)
    def with_design(
        features: tuple[str, ...], measures: dict[str, float], part: str | None, cad: Path | None, **rest: Any
    ) -> None:
        design, reading = {"features": list(features), "measures": measures}, take_reading(rest)
        if cad:
            from cbr import read_cad

            model = read_cad(cad, **reading)
            note(f"{cad.name}: {'; '.join(model.features) or 'measures only'}")
            design = model.design(features, measures)
        elif reading:
            raise click.UsageError(f"--{next(iter(reading))} says how to read a model, so it needs --cad")
        command(**design, part=part, **rest)

    return together(
        feature_option,
        measure_option,
        click.option("--part", help="Start from this stored part; -f and -m add to it."),
        click.option("--cad", type=EXISTING_FILE, help="Start from this STEP or STL file; -f and -m add to it."),
        reading_options,
    )(with_design)


def ask_one_or_batch(
    method: str,
    show: Callable,
    show_batch: Callable,
    batch: Path | None,
    as_json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Call a method for the command's one design, or its `_batch` form for the designs in a file."""
    book, design = open_book(), {name: options.pop(name) for name in ("features", "measures", "part")}
    if batch is None:
        answer = getattr(book, method)(**design, **options)
    elif any(design.values()):
        raise click.UsageError("give either --batch or one design")
    else:
        answer = getattr(book, f"{method}_batch")(book.read_queries(batch), **options)
    if output:
        save_table(answer.table(), output)
    if as_json or not output:
        emit(answer, as_json, show_batch if batch else show)
