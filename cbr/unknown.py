"""Names in a question that the records lack, and what they may be misspellings of."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from memory.vocabulary import nearest_spellings

UnknownKind = Literal["feature", "measure", "defect", "condition"]
_MAX_RESPELLED = 10
SKETCHY = "The design is too briefly described: the nearest part has all its features and many more. Name more."


@dataclass(frozen=True)
class Unknown:
    """A name that is not on record, and the known ones that are nearest to it."""

    kind: UnknownKind
    name: str
    nearest: tuple[str, ...]


def respell(kind: UnknownKind, names: Iterable[str], known: Collection[str]) -> list[Unknown]:
    """Past the first few, unknown words are not misspellings, and looking for their spellings would only take time."""
    return [
        Unknown(kind, name, nearest_spellings(name, known) if place < _MAX_RESPELLED else ())
        for place, name in enumerate(names)
    ]


def unknown_notes(unknown: Iterable[Unknown], lacks: Mapping[str, str]) -> list[str]:
    """A note for each likely misspelling, and one for the rest of each kind. `lacks` has each kind's opening words."""
    notes: list[str] = []
    strange: dict[str, list[str]] = {}
    for word in unknown:
        if word.nearest:
            notes.append(f"{lacks[word.kind]} {word.name!r}. Did you mean {_either(word.nearest)}?")
        else:
            strange.setdefault(word.kind, []).append(word.name)
    return notes + [f"{lacks[kind]} {_either(names)}." for kind, names in strange.items()]


def _either(names: Iterable[str]) -> str:
    return " or ".join(map(repr, names))
