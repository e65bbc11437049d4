"""What retrieval answers with."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal

from cbr.unknown import Unknown

if TYPE_CHECKING:
    import pandas as pd

Search = Literal["exact", "tree"]
Degree = Literal["very", "fairly", "partly"]


@dataclass(frozen=True)
class Match:
    """A past part. It lacks the `missing` features of the query, and has the `extra` ones besides."""

    part: str
    name: str | None
    similarity: float
    shared: tuple[str, ...]
    missing: tuple[str, ...]
    extra: tuple[str, ...]
    defects: tuple[str, ...]
    cluster: int


@dataclass(frozen=True)
class Similar:
    """Matches, best first and ties by part id. `precedent` is false when none of them is close.

    `visited` is for the tree search: the centres and parts it looked at, as a share of all the parts.
    """

    matches: tuple[Match, ...]
    precedent: bool
    unknown: tuple[Unknown, ...]
    notes: tuple[str, ...]
    visited: float | None

    def table(self) -> "pd.DataFrame":
        """The matches, with lists joined by ";"."""
        return SimilarBatch((LabelledSimilar("", self),)).table().drop(columns="query")


@dataclass(frozen=True)
class LabelledSimilar:
    label: str
    answer: Similar


@dataclass(frozen=True)
class SimilarBatch:
    answers: tuple[LabelledSimilar, ...]

    def table(self) -> "pd.DataFrame":
        """Every query's matches, with lists joined by ";"."""
        import pandas as pd

        rows = [
            [each.label, *("; ".join(value) if isinstance(value, tuple) else value for value in vars(match).values())]
            for each in self.answers
            for match in each.answer.matches
        ]
        return pd.DataFrame(rows, columns=["query", *(field.name for field in fields(Match))])


@dataclass(frozen=True)
class FeatureCount:
    feature: str
    parts: int


@dataclass(frozen=True)
class KnownNames:
    """The features that fit a search, likeliest first, and every measure."""

    total: int
    features: tuple[FeatureCount, ...]
    measures: tuple[str, ...]


@dataclass(frozen=True)
class Branch:
    """A cluster, named by what sets it apart from its parent. `children` may be fewer than `child_count`."""

    cluster: int
    name: str
    radius: float
    size: int
    centre: tuple[str, ...]
    examples: tuple[str, ...]
    child_count: int
    children: tuple["Branch", ...]


@dataclass(frozen=True)
class Member:
    part: str
    name: str | None


@dataclass(frozen=True)
class Neighbour:
    """A nearby cluster of the same level, and the distance between the centres."""

    branch: Branch
    distance: float


@dataclass(frozen=True)
class DefectRate:
    """How many of a cluster's cast parts had a defect, and their share, beside the share in the whole shop."""

    defect: str
    parts: int
    rate: float
    base_rate: float


@dataclass(frozen=True)
class ClusterDetail:
    """One cluster in full. `path` leads from the root to its parent, and `cast` counts its parts with evidence."""

    branch: Branch
    path: tuple[Branch, ...]
    offset: int
    members: tuple[Member, ...]
    neighbours: tuple[Neighbour, ...]
    cast: int
    defects: tuple[DefectRate, ...]
