"""Parts and questions from CAD files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook
from cli.design import reading_options, take_reading
from cli.importing import import_group
from cli.options import EXISTING_FILE, json_option, open_book
from cli.output import SCREENFUL, emit, note, print_table, say, spelled

if TYPE_CHECKING:
    from cbr.cad import results

_UNITS = {"solid_volume": "mm³", "surface_area": "mm²", "weight": "kg"}


@castbook.command()
@click.argument("file", type=EXISTING_FILE)
@reading_options
@json_option
def cad(file: Path, as_json: bool, **arguments: Any) -> None:
    """Show the features and measures of a STEP or STL file."""
    from cbr import read_cad

    emit(read_cad(file, **take_reading(arguments)), as_json, _show_model)


@import_group.command("cad")
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@reading_options
@click.option("--revision", help="The revision that these models show, if not each part's latest.")
@click.option("--overwrite", is_flag=True, help="Let a model replace a size or weight from your own records.")
@json_option
def import_cad(folder: Path, as_json: bool, **arguments: Any) -> None:
    """Add the STEP and STL files in FOLDER to the parts that they are named for.

    A file that cannot be read is listed, the others still load, and the exit status is 1.
    """
    reading = take_reading(arguments)
    result = open_book().import_cad(folder, **reading, **arguments)
    emit(result, as_json, _show_import)
    if result.skipped:
        click.get_current_context().exit(1)


def _show_model(model: "results.CadModel") -> None:
    say(model.part, bold=True)
    say("; ".join(model.features) or ("No features found" if model.format == "step" else "A mesh gives no features"))
    say()
    print_table(["measure", "value", ""], [(k, value, _UNITS.get(k, "mm")) for k, value in model.measures.items()])


def _show_import(result: "results.CadImport") -> None:
    say(f"Parts: {result.added:,} added, {result.changed:,} changed, {result.unchanged:,} unchanged")
    for each in result.skipped:
        note(f"Skipped: {each.file} {spelled(each.problem)}")
    if result.kept:
        say("\nYour own figures were kept where the model differs; --overwrite takes the model's:")
        rows = [(each.part, each.measure, each.stored, each.model) for each in result.kept]
        print_table(["part", "measure", "yours", "model"], rows[:SCREENFUL])
        if len(rows) > SCREENFUL:
            note(f"{SCREENFUL} of {len(rows):,}; --json gives them all")
