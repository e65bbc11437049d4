"""Tables in and out."""

from typing import TYPE_CHECKING, Any, Unpack

from cbr.front.base import Front
from cbr.intake.terms import TABLES, ImportReport, Options, ReadingOptions, Sources, TableName
from cbr.question import BatchQuery
from memory import limits

if TYPE_CHECKING:
    import pandas as pd


class Transfer(Front):
    def import_parts(self, source: Sources, **options: Unpack[ReadingOptions]) -> ImportReport:
        """Add or update parts. Several sources are joined on the part id."""
        return self.import_table("parts", source, **options)

    def import_episodes(
        self, source: Sources, *, create_parts: bool = False, complete: bool = False, **options: Unpack[ReadingOptions]
    ) -> ImportReport:
        """Add or update episodes.

        `create_parts` adds the parts that are not on record. `complete` says that the log covers all production, and
        marks every part that is not a `design` as cast.
        """
        return self.import_table("episodes", source, create_parts=create_parts, complete=complete, **options)

    def import_prices(
        self, source: Sources, *, create_parts: bool = False, **options: Unpack[ReadingOptions]
    ) -> ImportReport:
        """Add or correct quotes. `create_parts` adds the parts that are not on record."""
        return self.import_table("prices", source, create_parts=create_parts, **options)

    def import_demand(
        self, source: Sources, *, blanks_are_zero: bool = False, **options: Unpack[ReadingOptions]
    ) -> ImportReport:
        """Add or correct demand, wide or long. A blank quantity is unknown, unless `blanks_are_zero`."""
        return self.import_table("demand", source, blanks_are_zero=blanks_are_zero, **options)

    def import_table(self, table: TableName, source: Sources, **options: Any) -> ImportReport:
        """Import a path, a DataFrame, bytes, a binary stream or an `Upload`, or a list of them, as one transaction.

        The options are the fields of `cbr.intake.terms.Options`. Bad cells raise `RefusedImportError`, unless
        `skip_bad_rows`; a `dry_run` changes nothing, and reports them instead.
        """
        from cbr.intake.importing import import_table

        return import_table(self._store, table, source, Options(**options))

    def read_queries(self, source: Sources, **options: Unpack[ReadingOptions]) -> list[BatchQuery]:
        """A table of designs as questions, each with a `label`, `features` and `measures`.

        It is read as a parts table is, but needs no ids. A row that has an id and nothing else asks about that stored
        part, and has a `part` too.
        """
        from cbr.intake.importing import known_columns
        from cbr.intake.queries import read_queries

        return read_queries(source, Options(**options), known_columns(self._store, "parts"))

    def export(self, table: TableName) -> "pd.DataFrame":
        """All parts, episodes, prices or demand, as a table that imports back unchanged."""
        from cbr.intake.exports import export_table

        limits.check_choice("table", table, TABLES)
        with self._store.reading() as db:
            return export_table(db, table)
