"""The cures that a prediction offers: ranked as a postmortem ranks them, for every defect at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cbr.postmortem.counts import count_all_cures
from cbr.postmortem.neighbours import nearest_episodes_of_all
from cbr.postmortem.ranking import CITED, CureRanking, cite
from cbr.postmortem.results import Cure
from memory.episodes.history import CastingHistory
from memory.episodes.log import FAILED, WORKED
from memory.index.similarity import Query

_OFFERED = 3


def advised_cures(history: CastingHistory, query: Query, defects: Sequence[int]) -> dict[int, tuple[Cure, ...]]:
    """The best cures of these defects, without any that mostly failed, in the shop or on the most similar parts."""
    shop = history.memo("shop cures", lambda: _ShopCures(history))
    if not len(shop.defects):
        return {}
    near = nearest_episodes_of_all(history, query, shop.defects)
    ranking = CureRanking(shop.counts, near)
    entries = np.flatnonzero(shop.fit & (ranking.net_failures == 0))
    entries = entries[np.lexsort((-ranking.scores[entries], shop.defects[entries]))]
    owners = shop.defects[entries]
    first = np.arange(len(entries)) - owners.searchsorted(owners) < _OFFERED
    cures: dict[int, tuple[Cure, ...]] = dict.fromkeys(defects, ())
    for defect, entry in zip(owners[first].tolist(), entries[first].tolist(), strict=True):
        if defect in cures:
            cures[defect] += (shop.cure(entry),)
    return cures


class _ShopCures:
    """Counts of every defect's cures, with each entry's defect, and whether its record is `fit` to offer."""

    def __init__(self, history: CastingHistory) -> None:
        self.counts = count_all_cures(history)
        self.defects: NDArray[np.int64] = self.counts.keys >> 32
        worked, failed = self.counts.by_outcome[[WORKED, FAILED]]
        proven = (worked > 0) & (worked >= failed)
        # Unverified cures are offered until the defect has a proven one.
        self.fit = proven | ((failed == 0) & ~np.isin(self.defects, self.defects[proven]))
        self._cures: dict[int, Cure] = {}

    def cure(self, entry: int) -> Cure:
        """It cites its newest episodes, those in which it worked first."""
        if (cure := self._cures.get(entry)) is None:
            history, rows = self.counts.history, self.counts.episodes.row(entry)
            cited = rows[np.argsort(history.log.outcome[rows] != WORKED, kind="stable")][:CITED]
            cure = self._cures[entry] = self.counts.cure(entry, [cite(history, row) for row in cited.tolist()])
        return cure
