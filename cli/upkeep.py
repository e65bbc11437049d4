"""Looking after the file."""

import click

COMMANDS: list[click.Command] = []
