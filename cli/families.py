"""Part families by their measures, and the study that compares algorithms."""

import click

COMMANDS: list[click.Command] = []
