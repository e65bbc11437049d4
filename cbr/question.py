"""The design that a question is about, whether it was typed in or is a stored part."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypedDict, TypeVar

from cbr.units import in_standard_units
from memory.designs import physical
from memory.errors import InputError, NotFoundError
from memory.limits import BATCH, check_count, check_name
from memory.progress import stage
from memory.records import check_features, check_measures
from memory.store.database import Store
from memory.store.designs import read_part
from memory.store.packing import measures_in_use

Answer = TypeVar("Answer")


class BatchQuery(TypedDict, total=False):
    """One design of a batch. The `label` comes back with its answer."""

    features: list[str] | None
    measures: dict[str, float] | None
    part: str | None
    label: str | None


class Design(NamedTuple):
    features: list[str]
    measures: dict[str, float]
    part: str | None

    def required(self) -> "Design":
        """Itself, for a question that cannot be answered about nothing."""
        if self.features or self.measures:
            return self
        if self.part:
            raise InputError.at("part", f"{self.part!r} has no features or measures to search by")
        raise InputError.at("features", "the query is empty: give features, measures or a part")


def asked_design(
    store: Store, features: Sequence[str] | None, measures: Mapping[str, float] | None, part: str | None = None
) -> Design:
    """Check a question's design. A stored part brings its features and physical measures; those given add to them."""
    design = Design(check_features(features), given_measures(store, measures), None)
    if part is None:
        return design
    with store.reading() as db:
        stored = read_part(db, check_name("part", part))
    return Design([*stored.features, *design.features], physical(stored.measures) | design.measures, stored.part)


def given_measures(store: Store, measures: Mapping[str, float] | None, field: str = "measures") -> dict[str, float]:
    """Checked, and as an import would store them: `weight_g=500` is `weight=0.5`. A stored name means that measure."""
    checked = check_measures(measures, field)
    standard = in_standard_units(checked) if checked else checked
    if standard.keys() == checked.keys() or not store.exists:
        return standard
    with store.reading() as db:
        return in_standard_units(checked, measures_in_use(db))


def answer_each(queries: Sequence[BatchQuery], ask: Callable[..., Answer]) -> list[tuple[str, Answer]]:
    """Ask about each design of a batch. An answer comes with its query's label, else its part, else its number."""
    check_count("queries", queries, BATCH)
    answers = []
    with stage("Answering", len(queries)) as advance:
        for number, query in enumerate(queries, 1):
            if not isinstance(query, Mapping) or not query.keys() <= BatchQuery.__optional_keys__:
                raise InputError.at(f"query {number}", "must be a dict of features, measures, part and label")
            label = query.get("label") or query.get("part") or str(number)
            try:
                answers.append((label, ask(**{name: value for name, value in query.items() if name != "label"})))
            except (InputError, NotFoundError) as error:
                raise type(error)(f"query {label}: {error.message}", error.fields) from error
            advance(1)
    return answers
