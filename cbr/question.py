"""The design that a question is about, whether it was typed in or is a stored part."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memory.designs import is_commercial
from memory.limits import check_name
from memory.records import check_features, check_measures
from memory.store.database import Store
from memory.store.designs import read_part


class Design(NamedTuple):
    features: list[str]
    measures: dict[str, float]
    part: str | None


def asked_design(
    store: Store, features: Sequence[str] | None, measures: Mapping[str, float] | None, part: str | None = None
) -> Design:
    """Check a question's design. A stored part brings its features and physical measures; those given add to them."""
    design = Design(check_features(features), check_measures(measures), None)
    if part is None:
        return design
    with store.reading() as db:
        stored = read_part(db, check_name("part", part))
    physical = {name: value for name, value in stored.measures.items() if not is_commercial(name)}
    return Design([*stored.features, *design.features], physical | design.measures, stored.part)
