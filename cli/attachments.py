"""Photographs and drawings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook, runs
from cli.options import EXISTING_FILE, NEW_FILE, open_book, together
from cli.output import print_records, save_file, say

if TYPE_CHECKING:
    from cbr.records import results

owner_options = together(
    click.option("--part", help="The part's id."), click.option("--episode", help="The episode's id.")
)


@castbook.group()
def attachment() -> None:
    """Add, list, save or delete photographs and drawings."""


@attachment.command("add")
@click.argument("file", type=EXISTING_FILE)
@owner_options
@runs("attach")
def add_attachment(kept: "results.Attachment") -> None:
    """Keep a PNG, JPEG or PDF file with a part or an episode."""
    say(f"Kept {kept.filename} with {kept.part or kept.episode} as attachment {kept.attachment}")


@attachment.command("list")
@owner_options
@runs("attachments")
def list_attachments(found: "results.AttachmentList") -> None:
    """List the attachments of an episode, or of a part and its episodes."""
    print_records(found.attachments, "attachment filename size part episode")


@attachment.command("save")
@click.argument("attachment", type=int)
@click.argument("file", type=NEW_FILE)
@click.option("--thumbnail", is_flag=True, help="Save its JPEG thumbnail instead.")
def save_attachment(file: Path, **arguments: Any) -> None:
    """Write an attachment to FILE."""
    save_file(open_book().attached_file(**arguments).content, file)


@attachment.command("delete")
@click.argument("attachment", type=int)
@runs("delete_attachment")
def delete_attachment(gone: "results.Attachment") -> None:
    """Delete an attachment."""
    say(f"Deleted {gone.filename}")
