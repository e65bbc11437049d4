"""A part without demand of its own borrows from the most similar parts that have some."""

from collections.abc import Iterator, Set

from cbr.demand.answers import Lender
from memory.catalogue import Catalogue
from memory.designs import is_commercial
from memory.progress import stage
from memory.search.similarity import Query
from memory.segment import Segment

LENDERS = 5
MOST_BORROWERS = 20_000
"""Where more parts lack demand, it covers only a corner of the catalogue; they are then forecast when named."""
_SHARPNESS = 4
"""A lender's share grows with this power of its similarity."""


class Lending:
    """Searches one state of the catalogue among the parts with `history`."""

    def __init__(self, catalogue: Catalogue, history: Set[str]) -> None:
        self._catalogue, self._history = catalogue, history
        base = catalogue.snapshot.segment
        self._among = base.index.mask([design for design, part in enumerate(base.parts) if part in history])

    def lenders(self, part: str) -> list[Lender]:
        """Most similar first; none if no part with history is a precedent for this one."""
        catalogue = self._catalogue
        segment = catalogue.recent if part in catalogue.changed else catalogue.snapshot.segment
        if not segment or (design := segment.find(part)) is None:
            return []
        query = _query(segment, design)
        if not query.features and not query.measures:
            return []
        hits = catalogue.search(query, LENDERS + len(catalogue.recent or ()), self._among)
        named = ((found.parts[row], similarity) for similarity, found, row in hits if similarity >= query.precedent)
        nearest = [(name, similarity) for name, similarity in named if name in self._history][:LENDERS]
        total = sum(similarity**_SHARPNESS for _, similarity in nearest)
        return [Lender(name, similarity, similarity**_SHARPNESS / total) for name, similarity in nearest]

    def for_all(self) -> tuple[dict[str, list[Lender]], int]:
        """The lenders of every part that needs and has some, and the number of parts that go without."""
        lacking, found = list(self._lacking()), {}
        if self._history and len(lacking) <= MOST_BORROWERS:
            with stage("Finding similar parts for those without demand", len(lacking)) as advance:
                for part in lacking:
                    if lenders := self.lenders(part):
                        found[part] = lenders
                    advance(1)
        return found, len(lacking) - len(found)

    def _lacking(self) -> Iterator[str]:
        base, *recent = self._catalogue.segments
        yield from (part for part in base.parts if part not in self._history and part not in self._catalogue.changed)
        yield from (part for segment in recent for part in segment.parts if part not in self._history)


def _query(segment: Segment, design: int) -> Query:
    values = zip(segment.index.scales, segment.index.arrays.values[:, design].tolist(), strict=True)
    measures = {name: value for name, value in values if value == value and not is_commercial(name)}
    return Query(sorted(segment.keys(design)), measures)
