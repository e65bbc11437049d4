"""The answers about families and studies that are not tables."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cbr.families.options import FamilyOptions, StudyOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FamiliesStatus:
    """Whether families with the latest `options` are `stored` for the present parts, and whether a study is."""

    stored: bool
    options: FamilyOptions
    studied: bool


@dataclass(frozen=True)
class MeasureRange:
    measure: str
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class FamilyMember:
    """`distance` is from the family's mean, in standard deviations of the catalogue or as the root of Gower's."""

    part: str
    name: str | None
    distance: float


@dataclass(frozen=True)
class Family:
    """`features` are those that most members have. `members` are a page of them, the most typical first."""

    family: int
    size: int
    representative: FamilyMember
    ranges: tuple[MeasureRange, ...]
    features: tuple[str, ...]
    offset: int
    members: tuple[FamilyMember, ...]


@dataclass(frozen=True)
class Placement:
    """Where a part or a new design belongs; `notes` say why, if nowhere.

    A new design goes to the family of its `nearest` part, whose `distance` is from the design. `outside` names the
    design's measures that lie beyond that family's ranges.
    """

    family: Family | None
    nearest: FamilyMember | None = None
    outside: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Study:
    """The algorithms compared, and the recommended `algorithm` and `k`.

    `scores` has a row for each algorithm and k, and `ranking` each algorithm's Borda points, best first.
    `current` is false once the parts have changed since.
    """

    algorithm: str
    k: int
    scores: "pd.DataFrame"
    ranking: "pd.DataFrame"
    parts: int
    measures: tuple[str, ...]
    dimensions: int
    options: StudyOptions
    notes: tuple[str, ...]
    without_pca: "Study | None" = None
    current: bool = True
    labels: "dict[tuple[str, int], pd.Series]" = field(default_factory=dict, repr=False, metadata={"json": False})

    def plot(self) -> str:
        """The six indices against k, as SVG."""
        from cbr.families.plots import study_curves

        return study_curves(self.scores)

    def report(self) -> str:
        """One self-contained HTML page with the recommendation, the ranking and the curves."""
        from cbr.families.report import study_report

        return study_report(self)
