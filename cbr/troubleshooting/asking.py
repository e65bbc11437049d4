"""A question's design in the history's terms, and what the history lacks of it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cbr.question import Design
from cbr.troubleshooting.answers import UnknownKind, UnknownWord
from cbr.troubleshooting.history import History
from memory.search.similarity import Query
from memory.vocabulary import nearest_spellings

_MOST_RESPELLED = 3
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

    def unknown(self, history: History) -> list[UnknownWord]:
        """Its features and measures that no cast part has."""
        known = history.cases.feature_names
        features = [name for key, name in self.spellings.items() if key not in known]
        measures = [name for name in self.design.measures if name not in self.query.measures]
        return respell("feature", features, known.values()) + respell("measure", measures, history.cases.measure_ranges)


def respell(kind: UnknownKind, names: Iterable[str], known: Collection[str]) -> list[UnknownWord]:
    """Past the first few, unknown words are no slips, and looking for their spellings would only take time."""
    return [
        UnknownWord(kind, name, nearest_spellings(name, known) if place < _MOST_RESPELLED else ())
        for place, name in enumerate(names)
    ]


def unknown_notes(unknown: Iterable[UnknownWord]) -> list[str]:
    notes: list[str] = []
    strange: dict[str, list[str]] = {}
    for word in unknown:
        if word.nearest:
            notes.append(f"{_LACKS[word.kind]} {word.name!r}. Did you mean {_either(word.nearest)}?")
        else:
            strange.setdefault(word.kind, []).append(word.name)
    return notes + [f"{_LACKS[kind]} {_either(names)}." for kind, names in strange.items()]


def _either(names: Iterable[str]) -> str:
    return " or ".join(map(repr, names))
