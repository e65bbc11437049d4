"""What similarity means.

Between feature sets it is 1 − D, the shared features over all features of either. Between measures it is the mean
closeness of those asked for. A query with both gives each half the weight.
"""

import math
from collections.abc import Collection, Mapping, Sequence, Set
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

NEUTRAL = 0.5
"""The closeness of a measure that a part lacks: about that of two parts picked at random."""
_ENOUGH_FEATURES = 0.25  # the share of features that a precedent has in common with the design
_NOTHING: Mapping = MappingProxyType({})


class Query(NamedTuple):
    """Features are given by their keys (`Vocabulary.key`), each once. A feature without a weight has weight 1."""

    features: Sequence[str] = ()
    measures: Mapping[str, float] = _NOTHING
    weights: Mapping[str, float] = _NOTHING
    require: Sequence[str] = ()
    exclude: Sequence[str] = ()
    ranges: Mapping[str, tuple[float, float]] = _NOTHING

    @property
    def feature_share(self) -> float:
        return (0.5 if self.measures else 1.0) if self.features else 0.0

    @property
    def precedent(self) -> float:
        """The similarity below which a part is no precedent: a quarter of the features, and nearer than chance."""
        return self.feature_share * _ENOUGH_FEATURES + (1 - self.feature_share) * 0.6

    def only_sketches(self, features: Collection[str]) -> bool:
        """Whether a design with these has all that was asked for, but so much more that it is no precedent."""
        return 0 < len(self.features) < _ENOUGH_FEATURES * len(features) and set(self.features).issubset(features)


def distance(a: Set, b: Set) -> float:
    """The casting paper's metric: the share of all the features of two designs that only one of them has."""
    either = len(a | b)
    return (either - len(a & b)) / either if either else 0.0


def exact_weight(weight: float) -> float:
    """The nearest multiple of 2⁻²⁰. Sums of these have no rounding error, so ties do not depend on their order."""
    return round(weight * 2**20) / 2**20


class Scale(NamedTuple):
    """Places a measure's values so that their closeness is 1 / (1 + the gap between their positions).

    It is logarithmic above `unit` and linear through zero. A gap of 1 is a third of the span of the middle 90% of
    the values, so that one huge part does not flatten the rest; but a value within 26% is always nearer than that.
    """

    unit: float
    gap: float

    @classmethod
    def fit(cls, values: NDArray[np.float64]) -> "Scale":
        known = values[~np.isnan(values)]
        sizes = np.abs(known[known != 0])
        unit = max(float(np.quantile(sizes, 0.05)) / 4, 1e-30) if len(sizes) else 1.0
        low, high = np.quantile(np.arcsinh(known / unit), [0.05, 0.95])
        return cls(unit, max(float(high - low), math.log(2)) / 3)

    def position(self, values: ArrayLike) -> NDArray[np.float32]:
        return (np.arcsinh(np.divide(values, self.unit)) / self.gap).astype(np.float32)
