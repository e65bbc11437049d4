"""Tables in and out."""

from typing import TYPE_CHECKING

from cbr.front.base import Front
from memory.records import Tally
from memory.store import episodes, parts, prices

if TYPE_CHECKING:
    from cbr.intake.clean import Source


class Transfer(Front):
    def import_parts(self, source: "Source") -> Tally:
        from cbr.intake.clean import read_parts

        batch, quotes = read_parts(source)
        with self._store.writing(create=True) as db:
            tally = parts.import_parts(db, batch)
            prices.import_prices(db, quotes)
            return tally

    def import_episodes(self, source: "Source", *, complete: bool = False) -> Tally:
        from cbr.intake.clean import read_episodes

        rows = read_episodes(source)
        with self._store.writing(create=True) as db:
            if complete:
                parts.mark_cast(db)
            return episodes.import_episodes(db, rows)

    def import_prices(self, source: "Source") -> Tally:
        from cbr.intake.clean import read_prices

        rows = read_prices(source)
        with self._store.writing() as db:
            return prices.import_prices(db, rows)

    def import_demand(self, source: "Source") -> Tally:
        from memory.store.demand import import_demand

        from cbr.intake.clean import read_demand

        batch = read_demand(source)
        with self._store.writing(create=True) as db:
            return import_demand(db, batch)
