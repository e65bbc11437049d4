"""The expected price of a design that the model has not seen, of which little may be known."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cbr.prices.model import MEASURES_OVER_TRAITS, PriceCases, PriceModel
from cbr.prices.results import Comparable
from cbr.record_checks.comparison import (
    SHOWN,
    SUPPLIER_WORDS,
    closeness,
    column_is,
    column_of,
    fill_gaps,
    idf_weights,
    physical_measures,
)
from memory.designs import Floats, Ints, is_commercial
from memory.errors import InputError
from memory.vocabulary import fold, nearest_spellings

_TEMPLATES = 16  # priced parts that fill in what a design leaves open
_MAX_LOG, _MAX_SPREAD = 300, 10  # keep the exponentials finite
_EXTRAPOLATION_SPREAD = 0.2
"""The spread added for each standard deviation by which a measure lies outside those of all priced parts."""
_MAX_EXTRAPOLATION_SLOPE = 0.7
"""The most added for each unit of its logarithm: where all parts are alike, a deviation is next to nothing."""


class Terms(NamedTuple):
    quantity: float | None
    supplier: str | None


class PriceEstimate(NamedTuple):
    """`expected` is a logarithm and `spread` its usual error. `as_recorded` differs from it for a wrong record."""

    expected: float
    as_recorded: float
    spread: float
    quantity: float | None
    comparables: tuple[Comparable, ...]
    notes: tuple[str, ...] = ()


class Estimator:
    """Lays the design over the priced parts most like it, which fill in what it leaves open, and prices each."""

    def __init__(self, model: PriceModel) -> None:
        self.model = model
        self._features = {key: place for place, key in enumerate(model.feature_keys)}
        self._suppliers = {fold(name): place for place, name in enumerate(model.suppliers)}
        self._columns = np.array([column_of(key) or "" for key in model.feature_keys], object)
        counts = np.bincount(model.part_features.indices, minlength=len(model.feature_keys))
        self._weights = idf_weights(counts, len(model.parts)) ** 2
        self._smallest, self._largest = model.part_standard.min(axis=0), model.part_standard.max(axis=0)
        self._extrapolation_spreads = np.minimum(
            [_MAX_EXTRAPOLATION_SLOPE * scale.deviation for scale in model.preparation.scales], _EXTRAPOLATION_SPREAD
        )
        self._lengths = np.sqrt(model.part_features @ self._weights)

    def require_known(self, features: Collection[str], measures: Mapping[str, float]) -> None:
        if not any(key in self._features for key in features) and np.isnan(self._scores(measures)).all():
            names = [*self.model.feature_names, *self.model.preparation.measures]
            close = [name for word in [*features, *measures][:3] for name in nearest_spellings(word, names, 2)]
            hint = f"; try {'; '.join(close)}" if (close := close or self.model.preparation.measures[:6]) else ""
            raise InputError.at("features", f"give a feature or a measure that priced parts have and differ in{hint}")

    def requote(self, place: int, terms: Terms, changed: Collection[str]) -> PriceEstimate:
        """For one of the model's own parts, on any terms."""
        model = self.model
        quote = model.quote_near(place, terms.quantity)
        fold, cases = [model.part_fold[place]], model.cases(np.array([quote]))
        before = model.predict(cases, fold)
        cases.supplier[:], cases.volumes[:, 0] = -1, 0
        expected = model.quote_expected[quote] + (model.predict(self._on_terms(cases, terms), fold) - before).item()
        as_recorded = expected + model.quote_as_recorded[quote] - model.quote_expected[quote]
        alike = [other for other in model.part_comparables[place] if model.parts[other] not in changed]
        comparables = tuple(model.comparable(model.quote_near(other, terms.quantity)) for other in alike)
        return PriceEstimate(expected, as_recorded, model.part_spread[place], terms.quantity, comparables)

    def estimate(
        self,
        features: Mapping[str, str],
        measures: Mapping[str, float],
        terms: Terms,
        part: str | None,
        changed: Collection[str],
    ) -> PriceEstimate:
        """`features` maps keys to spellings. A stored `part` is priced without its own price."""
        model, scores = self.model, self._scores(measures)
        given = np.array([self._features[key] for key in features if key in self._features], np.int64)
        places, weights = self._nearest(given, scores, {part or "", *changed})
        quotes = np.array([model.quote_near(place, terms.quantity) for place in places])
        named = (name.partition(":")[2].strip() for key, name in features.items() if column_is(key, SUPPLIER_WORDS))
        terms = Terms(terms.quantity or self._middle_quantity(quotes), terms.supplier or next(named, None))

        cases = self._on_terms(model.cases(quotes), terms)
        cases = cases._replace(features=self._overlay(cases.features, given, features))
        cases.standard[:] += fill_gaps(model.preparation, scores - cases.standard)
        if model.usual_usage is not None and "annual_usage" in measures:
            cases.volumes[:, 1] = np.log1p(max(measures["annual_usage"], 0)) - np.log1p(model.usual_usage)
        own = model.place_of(part)
        prices = model.predict(cases, range(len(model.lines)) if own is None else [model.part_fold[own]])

        expected = float(np.clip(weights @ prices, -_MAX_LOG, _MAX_LOG))
        beyond = np.nan_to_num(np.maximum(scores - self._largest, self._smallest - scores))
        variance = weights @ (model.part_spread[places] ** 2 + (prices - expected) ** 2)
        spread = min(np.hypot(np.sqrt(variance), (self._extrapolation_spreads * beyond).max(initial=0)), _MAX_SPREAD)
        comparables = tuple(map(model.comparable, quotes[:SHOWN]))
        return PriceEstimate(
            expected, expected, spread, terms.quantity, comparables, self._notes(features, measures, terms, beyond)
        )

    def _on_terms(self, cases: PriceCases, terms: Terms) -> PriceCases:
        if terms.supplier:
            cases.supplier[:] = self._suppliers.get(fold(terms.supplier), -1)
        if terms.quantity and self.model.usual_quantity:
            cases.volumes[:, 0] = np.log(terms.quantity) - np.log(self.model.usual_quantity)
        return cases

    def _nearest(self, given: Ints, scores: Floats, without: Collection[str]) -> tuple[Ints, Floats]:
        """The places of the templates, and their weights."""
        distances = self._distances(given, scores)
        stale = [place for part in without if (place := self.model.place_of(part)) is not None]
        if len(stale) < len(distances):
            distances[stale] = np.inf
        count = min(_TEMPLATES, int(np.isfinite(distances).sum()))
        places = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
        places = places[np.argsort(distances[places], kind="stable")]
        if np.ptp(distances[places]) == 0:  # ids run in series, so the first few of many equals would be of one kind
            places = places[np.linspace(0, len(places) - 1, count).astype(int)]
        return places[:count], closeness(distances[None, places[:count]])[0]

    def _scores(self, measures: Mapping[str, float]) -> Floats:
        columns = physical_measures({name: np.array([value]) for name, value in measures.items()})
        return self.model.preparation.scores(columns)[0]

    def _distances(self, given: Ints, scores: Floats) -> Floats:
        model, known = self.model, ~np.isnan(scores)
        weights = model.relevance[known] * MEASURES_OVER_TRAITS / (np.linalg.norm(model.relevance[known]) + 1e-9)
        distances = (model.part_standard[:, known] - scores[known]) ** 2 @ weights**2
        wanted = np.zeros(len(self._weights))
        wanted[given] = self._weights[given]
        if wanted.any():
            shared = model.part_features @ wanted
            cosine = shared / np.maximum(self._lengths * np.sqrt(wanted.sum()), 1e-12)
            # Half by the share of the design's features that a part has: a design may name only a few of its own.
            distances += np.maximum(2 - cosine - shared / wanted.sum(), 0)
        return distances

    def _overlay(self, templates: csr_array, given: Ints, features: Collection[str]) -> csr_array:
        """A template keeps a column, such as the material or the plain list, only if the design says nothing of it."""
        stated = {column_of(key) or "" for key in features}
        rows = [
            sorted({*given.tolist(), *(f for f in own.tolist() if self._columns[f] not in stated)})
            for own in np.split(templates.indices, templates.indptr[1:-1])
        ]
        starts = np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(starts[-1]), np.concatenate(rows).astype(np.int64), starts), templates.shape)

    def _middle_quantity(self, quotes: Ints) -> float | None:
        theirs = np.sort(self.model.quote_quantity[quotes][self.model.quote_quantity[quotes] > 0])
        return float(theirs[len(theirs) // 2]) if len(theirs) else None

    def _notes(
        self, features: Mapping[str, str], measures: Mapping[str, float], terms: Terms, beyond: Floats
    ) -> tuple[str, ...]:
        (quantity, supplier), scores = terms, self._scores(measures)
        names = np.array(self.model.preparation.measures, object)
        unknown = [
            name for key, name in features.items() if key not in self._features and not column_is(key, SUPPLIER_WORDS)
        ]
        unknown += [
            name
            for name in measures
            if name not in names and not is_commercial(name) and name not in ("volume", "density")
        ]
        unknown += [f"supplier {supplier}"] if supplier and fold(supplier) not in self._suppliers else []
        unknown += ["quantity"] if quantity and not self.model.usual_quantity else []
        remarks = {
            "Ignored, as the prices on record say nothing of it": unknown,
            "Taken from comparable parts": names[np.isnan(scores)].tolist(),
            "Beyond every priced part, so the estimate is rough": names[beyond > 0.05].tolist(),
        }
        return tuple(f"{remark}: {'; '.join(about)}." for remark, about in remarks.items() if about)
