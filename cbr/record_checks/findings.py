"""What each check of the records hands back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal["placeholder", "slip", "box", "set", "density", "outlier", "classification", "alone"]

FLAGGED_ABOVE = 0.5
"""Scores are log10 odds that a record is wrong, so this is about three to one."""
ALL_SIDES = "sides"
"""The field at fault when it is the three sides together. Its value is the volume of their box."""


class Finding(NamedTuple):
    """`row` and `comparables` are rows of the designs."""

    row: int
    score: float
    kind: Kind
    field: str
    reason: str
    value: float = float("nan")
    expected: float = float("nan")
    comparables: Sequence[int] = ()
