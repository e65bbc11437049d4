"""Designs as rows of numbers, which is how the learners take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs, Floats, physical, with_derived
from memory.index.similarity import Query

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_QUANTILES = np.linspace(0, 1, 129)  # of each measure, which gives its rank to within 1%
_ORDERS = np.arange(1, 5)[:, None]  # of the cosines; four allow an effect that peaks or dips in the middle
N_COSINES = len(_ORDERS)


@dataclass(frozen=True, eq=False)
class Encoder:
    """A row has a 0 or 1 for each of `features`, then the first cosine of each measure's rank, the second, and so on.

    Ranks limit the effect of outliers. Cosines average zero, so a blank measure, which is zero, counts as typical.
    `measures` maps each name to some of its values and their ranks among the cast parts.
    """

    features: list[str]
    measures: dict[str, tuple[Floats, Floats]]

    @classmethod
    def fit(cls, designs: Designs, max_features: int) -> Self:
        commonest = np.sort(np.argsort(-designs.frequencies, kind="stable")[:max_features])
        measures = {}
        for name, values in physical(designs.measures).items():
            if len(known := values[~np.isnan(values)]) and known.min() < known.max():
                knots, places = np.unique(np.quantile(known, _QUANTILES, method="nearest"), return_inverse=True)
                measures[name] = knots, np.bincount(places, _QUANTILES) / np.bincount(places)
        return cls([designs.feature_keys[feature] for feature in commonest.tolist()], measures)

    def encode_all(self, designs: Designs) -> "csr_array":
        """The designs to which it was fitted."""
        from scipy.sparse import csr_array, hstack

        known = np.flatnonzero([key in self.columns for key in designs.feature_keys])
        ranks = np.array([np.interp(designs.measures[name], *scale) for name, scale in self.measures.items()])
        cosines = _cosines(ranks.T.reshape(len(designs), -1))
        matrix = hstack([designs.feature_matrix()[:, known], csr_array(cosines)], format="csr")
        # scikit-learn's trees and liblinear take only 32-bit indices.
        return csr_array((matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)), matrix.shape)

    def encode(self, query: Query) -> NDArray[np.float32]:
        row = np.zeros(len(self.features) + N_COSINES * len(self.measures), np.float32)
        row[[self.columns[key] for key in query.features if key in self.columns]] = 1
        if query.measures:
            given = with_derived(query.measures)
            ranks = [np.interp(given.get(name, np.nan), *scale) for name, scale in self.measures.items()]
            row[len(self.features) :] = _cosines(np.array([ranks]))
        return row

    @cached_property
    def columns(self) -> dict[str, int]:
        return {key: column for column, key in enumerate(self.features)}


def _cosines(ranks: Floats) -> NDArray[np.float32]:
    """Higher orders are smaller, so a penalty holds them back more."""
    values = np.cos(np.pi * _ORDERS * ranks[:, None]) / _ORDERS
    return np.where(np.isnan(values), 0, values).astype(np.float32).reshape(len(ranks), -1)
