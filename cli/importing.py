"""Tables in and out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook
from cli.options import NEW_FILE, json_option, open_book, pairs_option, together
from cli.output import SCREENFUL, emit, note, print_records, print_table, save_table, say, spelled

if TYPE_CHECKING:
    from cbr.importing import results

_file_options = together(
    click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)),
    pairs_option(
        "--column",
        "columns",
        value=str,
        metavar="NAME=ROLE",
        help="Give a column its role, now and for later files. NAME may be an upper header, or a range FIRST..LAST.",
    ),
    click.option("--sheet", help="The sheet of a workbook that has several."),
    click.option("--encoding", help="For text that is not in UTF-8, UTF-16 or Windows-1252."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, where 1,500 is in doubt."),
    click.option("--skip-bad-rows", is_flag=True, help="Take the good rows, and write the others to a file."),
    click.option("--refused", type=NEW_FILE, help="That file.  [default: FILE.refused.csv, in this folder]"),
    click.option(
        "--prefer", type=click.Choice(["file", "castbook"]), help="Which wins where both have changed a field."
    ),
    click.option("--repeats", type=click.Choice(["add", "replace"]), help="For rows that may be new or corrections."),
    click.option("--overwrite", is_flag=True, help="Take all that the file says, even over later edits."),
    click.option("--listed", default=1_000, help="List this many changed records."),
    click.option("--dry-run", is_flag=True, help="Report, but change nothing."),
    json_option,
)
_date_order_option = click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Where 03/04/2026 is in doubt."
)
_create_parts_option = click.option("--create-parts", is_flag=True, help="Add the parts that are not on record.")


@castbook.group("import", context_settings={"token_normalize_func": str.lower})
def import_group() -> None:
    """Import tables as they were saved, or CAD files.

    A table is a CSV, Excel, JSON or Parquet file. A FILE of - is standard input.
    """


@import_group.command()
@pairs_option("--unit", "units", value=str, metavar="NAME=UNIT", help="The unit of a column whose file does not say.")
@_file_options
def parts(**options: Any) -> None:
    """Add or update parts. Several FILES are joined on the part id."""
    _import("parts", **options)


@import_group.command()
@_create_parts_option
@click.option("--complete", is_flag=True, help="The log covers all production, so mark all parts but designs as cast.")
@_date_order_option
@_file_options
def episodes(**options: Any) -> None:
    """Add or update episodes from a scrap log or a handbook."""
    _import("episodes", **options)


@import_group.command()
@_create_parts_option
@_date_order_option
@_file_options
def prices(**options: Any) -> None:
    """Add or correct quotes."""
    _import("prices", **options)


@import_group.command()
@click.option("--blanks-are-zero", is_flag=True, help="A blank is no demand, rather than unknown.")
@_date_order_option
@_file_options
def demand(**options: Any) -> None:
    """Add or correct demand, with a column for each period or a row for each order."""
    _import("demand", **options)


def _import(
    table: "results.TableName", files: tuple[str, ...], refused: Path | None, as_json: bool, **options: Any
) -> None:
    if refused and (refused.suffix.lower() not in (".csv", ".xlsx") or not refused.parent.is_dir()):
        raise click.BadParameter("name a .csv or .xlsx file in a folder that exists", param_hint="--refused")
    if refused and refused.exists() and any(refused.samefile(file) for file in files if file != "-"):
        raise click.BadParameter("that is the file to import; name another", param_hint="--refused")
    sources = [sys.stdin.buffer if file == "-" else file for file in files]
    report = open_book().import_table(table, sources, **options)
    emit(report, as_json, _show_report)
    if report.refusal:
        raise click.ClickException(spelled(report.refusal))
    for cell in report.problems[:10]:
        note(f"{cell.place}: {spelled(cell.problem)}")
    if report.refused and not report.dry_run:
        save_table(report.refused_rows, refused or _unused_name(Path(files[0]).stem.strip("-") or table))


def _unused_name(stem: str) -> Path:
    """An earlier file of refused rows may be half corrected."""
    path, number = Path(f"{stem}.refused.csv"), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}.refused-{number}.csv")
    return path


def _show_report(report: "results.ImportReport") -> None:
    for file in dict.fromkeys(column.file for column in report.columns):
        say(file, bold=True)
        columns = [column for column in report.columns if column.file == file]
        print_table(["column", "role", "unit", "examples", "note"], _column_lines(columns))
        say()
    for text in report.notes:
        say(spelled(text[0].upper() + text[1:]))
    if report.refusal:
        return
    if changed := [each for each in report.changes if each.action != "added"]:
        print_records(changed[:SCREENFUL], "table part record field old new")
        if changed[SCREENFUL:]:
            note(f"These are the first {SCREENFUL} changed values; --json lists more")
    counts = f"{report.added:,} added, {report.changed:,} changed, {report.unchanged:,} unchanged"
    records = "parts with demand" if report.table == "demand" else report.table
    say(f"{report.rows:,} rows read, {report.refused:,} refused. {records.capitalize()}: {counts}", bold=True)
    if prices := report.prices:
        say(f"Prices: {prices.added:,} added, {prices.changed:,} changed, {prices.unchanged:,} unchanged")
    if report.dry_run:
        say("This was a dry run: nothing was stored")
    elif report.change:
        say(f"This is change {report.change}; `castbook undo {report.change}` takes it back")


def _column_lines(columns: "list[results.ColumnReport]") -> list[list[Any]]:
    """A line for each column, but one for all the periods of a wide table."""
    periods = [column for column in columns if column.role == "period"]
    lines = []
    for column in columns:
        name, stored, remark = column.column, column.stored_as, column.note
        if len(periods) > 1 and column.role == "period":
            if column is not periods[0]:
                continue
            name, stored = f"{name} … {periods[-1].column}", None
            remark = f"{len(periods)} columns, from {column.stored_as} to {periods[-1].stored_as}"
        remarks = (
            stored and stored != name.lower() and f"stored as {stored}",
            remark,
            column.chosen_by == "memory" and "role remembered",
        )
        examples = " | ".join(column.examples)
        shown = examples if len(examples) <= 40 else examples[:39] + "…"
        lines.append([name, column.role, column.unit, shown, "; ".join(map(str, filter(None, remarks)))])
    return lines
