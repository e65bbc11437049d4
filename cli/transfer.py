"""Tables in and out."""

import click

COMMANDS: list[click.Command] = []
