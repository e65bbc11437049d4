"""Photographs and drawings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.options import EXISTING_FILE, NEW_FILE, json_option, open_book, together
from cli.output import emit, new_file, note, print_table, say

if TYPE_CHECKING:
    from cbr.front.attachments import AttachmentList

owner_options = together(
    click.option("--part", help="The part's id."), click.option("--episode", help="The episode's id.")
)


@click.group()
def attachment() -> None:
    """Add, list, save or delete photographs and drawings."""


@attachment.command("add")
@click.argument("file", type=EXISTING_FILE)
@owner_options
@json_option
def add_attachment(as_json: bool, **arguments: Any) -> None:
    """Keep a PNG, JPEG or PDF file with a part or an episode."""
    emit(
        open_book().attach(**arguments),
        as_json,
        lambda kept: say(f"Kept {kept.filename} with {kept.part or kept.episode} as attachment {kept.attachment}"),
    )


@attachment.command("list")
@owner_options
@json_option
def list_attachments(as_json: bool, **owner: Any) -> None:
    """List the attachments of an episode, or of a part and its episodes."""

    def show(found: "AttachmentList") -> None:
        columns = ["attachment", "filename", "size", "part", "episode"]
        print_table(columns, [[getattr(each, name) for name in columns] for each in found.attachments])

    emit(open_book().attachments(**owner), as_json, show)


@attachment.command("save")
@click.argument("attachment", type=int)
@click.argument("file", type=NEW_FILE)
@click.option("--thumbnail", is_flag=True, help="Save its JPEG thumbnail instead.")
def save_attachment(file: Path, **arguments: Any) -> None:
    """Write an attachment to FILE."""
    found = open_book().attached_file(**arguments)
    with new_file(file) as stream:
        stream.write(found.content)
    note(f"Wrote {found.filename} to {file}")


@attachment.command("delete")
@click.argument("attachment", type=int)
@json_option
def delete_attachment(attachment: int, as_json: bool) -> None:
    """Delete an attachment."""
    emit(open_book().delete_attachment(attachment), as_json, lambda gone: say(f"Deleted {gone.filename}"))


COMMANDS: list[click.Command] = [attachment]
