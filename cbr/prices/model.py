"""The price model: a robust line for size, quantity, features, family and supplier, then trees for what it misses.

It is fitted once for each fold of the parts, without them, so no part's price affects what is expected of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from cbr.families.algorithms.preparation import Preparation
from cbr.forest import Forest
from cbr.prices.results import Comparable
from memory import vocabulary
from memory.designs import Floats, Ints
from memory.texts import position

MIN_PRICED = 4
MEASURES_OVER_TRAITS = 2.0  # the weight of measures in choosing comparables, where features and names have 1
_COMMON_SUPPLIERS = 4  # that the trees see one by one


def _nothing() -> NDArray:
    return np.empty(0)


class PriceCases(NamedTuple):
    """Quotes, real or imagined, as the model takes them. A family or supplier of -1 is unknown."""

    standard: Floats
    features: csr_array
    family: Ints
    supplier: Ints
    volumes: Floats
    """The logarithms of the order quantity and the yearly usage, about their medians."""


@dataclass
class PriceModel:
    """The priced parts and their quotes, in order of part id, and what was learned from them."""

    preparation: Preparation
    relevance: Floats
    feature_keys: list[str]
    feature_names: list[str]
    common: Ints
    """The features that the trees see one by one."""
    suppliers: list[str]
    premiums: Floats
    """How many times the others' prices each supplier asks who is expensive throughout; else NaN."""
    families: int
    usual_quantity: float | None
    usual_usage: float | None
    faults: dict[str, str]
    """What is wrong with the measures of some parts. The model takes them as corrected."""
    parts: Sequence[str]
    names: Sequence[str | None]
    part_standard: Floats
    part_features: csr_array
    part_family: Ints
    part_fold: Ints
    quote_part: Ints
    quote_price: Floats
    quote_quantity: Floats
    quote_supplier: Ints
    quote_volumes: Floats

    lines: Floats = field(default_factory=_nothing)
    forests: list[Forest] = field(default_factory=list)
    quote_expected: Floats = field(default_factory=_nothing)
    """Logarithms, each from the models that never saw the part."""
    quote_as_recorded: Floats = field(default_factory=_nothing)
    """The same, but from the measures as they stand."""
    part_spread: Floats = field(default_factory=_nothing)
    """The size of error that is usual for such a part."""
    band: Floats = field(default_factory=_nothing)
    """The 5th and 95th percentiles of the errors, in spreads."""
    part_comparables: Ints = field(default_factory=_nothing)

    def place_of(self, part: str | None) -> int | None:
        return position(self.parts, part or "")

    def quote_near(self, place: int, quantity: float | None) -> int:
        """The part's quote for the nearest quantity, and of those the cheapest."""
        quotes = np.arange(*np.searchsorted(self.quote_part, [place, place + 1]))
        gaps = np.abs(np.log(self.quote_quantity[quotes]) - np.log(quantity or self.usual_quantity or 1))
        return int(quotes[np.lexsort([self.quote_price[quotes], gaps])[0]])

    def comparable(self, quote: int) -> Comparable:
        place, quantity, supplier = self.quote_part[quote], self.quote_quantity[quote], self.quote_supplier[quote]
        terms = float(quantity) if quantity > 0 else None, self.suppliers[supplier] if supplier >= 0 else None
        return Comparable(self.parts[place], self.names[place], float(self.quote_price[quote]), *terms)

    def cases(self, quotes: Ints) -> PriceCases:
        parts = self.quote_part[quotes]
        designs = self.part_standard[parts], self.part_features[parts], self.part_family[parts]
        return PriceCases(*designs, self.quote_supplier[quotes], self.quote_volumes[quotes])

    def predict(self, cases: PriceCases, folds: Sequence[int]) -> Floats:
        """Logarithms of prices, averaged over the models of these folds."""
        terms, total = self.terms(cases), np.zeros(len(cases.family))
        for fold in folds:
            total += terms @ self.lines[fold]
            if self.forests:
                rows = self.tree_inputs(cases, terms, self.lines[fold]).astype(np.float32)
                total += [self.forests[fold].predict(row)[0] for row in rows]
        return total / len(folds)

    def quantity_slope(self) -> float | None:
        """How log price falls with log quantity from part to part, or None if all quantities are the same."""
        if not self.quote_volumes[:, 0].any():
            return None
        return float(np.clip(self.lines[:, 1 + self.part_standard.shape[1]].mean(), -1, 0))

    def premiums_of(self, suppliers: Iterable[str]) -> Floats:
        known = dict(zip(map(vocabulary.fold, self.suppliers), self.premiums.tolist(), strict=True))
        return np.array([known.get(vocabulary.fold(supplier), np.nan) for supplier in suppliers])

    def terms(self, cases: PriceCases) -> csr_array:
        """The inputs of the line."""
        numbers = csr_array(np.column_stack([np.ones(len(cases.family)), cases.standard, cases.volumes]))
        choices = _one_hot(cases.family, self.families), _one_hot(cases.supplier, len(self.suppliers))
        return hstack([numbers, cases.features, *choices], format="csr")

    def tree_inputs(self, cases: PriceCases, terms: csr_array, line: Floats) -> Floats:
        """The measures, the commonest features and suppliers, and what the line says."""
        first, last = 1 + cases.standard.shape[1] + 2, len(line) - len(self.suppliers)
        by_features = cases.features @ line[first : first + cases.features.shape[1]]
        by_supplier = np.append(line[last:], 0)[cases.supplier]
        usual = cases.supplier[:, None] == np.arange(min(_COMMON_SUPPLIERS, len(self.suppliers)))
        common = cases.features[:, self.common].toarray()
        return np.column_stack([cases.standard, cases.volumes, terms @ line, by_features, by_supplier, usual, common])


def _one_hot(choices: Ints, width: int) -> csr_array:
    known = np.flatnonzero(choices >= 0)
    return csr_array((np.ones(len(known)), (known, choices[known])), (len(choices), width))
