"""A part without demand of its own borrows from the most similar parts that have some."""

from collections.abc import Set

import numpy as np

from cbr.demand.results import Lender
from memory.index.incremental import DesignIndex
from memory.index.similarity import Query
from memory.progress import stage

LENDERS = 5  # similar parts whose forecasts are averaged
MAX_BORROWERS = 20_000
"""Where more parts lack demand, it covers only a corner of the catalogue; they are then forecast when named."""
_SIMILARITY_POWER = 4
"""A lender's share grows with this power of its similarity."""


class Lending:
    """Searches one state of the catalogue among the parts with `history`."""

    def __init__(self, index: DesignIndex, history: Set[str]) -> None:
        self._index, self._parts = index, [part for segment, _ in index.segments() for part in segment.parts]
        self._has_history = np.array([part in history for part in self._parts], bool)
        self._among = index.mask(np.flatnonzero(self._has_history))

    def lenders(self, part: str) -> list[Lender]:
        """Most similar first; none if no part with history is a precedent for this one."""
        query = next(map(self._index.query_of, self._index.designs_of(part)), Query())
        if not query.features and not query.measures:
            return []
        hits = zip(*self._index.search(query, LENDERS, self._among), strict=True)
        nearest = [(self._parts[design], similarity) for design, similarity in hits if similarity >= query.precedent]
        total = sum(similarity**_SIMILARITY_POWER for _, similarity in nearest)
        return [Lender(name, similarity, similarity**_SIMILARITY_POWER / total) for name, similarity in nearest]

    def for_all(self) -> tuple[dict[str, list[Lender]], int]:
        """The lenders of every part that needs and has some, and the number of parts that go without."""
        lacking, found = [self._parts[design] for design in np.flatnonzero(self._index.live & ~self._has_history)], {}
        if self._has_history.any() and len(lacking) <= MAX_BORROWERS:
            with stage("Finding similar parts for those without demand", len(lacking)) as advance:
                for part in lacking:
                    if lenders := self.lenders(part):
                        found[part] = lenders
                    advance(1)
        return found, len(lacking) - len(found)
