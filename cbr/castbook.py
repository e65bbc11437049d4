"""The one class that users meet."""

from typing import Self

from cbr.front.anomalies import Anomalies
from cbr.front.attachments import Attachments
from cbr.front.cad import Cad
from cbr.front.demand import Demand
from cbr.front.families import Families
from cbr.front.records import Records
from cbr.front.retrieval import Retrieval
from cbr.front.sample import Sample
from cbr.front.transfer import Transfer
from cbr.front.troubleshooting import Troubleshooting
from cbr.front.upkeep import Upkeep
from cbr.front.words import Words


class Castbook(
    Records, Words, Sample, Transfer, Attachments, Retrieval, Troubleshooting, Families, Anomalies, Demand, Cad, Upkeep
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
