"""A question's design in the history's terms, and what the history lacks of it."""

from collections.abc import Iterable
from typing import NamedTuple

from cbr.question import Design
from cbr.troubleshooting.history import History
from cbr.unknown import Unknown, respell, unknown_notes
from memory.search.similarity import Query

_LACKS = {
    "feature": "No cast part has the feature",
    "measure": "No cast part has the measure",
    "defect": "No episode has the defect",
    "condition": "No episode notes the condition",
}


class Asked(NamedTuple):
    """`spellings` has each feature as it was asked for, by its key."""

    design: Design
    query: Query
    spellings: dict[str, str]

    @classmethod
    def of(cls, history: History, design: Design) -> "Asked":
        spellings = {history.vocabulary.key("feature", name): name for name in design.features}
        measures = {name: value for name, value in design.measures.items() if name in history.cases.measure_ranges}
        return cls(design, Query(list(spellings), measures), spellings)

    def unknown(self, history: History) -> list[Unknown]:
        """Its features and measures that no cast part has."""
        known = history.cases.feature_names
        features = [name for key, name in self.spellings.items() if key not in known]
        measures = [name for name in self.design.measures if name not in self.query.measures]
        return respell("feature", features, known.values()) + respell("measure", measures, history.cases.measure_ranges)


def lacking(unknown: Iterable[Unknown]) -> list[str]:
    return unknown_notes(unknown, _LACKS)
