"""Gower's distance, over measures and features together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from memory.designs import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Gower:
    """The mean difference of two parts over the measures that both have and the features that either has.

    A measure differs by a share of its range, and a feature by 1 where only one part has it. Parts that have nothing
    to compare are 1 apart, unless both have nothing at all.
    """

    scores: Floats  # (parts, measures), with NaN for gaps
    features: "csr_array"

    def between(self, rows: slice) -> Floats:
        """From some of the parts to all of them."""
        features = self.features[rows]
        return self.to(self.scores[rows], (features @ self.features.T).toarray(), np.diff(features.indptr))

    def to(self, scores: Floats, shared: Floats, sizes: np.ndarray) -> Floats:
        """From designs with these scores, and `sizes` features of which each part has `shared`, to all parts."""
        compared = sizes[:, None] + np.diff(self.features.indptr) - shared.astype(np.float64)
        differences = compared - shared
        for ours, theirs in zip(scores.T, self.scores.T, strict=True):
            steps = np.abs(ours[:, None] - theirs) / (np.fmax.reduce(theirs) - np.fmin.reduce(theirs) or 1)
            compared += ~np.isnan(steps)
            differences += np.fmax(np.minimum(steps, 1), 0)
        measured = np.logical_or.outer(np.isfinite(scores).any(axis=1), np.isfinite(self.scores).any(axis=1))
        return np.divide(differences, compared, out=measured.astype(np.float64), where=compared > 0)
