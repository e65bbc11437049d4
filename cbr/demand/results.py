"""Answers about the demand of one part or one group."""

from dataclasses import dataclass
from typing import Literal

from cbr.demand.conversion import Conversion, Negatives

Level = Literal["part", "group"]
Period = Literal["week", "month"]


@dataclass(frozen=True)
class DemandEntry:
    """A period is written 2024-03, 2024-W11 or 2024-03-05."""

    part: str
    period: str
    quantity: float


@dataclass(frozen=True)
class DeletedDemand:
    part: str
    period: str | None
    entries: int


@dataclass(frozen=True)
class PastPeriod:
    """`demand` is net of returns, and None where it is unknown."""

    period: str
    demand: float | None


@dataclass(frozen=True)
class ComingPeriod:
    """Demand should lie between `low` and `high` four times in five."""

    period: str
    forecast: float
    low: float
    high: float


@dataclass(frozen=True)
class Membership:
    """The part goes the same way as its `basis` in `matches` of `periods`; luck would do as well with `chance`."""

    basis: str
    members: int
    matches: int
    periods: int
    chance: float | None


@dataclass(frozen=True)
class Lender:
    """A similar part that lends its forecast to one without history, and its `share` of the result."""

    part: str
    similarity: float
    share: float


@dataclass(frozen=True)
class PartDemand:
    """A part's last three years, its group and its forecast. Without history or `lenders` the forecast is empty."""

    part: str
    grain: Period
    history: tuple[PastPeriod, ...]
    group: Membership | None
    forecast: tuple[ComingPeriod, ...]
    lenders: tuple[Lender, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ConvertedSeries:
    part: str
    before: tuple[float | None, ...]
    after: tuple[float | None, ...]


@dataclass(frozen=True)
class ConvertedGroup:
    """Demand in `periods` before and after it is brought to the scale of `basis`, whose own series comes first."""

    basis: str
    conversion: Conversion
    negatives: Negatives
    periods: tuple[str, ...]
    series: tuple[ConvertedSeries, ...]


def or_none(value: float) -> float | None:
    return None if value != value else value
