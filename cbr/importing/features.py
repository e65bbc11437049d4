"""Features from the columns of a parts table: lists, categories, slots and yes/no columns."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from cbr.importing.guesses import slot_stem
from cbr.importing.headers import sureness
from cbr.importing.reading import Reading
from cbr.importing.roles import Use
from cbr.importing.rows import Field, Fields
from cbr.importing.table import BLANKS, SAMPLE, Texts
from cbr.importing.words import FLAGS
from memory import limits
from memory.records import LISTED, check_features
from memory.vocabulary import measure_name

_OTHER_SEPARATORS = {
    "bars": re.compile(r"\|"),
    "line ends": re.compile(r"\n"),
    "commas": re.compile(r"(?<!\d),|,(?!\d)"),
}


def read_features(reading: Reading) -> Fields:
    """For each source, its cells as `PartBatch` takes them."""
    fields: Fields = {}
    stems = _slots(reading)
    for use in reading.all("features", "feature", "flag"):
        name = stems.get(use, use.name)
        listed = use.role != "flag" and not use.literal and sureness(name, "features") is not None
        use.stored_as = source = LISTED if listed else measure_name(name)
        label = reading.known.labels.get(source) or " ".join(name.replace(";", ",").split())
        label = label if use.literal or source in reading.known.labels else label.lower()
        if use.role == "flag":
            answers = reading.choices(use, FLAGS)
            cells = np.where(answers == "yes", label, np.where(answers == "no", "", answers))
        elif use.role == "features" and use not in stems:
            cells = reading.checked(use, _listed(use), None, _check, limits.NAME_LENGTH)
        else:
            prefix = "" if listed or use.role == "features" else f"{label}: "
            codes, texts = use.column.distinct
            labelled = [_labelled(prefix, frozenset({""}) if use.literal else BLANKS, text) for text in texts]
            cells = reading.checked(use, labelled, codes, _check, limits.NAME_LENGTH)
        if earlier := fields.get(("features", source)):
            cells = joined(earlier.values, cells, ";")
        fields["features", source] = Field(use, cells)
    return fields


def joined(first: Texts, second: Texts, separator: str) -> Texts:
    both = first.astype(bool) & second.astype(bool)
    cells = np.where(second.astype(bool) | pd.isna(first), second, first)
    cells[both] = first[both] + separator + second[both]
    return cells


def other_separator(cells: list[str]) -> str | None:
    """What parts the features of a list, in a column that has no ";"."""
    if any(";" in cell for cell in cells):
        return None
    everything = "\0".join(cells)
    return next((name for name, separator in _OTHER_SEPARATORS.items() if separator.search(everything)), None)


def _check(field: str, cell: str) -> None:
    check_features(cell, field)


def _listed(use: Use) -> list[str]:
    texts = use.column.at(slice(None))
    if not use.literal and not use.column.listed and (separator := other_separator(texts)):
        use.note = f"split at {separator}"
        return [_OTHER_SEPARATORS[separator].sub(";", text) for text in texts]
    return texts


def _labelled(prefix: str, blanks: frozenset[str], text: str) -> str:
    values = (piece.strip() for piece in text.split(";"))
    return ";".join(prefix + value for value in values if value.casefold() not in blanks)


def _slots(reading: Reading) -> dict[Use, str]:
    """The stem of each column that is one of several interchangeable places, as `spec1` to `spec10` are."""
    families: dict[str, list[Use]] = defaultdict(list)
    for use in reading.all("feature", "features"):
        if not use.literal and (stem := slot_stem(use.name)):
            families[measure_name(stem)].append(use)
    return {
        use: slot_stem(uses[0].name) or ""
        for stem, uses in families.items()
        if stem in reading.known.labels or sureness(stem, "features") is not None or _are_slots(uses)
        for use in uses
    }


def _are_slots(uses: list[Use]) -> bool:
    """Columns such as `end 1` and `end 2`, which often hold the same value, each mean something of their own."""
    rows = zip(*(use.column.at(slice(None, None, len(use.column.raw) // SAMPLE + 1)) for use in uses), strict=True)
    filled = [[text for text in row if text.casefold() not in BLANKS] for row in rows]
    several = [row for row in filled if len(row) > 1]
    return len(uses) > 1 and sum(len(set(row)) < len(row) for row in several) <= 0.05 * len(several)
