"""Answers about CAD files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from cbr.units import in_standard_units
from memory.records import check_features, check_measures


@dataclass(frozen=True)
class CadModel:
    """What a CAD file tells of a part, in mm and kg. `part` is the file's name without its ending.

    An STL file gives no features.
    """

    part: str
    format: Literal["step", "stl"]
    features: tuple[str, ...]
    measures: dict[str, float]

    def design(self, features: Sequence[str] = (), measures: Mapping[str, float] | None = None) -> dict[str, Any]:
        """The keywords of a question about this model. `features` add to its own, and `measures` override them."""
        return {
            "features": [*self.features, *check_features(features)],
            "measures": self.measures | in_standard_units(check_measures(measures)),
        }


@dataclass(frozen=True)
class SkippedFile:
    file: str
    problem: str


@dataclass(frozen=True)
class KeptMeasure:
    """A size or weight from your own records, which stays although the model differs from it by over 2%."""

    part: str
    measure: str
    stored: float
    model: float


@dataclass(frozen=True)
class CadImport:
    """`added`, `changed` and `unchanged` count parts."""

    added: int
    changed: int
    unchanged: int
    skipped: tuple[SkippedFile, ...]
    kept: tuple[KeptMeasure, ...]
