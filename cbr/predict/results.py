"""What the troubleshooting operations answer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cbr.postmortem.results import Case, Cure
from cbr.unknown import Unknown

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CastPart:
    """A revision that was cast. Without `defects` it was sound."""

    part: str
    revision: str | None
    name: str | None
    similarity: float
    defects: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """`had` of the `of` most similar cast parts had the defect. `low` and `high` bound that share, with 90%."""

    had: int
    of: int
    low: float
    high: float
    text: str
    episodes: tuple[Case, ...]


@dataclass(frozen=True)
class Driver:
    """A feature or measure of the design that goes with `odds` times the odds of a defect, other things equal."""

    feature: str
    odds: float


@dataclass(frozen=True)
class Scrap:
    """Pieces in the runs that had a defect, `among` the similar parts or, where those have no counts, all parts."""

    poured: int
    scrapped: int
    rate: float
    among: Literal["similar", "all"]


@dataclass(frozen=True)
class Risk:
    """The `probability` that the design will have this defect, and the share of all cast parts that had it."""

    defect: str
    probability: float
    base_rate: float
    evidence: Evidence
    raised_by: tuple[Driver, ...]
    cures: tuple[Cure, ...]
    scrap: Scrap | None


@dataclass(frozen=True)
class Prediction:
    """Risks, likeliest first. Without a `precedent`, a low one is not evidence that the design is safe.

    `cases` counts the cast parts on record, and `behind` those recorded or changed since the model was fitted.
    """

    risks: tuple[Risk, ...]
    precedent: bool
    similar: tuple[CastPart, ...]
    unknown: tuple[Unknown, ...]
    cases: int
    behind: int
    notes: tuple[str, ...]

    def table(self) -> "pd.DataFrame":
        """A row for each risk."""
        return PredictionBatch((LabelledPrediction("", self),)).table().drop(columns="query")


@dataclass(frozen=True)
class LabelledPrediction:
    label: str
    answer: Prediction


@dataclass(frozen=True)
class PredictionBatch:
    answers: tuple[LabelledPrediction, ...]

    def table(self) -> "pd.DataFrame":
        """A row for each risk of each query, with lists joined by ";"."""
        import pandas as pd

        rows = [
            (
                *(each.label, risk.defect, risk.probability, risk.base_rate, each.answer.precedent),
                *(risk.evidence.had, risk.evidence.of, risk.evidence.low, risk.evidence.high),
                "; ".join(driver.feature for driver in risk.raised_by),
                "; ".join(cure.cure for cure in risk.cures),
                risk.scrap and risk.scrap.rate,
            )
            for each in self.answers
            for risk in each.answer.risks
        ]
        columns = "query defect probability base_rate precedent had of low high raised_by cures scrap_rate"
        return pd.DataFrame(rows, columns=columns.split())


@dataclass(frozen=True)
class Shift:
    """How one risk differs between two designs."""

    defect: str
    before: float
    after: float
    change: float

    @property
    def points(self) -> int:
        """The change in whole percentage points, from the rounded risks so that the three add up; 0 if it is slight."""
        return round(100 * self.after) - round(100 * self.before) if abs(self.change) >= 0.005 else 0


@dataclass(frozen=True)
class Suggestion:
    """One way in which the sound `parts` differ from the design. `change` is in the expected number of defects."""

    add: str | None
    remove: str | None
    change: float
    shifts: tuple[Shift, ...]
    parts: tuple[CastPart, ...]
    text: str


@dataclass(frozen=True)
class WhatIf:
    """Each risk before and after a change, largest shift first. `precedent` and `suggestions` are of the result."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    shifts: tuple[Shift, ...]
    suggestions: tuple[Suggestion, ...]
    precedent: bool
    unknown: tuple[Unknown, ...]
    behind: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Fitted:
    """A model, learned from `cases` cast parts. `blend` is each method's say, as cross-validation chose it."""

    cases: int
    defects: int
    blend: dict[str, float]
