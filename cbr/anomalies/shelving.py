"""Where each analysis is kept, on which records it depends, and how far the price model may lag them."""

from typing import NamedTuple

from memory.store.changes import changes_since
from memory.store.database import Connection
from memory.store.designs import count_parts

TOLERANCE = 0.01
_MOST_LAG = 200
_LAG_SHARE = 0.01


class Place(NamedTuple):
    name: str
    topics: tuple[str, ...]

    def under(self, options: bool) -> "Place":
        """An answer with options of its own never pushes the default one off the shelf."""
        return self._replace(name=f"{self.name}, with options") if options else self


RECORDS = Place("record anomalies", ("parts",))
MODEL = Place("price model", ("parts", "prices"))
PRICES = Place("price anomalies", ("parts", "prices", "demand"))
DUPLICATES = Place("duplicates", ("parts", "prices", "demand"))
DEMAND = Place("yearly demand", ("demand",))


def bearable_lag(db: Connection, version: int) -> set[str] | None:
    """The parts changed since a price model of `version`, or None if they are so many that it must be fitted again."""
    if (changes := changes_since(db, version, *MODEL.topics)) is None:
        return None
    changed = set(changes)
    return changed if not changed or len(changed) <= min(_MOST_LAG, _LAG_SHARE * count_parts(db)) else None
