"""The expected price of a design that the model has not seen, of which little may be known."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cbr.anomalies.answers import Comparable
from cbr.anomalies.likeness import SHOWN, SUPPLIER_WORDS, Floats, closeness, column_is, column_of, fill_gaps, rarity
from cbr.anomalies.price_model import MEASURES_OVER_TRAITS, PriceModel, Whole
from memory.designs import is_commercial, with_derived
from memory.errors import InputError
from memory.vocabulary import fold, nearest_spellings

_TEMPLATES = 16
_MOST_LOG = 300


class Estimate(NamedTuple):
    """`expected` is a logarithm, and `spread` its usual error."""

    expected: float
    spread: float
    quantity: float | None
    comparables: tuple[Comparable, ...]
    notes: tuple[str, ...]


class Estimator:
    """Lays the design over the priced parts most like it, which fill in what it leaves open, and prices each."""

    def __init__(self, model: PriceModel) -> None:
        self.model = model
        self._features = {key: place for place, key in enumerate(model.feature_keys)}
        self._suppliers = {fold(name): place for place, name in enumerate(model.suppliers)}
        self._columns = np.array([column_of(key) or "" for key in model.feature_keys], object)
        counts = np.bincount(model.part_features.indices, minlength=len(model.feature_keys))
        self._weights = rarity(counts, len(model.parts)) ** 2
        self._lengths = np.sqrt(model.part_features @ self._weights)

    def knows(self, features: Collection[str], measures: Mapping[str, float]) -> bool:
        return any(key in self._features for key in features) or not np.isnan(self._scores(measures)).all()

    def require_known(self, features: Collection[str], measures: Mapping[str, float]) -> None:
        if not self.knows(features, measures):
            names = [*self.model.feature_names, *self.model.preparation.measures]
            close = [name for word in [*features, *measures][:3] for name in nearest_spellings(word, names, 2)]
            hint = f"; try {'; '.join(close)}" if (close := close or self.model.preparation.measures[:6]) else ""
            raise InputError.at("features", f"give a feature or a measure in which priced parts differ{hint}")

    def estimate(
        self,
        features: Mapping[str, str],
        measures: Mapping[str, float],
        *,
        quantity: float | None,
        supplier: str | None,
        part: str | None,
        changed: Collection[str],
    ) -> Estimate:
        """`features` maps keys to spellings. A stored `part` is priced without its own price or `changed` ones."""
        model, scores = self.model, self._scores(measures)
        given = np.array([self._features[key] for key in features if key in self._features], np.int64)
        distances = self._distances(given, scores)
        own = model.place_of(part)
        distances[[place for other in changed if (place := model.place_of(other)) is not None]] = 1e9
        if own is not None:
            distances[own] = np.inf
        count = min(_TEMPLATES, len(distances) - (own is not None))
        places = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
        places = places[np.argsort(distances[places], kind="stable")[:count]]
        weights = closeness(distances[places][None])[0]

        quotes = np.array([model.quote_near(place, quantity) for place in places])
        cases = model.cases(quotes)
        cases.standard[:] += fill_gaps(model.preparation, scores - cases.standard)
        cases = cases._replace(features=self._overlay(cases.features, given, features))
        supplier = supplier or next((key.partition(":")[2] for key in features if column_is(key, SUPPLIER_WORDS)), None)
        if supplier:
            cases.supplier[:] = self._suppliers.get(fold(supplier), -1)
        quantity = self._settle_quantity(quantity, quotes)
        if quantity and model.usual_quantity:
            cases.volumes[:, 0] = np.log(quantity) - np.log(model.usual_quantity)
        if model.usual_usage is not None and "annual_usage" in measures:
            cases.volumes[:, 1] = np.log1p(max(measures["annual_usage"], 0)) - np.log1p(model.usual_usage)

        folds = list(range(len(model.lines))) if own is None else [int(model.part_fold[own])]
        prices = model.predict(cases, folds)
        expected = weights @ prices
        beyond = np.nan_to_num(
            np.maximum(scores - model.part_standard.max(axis=0), model.part_standard.min(axis=0) - scores)
        )
        variance = (
            weights @ (model.part_spread[places] ** 2 + (prices - expected) ** 2) + (0.2 * beyond.max(initial=0)) ** 2
        )
        return Estimate(
            float(np.clip(expected, -_MOST_LOG, _MOST_LOG)),
            float(min(np.sqrt(variance), 10)),
            quantity,
            tuple(model.comparable(quote) for quote in quotes[distances[places] < 1e9][:SHOWN]),
            self._notes(features, measures, scores, beyond, quantity, supplier),
        )

    def _scores(self, measures: Mapping[str, float]) -> Floats:
        return self.model.preparation.scores(with_derived(measures))[0]

    def _distances(self, given: Whole, scores: Floats) -> Floats:
        model, known = self.model, ~np.isnan(scores)
        weights = model.relevance[known] * MEASURES_OVER_TRAITS / max(np.linalg.norm(model.relevance[known]), 1e-9)
        distances = (model.part_standard[:, known] - scores[known]) ** 2 @ weights**2
        wanted = np.zeros(len(self._weights))
        wanted[given] = self._weights[given]
        if wanted.any():
            shared = model.part_features @ wanted
            cosine = shared / np.maximum(self._lengths * np.sqrt(wanted.sum()), 1e-12)
            # Half by the share of the design's features that a part has: a design may name only a few of its own.
            distances += np.maximum(2 - cosine - shared / wanted.sum(), 0)
        return distances

    def _overlay(self, templates: csr_array, given: Whole, features: Collection[str]) -> csr_array:
        """A template keeps a column, such as the material or the plain list, only if the design says nothing of it."""
        stated = {column_of(key) or "" for key in features}
        rows = [
            sorted({*given.tolist(), *(f for f in own.tolist() if self._columns[f] not in stated)})
            for own in np.split(templates.indices, templates.indptr[1:-1])
        ]
        starts = np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(starts[-1]), np.concatenate(rows).astype(np.int64), starts), templates.shape)

    def _settle_quantity(self, quantity: float | None, quotes: Whole) -> float | None:
        """As asked, or else the middle one of the comparable parts'."""
        theirs = np.sort(self.model.quote_quantity[quotes][self.model.quote_quantity[quotes] > 0])
        return quantity or (float(theirs[len(theirs) // 2]) if len(theirs) else None)

    def _notes(
        self,
        features: Mapping[str, str],
        measures: Mapping[str, float],
        scores: Floats,
        beyond: Floats,
        quantity: float | None,
        supplier: str | None,
    ) -> tuple[str, ...]:
        names = np.array(self.model.preparation.measures, object)
        unknown = [
            name for key, name in features.items() if key not in self._features and not column_is(key, SUPPLIER_WORDS)
        ]
        unknown += [
            name
            for name in measures
            if name not in names and not is_commercial(name) and name not in ("volume", "density")
        ]
        unknown += [f"supplier {supplier.strip()}"] if supplier and fold(supplier) not in self._suppliers else []
        unknown += ["quantity"] if quantity and not self.model.usual_quantity else []
        remarks = {
            "Not allowed for, as the prices on record say nothing of it": unknown,
            "Taken from comparable parts": names[np.isnan(scores)].tolist(),
            "Beyond every priced part, so the estimate is rough": names[beyond > 0.05].tolist(),
        }
        return tuple(f"{remark}: {'; '.join(about)}." for remark, about in remarks.items() if about)
