"""Photographs and drawings."""

import click

COMMANDS: list[click.Command] = []
