"""The vote of the most similar cast parts. It needs no fitting, so it knows of every record at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.episodes.history import CastingHistory

N_VOTERS = 30  # the most similar cast parts that vote
VOTES = ("nearest parts", "similar parts", "base rate")


def base_rates(history: CastingHistory) -> NDArray[np.float64]:
    """Each defect's share of the cast parts, kept a little off 0 and 1, which no count can prove."""

    def rates() -> NDArray[np.float64]:
        recorded, count = history.defect_counts > 0, len(history)
        usual = (history.defect_counts.sum() + 1) / (recorded.sum() * count + 2)
        return recorded * (history.defect_counts + usual) / (count + 1)

    return history.memo("base rates", rates)


def votes(history: CastingHistory, cases: Sequence[int], similarities: Sequence[float]) -> NDArray[np.float64]:
    """Shape (VOTES, defects). The fewer and less similar the voters are, the nearer each stays to the base rate."""
    base = base_rates(history)
    shares = np.array([base, base, base])
    if cases:
        had, near = history.case_defects.take(np.array(cases)), np.array(similarities)
        owners = had.owners()
        for place, (weights, pseudo_count) in enumerate([(near[0] * (near / near[0]) ** 10, 0.3), (near * near, 1.0)]):
            shares[place] = (np.bincount(had.items, weights[owners], len(base)) + pseudo_count * base) / (
                weights.sum() + pseudo_count
            )
    return shares
