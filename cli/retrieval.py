"""Similar parts and the cluster tree."""

import click

COMMANDS: list[click.Command] = []
