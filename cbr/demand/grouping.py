"""Groups of parts whose demand goes up and down with that of a basis part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.demand.directions import GROUPS, Directions, Rule, up_or_down
from cbr.demand.history import DemandHistory
from cbr.demand.matching import chance_of_matching, match, pick_bases

UNMATCHED = ("short", "flat", "sparse", "no match")
"""Why a part is in no group."""


class Grouping(NamedTuple):
    """Arrays by part, as in `Matches`, but `closest` is the row of a part. `bases` lists the rows of the bases."""

    rule: Rule
    directions: Directions
    yearly: NDArray[np.float64]
    classes: NDArray[np.int64]
    bases: NDArray[np.int64]
    closest: NDArray[np.int64]
    matches: NDArray[np.int64]
    chance: NDArray[np.float64]
    matched: NDArray[np.bool_]

    @property
    def basis(self) -> NDArray[np.int64]:
        """The row of each part's basis, or -1."""
        return np.where(self.matched, self.closest, -1)

    @property
    def short(self) -> NDArray[np.bool_]:
        return np.bitwise_count(self.directions.known) < self.rule.needed

    def reasons(self) -> NDArray[np.int64]:
        """Each part's place in `UNMATCHED`, or -1."""
        return np.select([self.matched, self.short, self.directions.flat, self.directions.sparse], range(-1, 3), 3)

    def chance_by_basis(self) -> NDArray[np.float64]:
        """The share of the parts of its class, those flat or short aside, that luck alone would match to each basis."""
        chances, comparable = np.zeros(len(self.bases)), ~self.short & ~self.directions.flat
        for volume_class in np.unique(self.classes[self.bases]):
            places = self.classes[self.bases] == volume_class
            parts = self.directions.take(np.flatnonzero(comparable & (self.classes == volume_class)))
            chances[places] = chance_of_matching(parts, self.directions.take(self.bases[places]), self.rule.needed)
        return chances


def group_parts(
    history: DemandHistory, rule: Rule, bases: Sequence[int] | None = None, classes: int = 1, most: int = GROUPS
) -> Grouping:
    """Match each part against the `bases` (rows) of its volume class, or against up to `most` picked in each class."""
    rule, count = rule.within(history.demand.shape[1]), len(history.parts)
    directions, yearly = up_or_down(history.demand, rule), history.yearly()
    empty = np.full(count, -1), np.zeros(count, np.int64), np.full(count, np.nan), np.zeros(count, bool)
    grouping = Grouping(rule, directions, yearly, volume_classes(yearly, classes), np.empty(0, np.int64), *empty)
    comparable, chosen = ~grouping.short & ~directions.flat, [grouping.bases]
    for volume_class in range(classes):
        rows = np.flatnonzero(grouping.classes == volume_class)
        if bases is None:
            # Large parts first: their directions owe least to noise, and a planner knows them.
            ranked = rows[comparable[rows]]
            ranked = ranked[np.argsort(-yearly[ranked], kind="stable")]
            own = ranked[pick_bases(directions.take(ranked), rule.needed, most)]
        else:
            own = np.array([row for row in bases if grouping.classes[row] == volume_class], np.int64)
        found = match(directions.take(rows), directions.take(own), rule.needed)
        grouping.closest[rows] = np.append(own, -1)[found.closest]
        grouping.matches[rows], grouping.chance[rows], grouping.matched[rows] = found[1:]
        chosen.append(own)
    grouping = grouping._replace(bases=np.concatenate(chosen))
    grouping.closest[grouping.bases], grouping.matched[grouping.bases] = grouping.bases, True
    grouping.matches[grouping.bases] = np.bitwise_count(directions.known[grouping.bases])
    grouping.chance[grouping.bases] = np.nan
    return grouping


def volume_classes(yearly: NDArray[np.float64], classes: int) -> NDArray[np.int64]:
    """0 for the smallest. The classes hold equally many of the parts that had demand, as far as ties allow."""
    if classes == 1 or not (yearly > 0).any():
        return np.zeros(len(yearly), np.int64)
    return np.searchsorted(np.quantile(yearly[yearly > 0], np.arange(1, classes) / classes), np.nan_to_num(yearly))
