"""The history of the records."""

from itertools import groupby
from typing import TYPE_CHECKING

from cbr.base import Operations
from cbr.history.results import ChangeDetail, ChangeList, ErasedHistory, RecordHistory
from memory import limits
from memory.errors import ConflictError, InputError
from memory.progress import stage
from memory.records import check_date
from memory.store import history
from memory.store.differences import field_changes, preview
from memory.store.history import Change
from memory.store.undo import undo_change

if TYPE_CHECKING:
    import pandas as pd

_NEWEST = 2**62


class HistoryOperations(Operations):
    def history(self, *, offset: int = 0, limit: int = 100) -> ChangeList:
        """The changes, newest first: who wrote, when, and from where."""
        offset, limit = limits.check_page(offset, limit)
        with self._store.reading() as db:
            total, page = history.page_of_changes(db, offset, limit)
        return ChangeList(total, offset, tuple(page))

    def change(self, change: int, *, limit: int = 100) -> ChangeDetail:
        """One change, with the old and new values of the first `limit` records of each table."""
        change, limit = limits.check_whole("change", change, 0), limits.check_page(0, limit)[1]
        with self._store.reading() as db:
            found = history.read_change(db, change)
            return ChangeDetail(found, tuple(preview(db, change, found.rows, limit, limit)))

    def changes(
        self, since: int | None = None, *, until: int | None = None, part: str | None = None, episode: str | None = None
    ) -> "pd.DataFrame":
        """A row for each field that was written after change `since`, up to change `until`, with its old and new value.

        `part` or `episode` limits it to one record. A nightly sync passes the `newest` of its last answer as `since`.
        """
        from cbr.history.table import CHANGE_TABLE

        span = (
            limits.check_whole("since", since or 0, 0),
            limits.check_whole("until", _NEWEST if until is None else until, 0, _NEWEST),
        )
        with self._store.reading() as db:
            if since is not None and since < (erased := history.erased_changes(db)):
                raise ConflictError(f"the changes up to {erased} have been erased; export the tables instead")
        return self._cache.table(CHANGE_TABLE, span=span, **_record(part, episode))

    def record_history(self, *, part: str | None = None, episode: str | None = None, limit: int = 20) -> RecordHistory:
        """The latest changes to an episode, or to a part with its episodes, prices, demand and attachments."""
        record, limit = _record(part, episode), limits.check_page(0, limit)[1]
        if not any(record.values()):
            raise InputError("give a `part` or an `episode`")
        with self._store.reading() as db:
            found = [
                (number, tuple(own)) for number, own in groupby(field_changes(db, None, **record), lambda f: f.change)
            ]
            latest = [ChangeDetail(history.read_change(db, number), fields) for number, fields in found[::-1][:limit]]
        return RecordHistory(len(found), tuple(latest))

    def undo(self, change: int) -> Change:
        """Give back what one change wrote or deleted. The answer is a new change, which can be undone in turn.

        Where later changes touched the same fields, it refuses and lists them.
        """
        change = limits.check_whole("change", change, 0)
        with stage("Undoing"), history.changing(self._store, "undo", source=f"change {change}") as db:
            undo_change(db, history.read_change(db, change))
            number = db.change or 0
        with self._store.reading() as db:
            return history.read_change(db, number)

    def erase_history(self, before: str) -> ErasedHistory:
        """Erase the changes made before a date, with all the values that they replaced or deleted. This is final."""
        if not (day := check_date(before)):
            raise InputError.at("before", "must be a date, written as YYYY-MM-DD")
        with history.changing(self._store, "erase history") as db:
            erased = history.erase_before(db, day)
        with stage("Rewriting the file"):
            self._cache.clear(keep=())  # an index or a model may still hold a deleted name
            self._store.compact()
        return ErasedHistory(day, erased)


def _record(part: str | None, episode: str | None) -> dict[str, str | None]:
    named = {"part": part, "episode": episode}
    return {kind: None if name is None else limits.check_name(kind, name) for kind, name in named.items()}
