"""Records that look wrong."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cbr.base import Operations
from cbr.scope import rows_in_scope
from memory.derived.cache import Derived, Source
from memory.records import check_features
from memory.store.designs import read_designs

if TYPE_CHECKING:
    import pandas as pd


def _list_records(source: Source) -> "pd.DataFrame":
    from cbr.record_checks.listing import record_table

    return record_table(read_designs(source.db))


RECORD_LIST = Derived("record anomalies", ("parts",), _list_records)


class RecordCheckOperations(Operations):
    def record_anomalies(self, features: Sequence[str] | None = None, *, recent_demand: bool = False) -> "pd.DataFrame":
        """Every measured part, most suspect first. A flagged one has the field at fault and a reason.

        `features` and `recent_demand` limit the list.
        """
        scope = check_features(features)
        return rows_in_scope(self._cache, self._cache.get(RECORD_LIST).drop(columns="family"), scope, recent_demand)
