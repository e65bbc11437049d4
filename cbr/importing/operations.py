"""Importing tables."""

from typing import Any, Unpack

from cbr.base import Operations
from cbr.importing.results import FileSources, ImportOptions, ImportReport, ReadingOptions, TableName
from cbr.question import BatchQuery


class ImportOperations(Operations):
    def import_parts(self, source: FileSources, **options: Unpack[ReadingOptions]) -> ImportReport:
        """Add or update parts. Several sources are joined on the part id."""
        return self.import_table("parts", source, **options)

    def import_episodes(
        self,
        source: FileSources,
        *,
        create_parts: bool = False,
        complete: bool = False,
        **options: Unpack[ReadingOptions],
    ) -> ImportReport:
        """Add or update episodes.

        `create_parts` adds the parts that are not on record. `complete` says that the log covers all production, and
        marks every part that is not a `design` as cast.
        """
        return self.import_table("episodes", source, create_parts=create_parts, complete=complete, **options)

    def import_prices(
        self, source: FileSources, *, create_parts: bool = False, **options: Unpack[ReadingOptions]
    ) -> ImportReport:
        """Add or correct quotes. `create_parts` adds the parts that are not on record."""
        return self.import_table("prices", source, create_parts=create_parts, **options)

    def import_demand(
        self, source: FileSources, *, blanks_are_zero: bool = False, **options: Unpack[ReadingOptions]
    ) -> ImportReport:
        """Add or correct demand, wide or long. A blank quantity is unknown, unless `blanks_are_zero`."""
        return self.import_table("demand", source, blanks_are_zero=blanks_are_zero, **options)

    def import_table(self, table: TableName, source: FileSources, **options: Any) -> ImportReport:
        """Import a path, a DataFrame, bytes, a binary stream or an `Upload`, or a list of them, as one transaction.

        The options are the fields of `ImportOptions`. Bad cells raise `RefusedImportError`, unless
        `skip_bad_rows`; a `dry_run` changes nothing, and reports them instead.
        """
        from cbr.importing.pipeline import import_table

        return import_table(self._store, table, source, ImportOptions(**options))

    def read_queries(self, source: FileSources, **options: Unpack[ReadingOptions]) -> list[BatchQuery]:
        """A table of designs as questions, each with a `label`, `features` and `measures`.

        It is read as a parts table is, but needs no ids. A row that has an id and nothing else asks about that stored
        part, and has a `part` too.
        """
        from cbr.importing.pipeline import known_columns
        from cbr.importing.queries import read_queries

        return read_queries(source, ImportOptions(**options), known_columns(self._store, "parts"))
