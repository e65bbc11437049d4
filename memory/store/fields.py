"""A stored row as named fields, the unit in which records are merged, undone and shown."""

import json
import math
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from memory.periods import period_names
from memory.records import EPISODE_FACTS, FIRST_REVISION, LISTED
from memory.store import packing, tables
from memory.store.database import Connection
from memory.store.revisions import read_revisions, require_revision
from memory.store.tables import RecordTable

Facts = dict[str, Any]
"""A field that is left out has no value. Among changes, None clears a field."""
PERIOD, QUANTITY = np.dtype("<i4"), np.dtype("<f8")
NO_QUANTITY = -1.0
UNKNOWN = "unknown"


class RecordFields:
    """For one transaction. The fields of a plain table are its columns."""

    def __init__(self, db: Connection, table: RecordTable) -> None:
        self.db, self.table = db, table

    def of(self, row: Any) -> Facts:
        return _given(row, [name for name in row._fields[:-1] if name not in self.table.key])

    def changed(self, row: Any, changes: Facts) -> Any:
        return row._replace(**changes)

    def part(self, row: Any) -> str | None:
        return getattr(row, "part", None)

    def record(self, row: Any) -> str:
        """What tells it from the part's other records in this table."""
        return ", ".join(as_text(getattr(row, name)) or "" for name in self.table.key)

    def name(self, row: Any) -> str:
        """For messages."""
        part, record = self.part(row), self.record(row)
        return self.table.noun + f" {record}" * bool(record) + f" of part {part}" * bool(part)

    def label(self, row: Any, field: str) -> str:
        return field

    def text(self, value: Any) -> str | None:
        return None if isinstance(value, bytes) else as_text(value)


class DesignFields(RecordFields):
    """Each measure and attribute is a field, and so are the features of each source, as a set of their ids."""

    def __init__(self, db: Connection, table: RecordTable) -> None:
        super().__init__(db, table)
        self._feature = cache(lambda feature: packing.read_features(db, [feature])[feature])

    @cached_property
    def _measures(self) -> dict[int, str]:
        return {number: f"measures.{name}" for number, name in packing.read_measure_names(self.db).items()}

    @cached_property
    def _measure_ids(self) -> dict[str, int]:
        return {field: number for number, field in self._measures.items()}

    def of(self, row: Any) -> Facts:
        facts = _given(row, ("name", "status")) | _spread("attributes", row.attributes)
        for number, value in packing.unpack_measures(row.measures).items():
            facts[self._measures[number]] = value
        sets: dict[str, dict[int, None]] = {}
        for feature in packing.unpack_features(row.features):
            sets.setdefault(self._feature(feature)[0], {})[feature] = None
        return facts | {features_field(source): ids.keys() for source, ids in sets.items()}  # sets that keep order

    def changed(self, row: Any, changes: Facts) -> Any:
        values: Facts = {name: changes[name] for name in ("name", "status") if name in changes}
        if measures := {self._measure_ids[f]: value for f, value in changes.items() if f.startswith("measures.")}:
            merged = packing.unpack_measures(row.measures) | measures
            values["measures"] = packing.pack_measures({n: value for n, value in merged.items() if value is not None})
        if sets := [ids or () for field, ids in changes.items() if field.startswith("features")]:
            old = packing.unpack_features(row.features)
            kept = [each for each in old if features_field(self._feature(each)[0]) not in changes]
            values["features"] = packing.pack_features([*kept, *(each for ids in sets for each in ids)])
        return row._replace(**values, attributes=_gathered("attributes", row.attributes, changes))

    def record(self, row: Any) -> str:
        return "" if row.revision == FIRST_REVISION else f"revision {row.revision}"

    def name(self, row: Any) -> str:
        return f"part {row.part} {self.record(row)}".rstrip()

    def text(self, value: Any) -> str | None:
        if value is None or isinstance(value, str | float):
            return as_text(value)
        return "; ".join(self._feature(feature)[1] for feature in value)


class EpisodeFields(RecordFields):
    """Its design stands as a part and a revision. Each condition is a field."""

    def __init__(self, db: Connection, table: RecordTable) -> None:
        super().__init__(db, table)
        self._design = cache(self._find_design)

    def _find_design(self, design: int | None) -> Facts:
        for table in ("designs", "past_designs") if design else ():
            if found := self.db.execute(f"SELECT part, revision FROM {table} WHERE id = ?", (design,)).fetchone():
                return {"part": found[0], "revision": found[1]}
        return {}

    def of(self, row: Any) -> Facts:
        return self._design(row.design) | _given(row, EPISODE_FACTS) | _spread("conditions", row.conditions)

    def changed(self, row: Any, changes: Facts) -> Any:
        values = {name: changes[name] for name in EPISODE_FACTS if name in changes}
        if "part" in changes or "revision" in changes:
            named = self._design(row.design) | changes
            revisions = read_revisions(self.db, [part]).get(part, []) if (part := named.get("part")) else []
            values["design"] = require_revision(revisions, part, named.get("revision")).id if part else None
        return row._replace(**values, conditions=_gathered("conditions", row.conditions, changes))

    def part(self, row: Any) -> str | None:
        return self._design(row.design).get("part")


class PriceFields(RecordFields):
    """A price and the pieces that it buys are one field, since neither is right without the other."""

    def of(self, row: Any) -> Facts:
        return {} if row.price is None else {"price": (row.price, row.per)}

    def changed(self, row: Any, changes: Facts) -> Any:
        price, per = changes.get("price") or (row.price, row.per)
        return row._replace(price=price, per=per)

    def record(self, row: Any) -> str:
        quantity = None if row.quantity == NO_QUANTITY else f"for {as_text(row.quantity)}"
        return ", ".join(filter(None, [row.supplier, row.date, quantity, row.currency]))

    def text(self, value: Any) -> str | None:
        return value and f"{as_text(value[0])} per {as_text(value[1])}".removesuffix(" per 1")


class DemandFields(RecordFields):
    """Each period is a field, named by its number."""

    def __init__(self, db: Connection, table: RecordTable) -> None:
        super().__init__(db, table)
        self._period = cache(lambda grain, field: period_names([int(field)], grain)[0])

    def of(self, row: Any) -> Facts:
        return {str(period): UNKNOWN if math.isnan(value) else value for period, value in entries_of(row).items()}

    def changed(self, row: Any, changes: Facts) -> Any:
        entries = entries_of(row) | {int(f): math.nan if value == UNKNOWN else value for f, value in changes.items()}
        return with_entries(row, {period: value for period, value in entries.items() if value is not None})

    def record(self, row: Any) -> str:
        return f"by {row.grain}"

    def label(self, row: Any, field: str) -> str:
        return self._period(row.grain, field)


_SPECIAL = {
    tables.DESIGNS: DesignFields,
    tables.EPISODES: EpisodeFields,
    tables.PRICES: PriceFields,
    tables.DEMAND: DemandFields,
}


def fields_of(db: Connection, table: RecordTable) -> RecordFields:
    return _SPECIAL.get(table, RecordFields)(db, table)


def differing(first: Facts, second: Facts) -> list[str]:
    return [field for field in first | second if first.get(field) != second.get(field)]


def features_field(source: str) -> str:
    return "features" if source == LISTED else f"features.{source}"


def entries_of(row: Any) -> dict[int, float]:
    periods, quantities = np.frombuffer(row.periods, PERIOD), np.frombuffer(row.quantities, QUANTITY)
    return dict(zip(periods.tolist(), quantities.tolist(), strict=True))


def with_entries(row: Any, entries: Mapping[int, float]) -> Any:
    periods = sorted(entries)
    quantities = np.array([entries[period] for period in periods], QUANTITY)
    return row._replace(periods=np.array(periods, PERIOD).tobytes(), quantities=quantities.tobytes())


def as_json(values: Mapping[str, Any]) -> str | None:
    return json.dumps(dict(values), sort_keys=True, ensure_ascii=False) if values else None


def as_text(value: Any) -> str | None:
    return None if value is None else repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _given(row: Any, names: Any) -> Facts:
    return {name: value for name in names if (value := getattr(row, name)) is not None}


def _spread(column: str, text: str | None) -> Facts:
    return {f"{column}.{name}": value for name, value in json.loads(text).items()} if text else {}


def _gathered(column: str, text: str | None, changes: Facts) -> str | None:
    own = {field[len(column) + 1 :]: value for field, value in changes.items() if field.startswith(f"{column}.")}
    if not own:
        return text
    return as_json({name: value for name, value in (json.loads(text or "{}") | own).items() if value is not None})
