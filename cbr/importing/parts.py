"""A parts table as a batch, with one row for each part and revision."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.importing.features import read_features
from cbr.importing.measures import read_measures
from cbr.importing.prices import quotes, read_price, refuse_invalid_prices
from cbr.importing.reading import Reading
from cbr.importing.rows import Fields, ImportPlan, Rows, add_field, changed, group_rows, own_fields
from cbr.importing.table import BLANKS, Places, Texts, given
from cbr.importing.words import STATUSES
from memory.records import FIRST_REVISION, PartBatch, Tally, revision_order
from memory.store.merge import Merge
from memory.store.part_import import import_parts
from memory.store.prices import delete_plain_prices, import_prices
from memory.vocabulary import fold


def read_parts(reading: Reading) -> Fields:
    reading.require("part")
    fields = own_fields(reading, lambda use: reading.ids(use, required=True), "part")
    fields |= own_fields(reading, reading.ids, "revision") | own_fields(reading, reading.texts, "name")
    fields |= own_fields(reading, lambda use: reading.choices(use, STATUSES), "status")
    for use in reading.all("attribute"):
        use.stored_as = use.name if use.literal else use.key
        add_field(reading, fields, "attribute", use, reading.texts(use, BLANKS))
    return fields | read_features(reading) | read_measures(reading) | read_price(reading)


def plan_parts(readings: Sequence[Reading]) -> ImportPlan:
    rows = Rows(readings, read_parts)
    refuse_invalid_prices(rows)
    revisions = _revisions(rows)
    groups, count = _groups(rows, revisions)
    if count < len(rows):
        repeats = rows.good[np.bincount(groups)[groups[rows.good]] > 1]
        agreed = [("measure", name) for name in rows.named("measure")] + [("status", ""), ("price", "")]
        for role, name in agreed:
            rows.refuse_conflicts(repeats, groups[repeats], role, name, "part")
    good = rows.good
    merge = _PartJoin(good, pd.factorize(groups[good])[0] if count < len(rows) else np.arange(len(good)))
    batch = PartBatch(
        merge.first(rows["part"]),
        merge.first(revisions),
        merge.all(rows["name"], "; "),
        merge.first(rows["status"]),
        {source: merge.all(cells, ";") for source, cells in rows.named("features").items()},
        {name: merge.first(values) for name, values in rows.named("measure").items() if not np.isnan(values).all()},
        {name: merge.all(cells, "; ") for name, cells in rows.named("attribute").items()},
    )
    priced = _latest(good[~np.isnan(rows["price"][good])], rows["part"], revisions, distinct=count == len(rows))

    def store(rules: Merge) -> tuple[Tally, Tally | None]:
        tally = import_parts(rules.db, batch, rules)
        if "price" in rules.dropped:
            delete_plain_prices(rules.db, batch.parts)
        prices = (quote for quote in quotes(rows, priced) if quote.part not in rules.deleted_parts)
        return tally, import_prices(rules, prices) if len(priced) else None

    return ImportPlan(store)


def _groups(rows: Rows, revisions: Texts) -> tuple[Places, int]:
    ids = rows.readings[0].one("part")
    if len(rows.readings) == 1 and ids and len(ids.column.distinct[1]) == len(rows):
        return np.arange(len(rows)), len(rows)
    return group_rows(rows["part"], changed(revisions, fold))


def _revisions(rows: Rows) -> Texts:
    """A blank revision is the latest, but beside a named one of its part it can only be the unnamed first.

    A file without revisions that is joined to one with them means the latest that the other names.
    """
    revisions, named = rows["revision"], given(rows["revision"])
    if named.any() and not named.all():
        revisions = revisions.copy()
        by_age = sorted(
            zip(rows["part"][named], revisions[named], strict=True), key=lambda pair: revision_order(pair[1])
        )
        latest, has_column = dict(by_age), rows.has_column("revision")
        for row in np.flatnonzero(~named).tolist():
            if revision := latest.get(rows["part"][row]):
                revisions[row] = FIRST_REVISION if has_column[row] else revision
    return revisions


def _latest(priced: Places, parts: Texts, revisions: Texts, *, distinct: bool) -> Places:
    """One row for each part: a price belongs to the part, so that of its latest revision counts."""
    if distinct and not given(revisions).any():
        return priced
    ages = changed(revisions[priced], revision_order)
    by_age = sorted(range(len(priced)), key=lambda place: ages[place] or ())
    return np.array(list({parts[row]: row for row in priced[by_age].tolist()}.values()), np.int64)


class _PartJoin:
    """Makes one row of those that repeat a part. `groups` numbers them from 0, in order of appearance."""

    def __init__(self, rows: Places, groups: Places) -> None:
        self._rows, self._groups, self._count = rows, groups, groups.max(initial=-1) + 1

    def first(self, values: NDArray) -> Any:
        if self._count == len(values):
            return values
        values = values[self._rows]
        merged, filled = np.full(self._count, np.nan if values.dtype.kind == "f" else None), given(values)
        merged[self._groups[filled][::-1]] = values[filled][::-1]
        return merged

    def all(self, values: Texts, separator: str) -> Any:
        merged = self.first(values)
        if self._count < len(self._rows):
            values = values[self._rows]
            further = given(values) & (values != merged[self._groups])
            texts: dict[int, list[str]] = {}
            for group, text in zip(self._groups[further].tolist(), values[further], strict=True):
                texts.setdefault(group, [merged[group]]).append(text)
            for group, each in texts.items():
                merged[group] = separator.join(filter(None, dict.fromkeys(each)))
        return merged
