"""The synthetic foundry."""

from cbr.base import Operations
from cbr.importing.results import TABLES, ImportOptions
from cbr.sample.results import LoadedSample
from memory.errors import ConflictError
from memory.store.history import changing
from memory.store.integrity import holds_records
from memory.store.merge import Merge
from memory.store.saved import read_saved, write_saved


class SampleOperations(Operations):
    def load_sample(self) -> LoadedSample:
        """Fill an empty castbook with a synthetic foundry of about 3,000 castings. One that holds records refuses."""
        from cbr.importing.pipeline import prepare
        from cbr.sample import make_sample

        sample = make_sample()
        plans = [prepare(self._store, table, getattr(sample, table), ImportOptions())[1] for table in TABLES]
        with changing(self._store, "load sample", layout="sample", create=True) as db:
            if holds_records(db):
                raise ConflictError("this castbook holds records, and the synthetic sample is never mixed with them")
            for plan in plans:
                plan.check(db)
                plan.store(Merge(db))
            write_saved(db, "sample", True)
        return LoadedSample(sample.parts["part"].nunique(), *map(len, (sample.episodes, sample.prices, sample.demand)))

    def holds_sample(self) -> bool:
        """Whether this castbook began as the synthetic sample, and so is no place for real records."""
        with self._store.reading() as db:
            return read_saved(db, "sample", False) and holds_records(db)
