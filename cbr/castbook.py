"""The one class that users meet."""

from typing import Self

from cbr.cad.operations import CadOperations
from cbr.demand.operations import DemandOperations
from cbr.exporting.operations import ExportOperations
from cbr.families.operations import FamilyOperations
from cbr.history.operations import HistoryOperations
from cbr.importing.operations import ImportOperations
from cbr.postmortem.operations import PostmortemOperations
from cbr.predict.operations import PredictOperations
from cbr.prices.operations import PriceOperations
from cbr.record_checks.operations import RecordCheckOperations
from cbr.records.operations import RecordOperations
from cbr.sample.operations import SampleOperations
from cbr.similar.operations import SimilarOperations
from cbr.upkeep.operations import UpkeepOperations
from cbr.users.operations import UserOperations


class Castbook(
    RecordOperations,
    HistoryOperations,
    UserOperations,
    ImportOperations,
    ExportOperations,
    CadOperations,
    SimilarOperations,
    PredictOperations,
    PostmortemOperations,
    FamilyOperations,
    PriceOperations,
    RecordCheckOperations,
    DemandOperations,
    SampleOperations,
    UpkeepOperations,
):
    """A castbook file, with a method for each operation. The first write creates the file; a question never does.

    Threads may share one `Castbook`, and processes one file. Every answer reflects every committed write.
    """

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Castbook({str(self.path)!r})"
