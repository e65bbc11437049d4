"""What a buyer is told about one part or design. Prices are for one piece."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal[
    "overpriced",
    "cheaper supplier",
    "dear supplier",
    "wrong record",
    "placeholder",
    "low",
    "fair",
    "no rate",
    "too few prices",
]
TOLERANCE = 0.01
"""By default, the measures of duplicates differ by at most this share: about the rounding of a typed size."""


@dataclass(frozen=True)
class Comparable:
    """A priced part that is like the one in question, with its quote at the nearest quantity."""

    part: str
    name: str | None
    price: float
    quantity: float | None
    supplier: str | None


@dataclass(frozen=True)
class ExpectedPrice:
    """Nine in ten fair prices lie from `low` to `high`. `lag` counts the parts changed since the model was fitted."""

    expected: float
    low: float
    high: float
    currency: str | None
    quantity: float | None
    comparables: tuple[Comparable, ...]
    notes: tuple[str, ...]
    lag: int


@dataclass(frozen=True)
class PriceVerdict:
    """One part's price beside what is expected of it. `saving` is for a year, and `excess` for one piece."""

    part: str
    verdict: Verdict
    flagged: bool
    reason: str | None
    price: float
    currency: str | None
    quantity: float | None
    supplier: str | None
    expected: float | None
    low: float | None
    high: float | None
    best_supplier: str | None
    best_price: float | None
    supplier_premium: float | None
    excess: float | None
    usage: float | None
    saving: float | None
    score: float
    comparables: tuple[Comparable, ...]
    lag: int


@dataclass(frozen=True)
class AnomaliesStored:
    """Which answers, with default options, come at once. `expected_price` stands for `price_verdict` too."""

    prices: bool
    records: bool
    duplicates: bool
    expected_price: bool
