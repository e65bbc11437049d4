"""The defects to expect, and the cures that worked."""

import click

COMMANDS: list[click.Command] = []
