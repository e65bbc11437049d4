"""Parts and questions from CAD files."""

import click

COMMANDS: list[click.Command] = []
