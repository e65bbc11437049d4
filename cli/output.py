"""Answers on standard output. Users' text is printed as it is, never as markup or terminal codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from cbr.formatting import figure, spell_options

if TYPE_CHECKING:
    import pandas as pd

Answer = TypeVar("Answer")
SCREENFUL = 25
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def emit(answer: Answer, as_json: bool, show: Callable[[Answer], None]) -> None:
    """Print an answer as JSON, or have `show` word it."""
    if as_json:
        from cbr.schemas import to_json

        click.echo(to_json(answer))
    else:
        show(answer)


def emit_table(
    table: "pd.DataFrame", as_json: bool, output: Path | None, show: "Callable[[pd.DataFrame], None] | None" = None
) -> None:
    """Write a whole table to `output` or as JSON; else have `show` word it, or print its first rows."""
    if output:
        save_table(table, output)
    if as_json or not output:
        emit(table, as_json, show or print_frame)
    notes(table.attrs.get("notes", ()))


def save_table(table: "pd.DataFrame", path: Path) -> None:
    from cbr import write_table
    from cbr.exporting.results import MEDIA_TYPES

    format: Any = path.suffix.lower().lstrip(".")
    if format not in MEDIA_TYPES:
        raise click.UsageError(f"{path} must end in .csv or .xlsx")
    with new_file(path) as stream:
        write_table(table, stream, format)
    note(f"Wrote {len(table):,} rows to {path}")


def ending(path: Path, suffix: str) -> Path:
    if path.suffix.lower() != suffix:
        raise click.UsageError(f"{path} must end in {suffix}")
    return path


def save_file(content: str | bytes, path: Path) -> None:
    with new_file(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
    note(f"Wrote {path}")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is whole. It is never the castbook."""
    if path.exists() and (db := click.get_current_context().find_root().params["db"]).exists() and path.samefile(db):
        raise click.UsageError(f"{path} is the castbook itself; name another file")
    if not path.parent.is_dir():
        raise click.UsageError(f"there is no folder {path.parent}")
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def spelled(message: str) -> str:
    """The message, with the options that it names written as this command's flags."""
    params = click.get_current_context().command.params
    return spell_options(
        message, {param.name: param.opts[-1] for param in params if isinstance(param, click.Option)}.get
    )


def say(text: str = "", *, bold: bool = False) -> None:
    click.secho(_CONTROL.sub(" ", text), bold=bold or None)


def note(text: str) -> None:
    """A warning or aside, on standard error."""
    click.echo(_CONTROL.sub(" ", text), err=True)


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        note(text)


def print_frame(table: "pd.DataFrame", rows: int = SCREENFUL) -> None:
    head = table.head(rows)
    print_table([str(name) for name in head.columns], head.astype(object).where(head.notna(), None).to_numpy())
    if len(table) > rows:
        note(f"{rows} of {len(table):,} rows; --output FILE or --json gives them all")


def print_records(records: Iterable[object], columns: str) -> None:
    """The attributes that `columns` names, separated by spaces."""
    print_table(columns.split(), [[getattr(record, name) for name in columns.split()] for record in records])


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers are aligned right, lists joined and None left blank."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = list(rows)
    table = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        numeric = any(isinstance(row[place], int | float) for row in body)
        table.add_column(Text(_cell(heading)), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # a pipe gets one line for each row
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return figure(value, 4)
    if isinstance(value, list | tuple):
        return "; ".join(map(_cell, value))
    return _CONTROL.sub(" ", str(value))
