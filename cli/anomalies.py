"""Overpriced parts, wrong records and duplicates."""

import click

COMMANDS: list[click.Command] = []
