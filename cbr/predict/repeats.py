"""Earlier castings of the same design get extra weight. Cross-validation sets their weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.designs import with_derived
from memory.episodes.history import CastingHistory
from memory.index.similarity import Query

_SAME = 1 - 1e-9
_WEIGHTS = (0.0, 0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)  # tried for one earlier casting
_MIN_REPEATS = 15  # held-out cases with a copy; with fewer, copies get no weight


class Copies(NamedTuple):
    """`had` of the `cast` copies had each defect."""

    cast: NDArray[np.int64]
    had: NDArray[np.int64]

    @classmethod
    def among(
        cls, history: CastingHistory, query: Query, cases: Sequence[int], similarities: Sequence[float]
    ) -> "Copies":
        """The cases with the query's features and measures, and with no measure that the query leaves open."""
        same = [case for case, similarity in zip(cases, similarities, strict=True) if similarity >= _SAME]
        if same:
            given = with_derived(query.measures).keys()
            same = [case for case in same if history.index.query_of(case).measures.keys() <= given]
        defects = history.case_defects.take(np.array(same)).items if same else np.empty(0, np.int32)
        return cls(np.array([len(same)]), np.bincount(defects, minlength=len(history.defect_names)))

    def correct(self, risks: NDArray, weight: float) -> NDArray:
        """Each copy has `weight`, where the model has 1."""
        return (risks + weight * self.had) / (1 + weight * self.cast)

    def best_weight(self, risks: NDArray, truth: NDArray) -> float:
        """From held-out cases, a row each. The least weight that is within a standard error of the best."""
        if np.count_nonzero(self.cast) < _MIN_REPEATS:
            return 0.0
        errors = np.array([np.square(self.correct(risks, weight) - truth).sum(axis=1) for weight in _WEIGHTS])
        excess = errors - errors[errors.sum(axis=1).argmin()]
        return _WEIGHTS[np.argmax(excess.sum(axis=1) <= np.sqrt(np.square(excess).sum(axis=1)))]
