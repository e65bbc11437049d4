"""The options that describe the design a question is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from cli.options import Command, feature_option, measure_option, together


def design_options(command: Callable[..., None]) -> Command:
    """Add -f, -m and --part. The command gets `design`, a dict of the keywords `features`, `measures` and `part`."""

    @wraps(command)
    def with_design(features: tuple[str, ...], measures: dict[str, float], part: str | None, **rest: Any) -> None:
        command(design={"features": list(features), "measures": measures, "part": part}, **rest)

    part_option = click.option("--part", help="Start from this stored part, which is left out of the answer.")
    return together(feature_option, measure_option, part_option)(with_design)
