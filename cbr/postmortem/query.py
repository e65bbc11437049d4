"""A question's design in the history's terms, and what the history lacks of it."""

from collections.abc import Iterable
from typing import NamedTuple

from cbr.question import Design
from cbr.unknown import Unknown, respell, unknown_notes
from memory.episodes.history import CastingHistory
from memory.index.similarity import Query

_LACKS = {
    "feature": "No cast part has the feature",
    "measure": "No cast part has the measure",
    "defect": "No episode has the defect",
    "condition": "No episode notes the condition",
}


class CaseQuery(NamedTuple):
    """`spellings` has each feature as it was asked for, by its key."""

    design: Design
    query: Query
    spellings: dict[str, str]

    @classmethod
    def of(cls, history: CastingHistory, design: Design) -> "CaseQuery":
        spellings = {history.vocabulary.key("feature", name): name for name in design.features}
        measures = {name: value for name, value in design.measures.items() if name in history.index.measures}
        return cls(design, Query(list(spellings), measures), spellings)

    def unknown(self, history: CastingHistory) -> list[Unknown]:
        """Its features and measures that no cast part has."""
        known = history.index.spellings
        features = [name for key, name in self.spellings.items() if key not in known]
        measures = [name for name in self.design.measures if name not in self.query.measures]
        return respell("feature", features, known.values()) + respell("measure", measures, history.index.measures)


def unknown_name_notes(unknown: Iterable[Unknown]) -> list[str]:
    return unknown_notes(unknown, _LACKS)
