"""Demand groups and forecasts."""

import click

COMMANDS: list[click.Command] = []
