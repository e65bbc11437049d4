"""Who may use the server."""

from typing import TYPE_CHECKING

import click

from cli.commands import castbook, runs
from cli.output import note, print_records, say

if TYPE_CHECKING:
    from cbr.users import results


@castbook.group()
def user() -> None:
    """Add, list or revoke the users of the server."""


@user.command("add")
@click.argument("name")
@click.option("--access", type=click.Choice(["read", "write"], case_sensitive=False), default="read")
@runs("add_user")
def add_user(new: "results.NewUser") -> None:
    """Add a user, and print the token. From then on the server needs a token."""
    note(f"{new.name} may {new.access} with this token. It is shown only once.")
    say(new.token)


@user.command("list")
@runs("users")
def list_users(found: "results.UserList") -> None:
    """List the users."""
    print_records(found.users, "name access added revoked")


@user.command("revoke")
@click.argument("name")
@runs("revoke_user")
def revoke_user(revoked: "results.User") -> None:
    """End a user's token and sessions."""
    say(f"Revoked {revoked.name}")
