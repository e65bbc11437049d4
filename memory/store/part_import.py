"""Merging a batch of parts into those that are stored."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from memory import limits
from memory.errors import LimitError
from memory.progress import stage
from memory.records import PartBatch, Tally
from memory.store import packing
from memory.store.changes import note_change
from memory.store.database import Connection
from memory.store.fields import Facts, as_json, features_field, fields_of
from memory.store.merge import Merge
from memory.store.parts import CHUNK
from memory.store.revisions import find_revision, mark_latest, new_revision, read_revisions
from memory.store.tables import DESIGNS, DesignRow
from memory.store.versions import add_rows, deleted_rows, put_rows
from memory.vocabulary import measure_name


class _Given(NamedTuple):
    """One row of a batch. `features` has an entry for each source: packed, or None to keep what is stored."""

    part: str
    revision: str | None
    name: str | None
    status: str | None
    features: tuple[bytes | None, ...]
    measures: bytes
    attributes: dict[str, str] | None


def import_parts(db: Connection, batch: PartBatch, merge: Merge | None = None) -> Tally:
    """What the batch does not mention is kept. Without a `merge`, all that it says is taken."""
    rows = _given_rows(db, batch)
    state = _PartImport(merge or Merge(db, overwrite=True), batch)
    with stage("Storing parts", len(batch.parts)) as advance:
        while chunk := list(islice(rows, CHUNK)):
            state.store(chunk)
            advance(len(chunk))
    mark_latest(db, state.revised)
    note_change(db, "parts", state.touched)
    names = packing.read_measure_names(db).items()
    packing.release_measures(db, [number for number, name in names if f"measures.{name}" in state.merge.dropped])
    return state.tally


class _PartImport:
    def __init__(self, merge: Merge, batch: PartBatch) -> None:
        self.db, self.merge, self.fields = merge.db, merge, fields_of(merge.db, DESIGNS)
        self.sources = [features_field(measure_name(source)) for source in batch.features]
        self.tally = Tally()
        self.touched: list[str] = []
        self.revised: set[str] = set()
        self._last_stored = self.db.execute("SELECT max(id) FROM designs").fetchone()[0] or 0
        self._deleted: dict[str, list[DesignRow]] = {}
        for row in sorted(deleted_rows(self.db, DESIGNS, "delete part"), key=lambda row: (row.latest, row.id)):
            self._deleted.setdefault(row.part, []).append(row)

    def store(self, chunk: list[_Given]) -> None:
        stored = read_revisions(self.db, (given.part for given in chunk)) if self._last_stored else {}
        added, changed = [], []
        for given in chunk:
            # Rows of one file do not inherit from each other, so that their order changes nothing.
            revisions = [row for row in stored.get(given.part, ()) if (row.id or 0) <= self._last_stored]
            if old := find_revision(revisions, given.revision) if revisions else None:
                row = self._merged(old, given)
                self.tally.count(changed=row[:-2] != old[:-2])
                if row == old:
                    continue
                changed.append(row)
            elif given.part in self._deleted and self._stays_deleted(given):
                self.tally.unchanged += 1
                if not revisions:
                    self.merge.deleted_parts.add(given.part)
                continue
            else:
                added.append(row := self._replaced(new_revision(given.part, given.revision, revisions), given))
                self.tally.added += 1
                if given.revision is not None:
                    self.revised.add(given.part)
            if len(row.features) > limits.FEATURES_PER_PART * packing.FEATURE.itemsize:
                raise LimitError.at(f"part {given.part!r}", f"has over {limits.FEATURES_PER_PART:,} features")
            self.touched.append(given.part)
        add_rows(self.db, DESIGNS, added)
        put_rows(self.db, DESIGNS, changed)

    def _merged(self, old: DesignRow, given: _Given) -> DesignRow:
        if old.overrides is None and not self.merge.dropped:
            row = self._replaced(old, given)
            if row == old or self.merge.is_own(old):
                return row
        return self.merge.row(self.fields, old, self._facts(given))

    def _stays_deleted(self, given: _Given) -> bool:
        deleted = find_revision(self._deleted[given.part][:: 1 if given.revision is None else -1], given.revision)
        return deleted is not None and self.merge.stays_deleted(self.fields, deleted, self._facts(given))

    def _facts(self, given: _Given) -> Facts:
        alone = self._replaced(DesignRow(None, given.part, "", True), given)
        emptied = (source for source, cell in zip(self.sources, given.features, strict=True) if cell == b"")
        return dict.fromkeys([*self.merge.dropped - {"price"}, *emptied]) | self.fields.of(alone)

    def _replaced(self, old: DesignRow, given: _Given) -> DesignRow:
        """`old` with all that is given. It works on packed values, since most rows are new or unchanged."""
        features, measures, attributes = b"".join(filter(None, given.features)), given.measures, old.attributes
        if old.features and old.features != features:
            cells = zip(self.sources, given.features, strict=True)
            sets = {source: packing.unpack_features(cell) for source, cell in cells if cell is not None}
            features = self.fields.changed(old, sets).features
            if set(packing.unpack_features(features)) == set(packing.unpack_features(old.features)):
                features = old.features
        if old.measures and old.measures != measures:
            measures = packing.pack_measures(packing.unpack_measures(old.measures) | packing.unpack_measures(measures))
        if given.attributes:
            attributes = as_json(json.loads(attributes or "{}") | given.attributes)
        name, status = given.name or old.name, given.status or old.status
        return DesignRow(*old[:4], name, status, features, measures, attributes, None, old.change)


def _given_rows(db: Connection, batch: PartBatch) -> Iterator[_Given]:
    given = {measure_name(name): values for name, values in batch.measures.items() if not np.isnan(values).all()}
    ids = packing.measure_ids(db, given)
    measures = {ids[name]: values for name, values in given.items()}
    features = [_packed_cells(db, measure_name(source), cells) for source, cells in batch.features.items()]
    attributes = (
        {name: value for name, value in zip(batch.attributes, values, strict=True) if value}
        for values in zip(*batch.attributes.values(), strict=True)
    )
    return map(
        _Given,
        batch.parts,
        *(repeat(None) if column is None else column for column in (batch.revisions, batch.names, batch.statuses)),
        zip(*features, strict=True) if features else repeat(()),
        packing.pack_measure_columns(measures, len(batch.parts)),
        attributes if batch.attributes else repeat(None),
    )


def _packed_cells(db: Connection, source: str, cells: Sequence[str | None]) -> Iterator[bytes | None]:
    ids = packing.FeatureIds(db, source)
    packed: dict[str | None, bytes | None] = {None: None}
    for cell in cells:
        if cell is not None and cell not in packed:
            packed[cell] = ids.pack(cell)
        yield packed[cell]
