"""The stored records as tables that import back unchanged.

A header states its role, as in `cad [features]`, wherever an import would otherwise take the column for something
else, or read its cells as anything but what they say.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr.demand.history import coarsest_grain, sum_up, whole_periods
from cbr.importing.dates import parse_date
from cbr.importing.demand import implied_grain
from cbr.importing.features import other_separator
from cbr.importing.guesses import slot_stem
from cbr.importing.headers import split_tag, sureness
from cbr.importing.layout import may_be_total
from cbr.importing.prices import standard_currency
from cbr.importing.reading import ROUNDED_ID
from cbr.importing.results import ImportOptions, TableName
from cbr.importing.roles import assign_roles
from cbr.importing.sources import table_of_frame
from cbr.importing.table import ERRORS, composed
from cbr.importing.words import NO_DEFECT
from cbr.units import split_units
from memory.periods import period_names
from memory.records import LISTED, Episode, Price
from memory.store import packing
from memory.store.columns import KnownColumns, read_known_columns
from memory.store.database import Connection
from memory.store.demand import read_demand_blocks
from memory.store.designs import each_design
from memory.store.episodes import read_episodes
from memory.store.fields import PERIOD
from memory.store.prices import read_prices
from memory.vocabulary import measure_name

_NEEDED = ("part", "defect", "price", "date", "quantity")
"""Roles that an import asks for, even if their columns are empty."""


class _Export(NamedTuple):
    name: str
    role: str
    cells: Any


def export_table(db: Connection, table: TableName) -> pd.DataFrame:
    columns = _COLUMNS[table](db)
    frame = pd.DataFrame({place: column.cells for place, column in enumerate(columns)})
    stated = [_reads_differently(column, frame[place], table) for place, column in enumerate(columns)]
    while True:
        names = [f"{c.name} [{c.role}]" if state else c.name for c, state in zip(columns, stated, strict=True)]
        frame = frame.set_axis(names, axis=1)
        wrong = _wrongly_guessed(frame, columns, table, read_known_columns(db, table))
        if not wrong:
            return frame
        stated = [state or place in wrong for place, state in enumerate(stated)]


def _wrongly_guessed(frame: pd.DataFrame, columns: list[_Export], table: TableName, known: KnownColumns) -> set[int]:
    """As a file or as a DataFrame, by this castbook or by a new one."""
    found, wrong = table_of_frame(frame), set()
    filled = frame.notna().any().tolist()
    for typed in (False, True):
        found.typed = typed
        for knowledge in (known, KnownColumns()):
            uses = assign_roles(found, table, ImportOptions(), knowledge)
            wrong |= {
                place
                for place, (use, column) in enumerate(zip(uses, columns, strict=True))
                if (use.role != column.role or use.key in knowledge.units)
                and not use.literal
                and (filled[place] or column.role in _NEEDED)
            }
    return wrong


def _reads_differently(column: _Export, cells: pd.Series, table: TableName) -> bool:
    """Whether an import would change the column's name or cells even if it guessed its role."""
    name, role = column.name, column.role
    if split_tag(name, table)[1] or (role in ("attribute", "feature") and name != name.lower()):
        return True
    if role == "measure":
        return table == "parts" and split_units([name, "l", "w", "h"])[name] != (name, None)  # these go by threes
    if cells.dtype.kind in "iuf":
        return False
    texts = cells.dropna().unique().tolist()
    if any(text != composed(text) for text in texts if not text.isascii()):
        return True
    if role == "currency" and any(text != standard_currency(text) for text in texts):
        return True
    if role in ("part", "episode", "run", "revision"):
        return any(
            may_be_total(text) or ROUNDED_ID.fullmatch(text) or text.casefold() in ERRORS
            for text in texts
            if len(text) < 40
        )
    if role == "date":
        days = {period.start for text in texts for period in parse_date(text).values() if period.grain == "day"}
        return table == "demand" and bool(days) and implied_grain(days, None) != "day"
    if role == "features":
        return name != LISTED or other_separator(texts) is not None
    if role == "feature" and (slot_stem(name) or sureness(name, "features") is not None):
        return True
    if role == "attribute" and name != measure_name(name):
        return True
    pieces = (piece for text in texts for piece in text.split(";")) if role == "feature" else texts
    return role not in ("name", "notes") and any(piece.casefold() in NO_DEFECT for piece in pieces)


def _parts(db: Connection) -> list[_Export]:
    rows = list(each_design(db))
    columns = [
        _Export(name, name, [getattr(row, name) for row in rows]) for name in ("part", "revision", "name", "status")
    ]
    columns += _feature_columns(db, [row.features for row in rows])
    stored = np.frombuffer(b"".join(row.measures for row in rows), packing.MEASURE)
    places = np.arange(len(rows)).repeat([len(row.measures) // packing.MEASURE.itemsize for row in rows])
    for measure, name in sorted(packing.read_measure_names(db).items(), key=lambda pair: pair[1]):
        if (own := stored["id"] == measure).any():
            values = np.full(len(rows), np.nan)
            values[places[own]] = stored["value"][own]
            columns.append(_Export(name, "measure", values))
    plain = {part: price for part, price, *identity, per in read_prices(db) if identity == [None] * 4 and per == 1}
    if plain:
        columns.append(
            _Export("price", "price", np.array([plain.get(r.part) if r.latest else None for r in rows], float))
        )
    attributes: list[dict] = [json.loads(row.attributes) if row.attributes else {} for row in rows]
    return columns + _spread(attributes, "attribute", str)


def _feature_columns(db: Connection, packed: Sequence[bytes]) -> list[_Export]:
    """A column for each source. Where all its features read `source: value`, it holds just the values."""
    codes, sets = pd.factorize(np.array(packed, object))
    used = np.unique(np.frombuffer(b"".join(sets), packing.FEATURE)).tolist()
    features = packing.read_features(db, used)
    labels: dict[str, set[str | None]] = defaultdict(set, {LISTED: {None}})
    for source, spelling in features.values():
        label, colon, value = spelling.partition(": ")
        labels[source].add(label if colon and measure_name(label) == source and value == value.strip() else None)
    label_of = {source: found.pop() if len(found) == 1 else None for source, found in labels.items()}
    shown = {
        feature: (source, spelling.partition(": ")[2] if label_of[source] else spelling)
        for feature, (source, spelling) in features.items()
    }
    cells = {source: np.full(len(sets), None) for source in labels}
    for place, each in enumerate(sets):
        by_source = defaultdict(list)
        for source, text in map(shown.__getitem__, packing.unpack_features(each)):
            by_source[source].append(text)
        for source, texts in by_source.items():
            cells[source][place] = ";".join(texts)
    return [
        _Export(label_of[source] or source, "feature" if label_of[source] else "features", cells[source][codes])
        for source in sorted(cells, key=lambda source: (source != LISTED, source))
    ]


def _episodes(db: Connection) -> list[_Export]:
    episodes = [each.episode for each in read_episodes(db)]
    columns = []
    for name in (field.name for field in fields(Episode) if field.name != "conditions"):
        cells = [getattr(episode, name) for episode in episodes]
        if name != "run" or any(cells):
            columns.append(_Export(name, name, pd.array(cells, "Int64") if name in ("poured", "scrapped") else cells))
    conditions = [episode.conditions for episode in episodes]
    return columns + _spread(conditions, "measure", float) + _spread(conditions, "condition", str)


def _spread(rows: Sequence[dict], role: str, kind: type) -> list[_Export]:
    """A column for each name that has values of this kind."""
    names = sorted({name for row in rows for name, value in row.items() if isinstance(value, kind)})
    return [
        _Export(name, role, [value if isinstance(value := row.get(name), kind) else None for row in rows])
        for name in names
    ]


def _prices(db: Connection) -> list[_Export]:
    prices = pd.DataFrame(read_prices(db), columns=[field.name for field in fields(Price)])
    return _own_columns(prices.astype({"price": float, "quantity": float, "per": float}))


def _own_columns(frame: pd.DataFrame) -> list[_Export]:
    return [_Export(str(name), str(name), cells) for name, cells in frame.items()]


_COLUMNS: dict[TableName, Callable[[Connection], list[_Export]]] = {
    "parts": _parts,
    "episodes": _episodes,
    "prices": _prices,
    "demand": lambda db: _own_columns(_demand_rows(db)),
}


def _demand_rows(db: Connection) -> pd.DataFrame:
    """All demand as a list of transactions, in which a NaN quantity marks a period as unknown.

    A list has one grain, so demand that was given in several is summed to the coarsest.
    """
    parts, blocks = read_demand_blocks(db)
    grain = coarsest_grain(blocks)
    if len(blocks) == 1 and blocks[0].transactions:
        block = blocks[0]
        rows, periods, quantities = block.rows.repeat(np.diff(block.bounds)), block.periods, block.quantities
    else:
        spans = [span for block in blocks if (span := whole_periods(block, grain))] or [range(0)]
        span = range(min(span.start for span in spans), max(span.stop for span in spans))
        demand, columns = sum_up(parts, blocks, grain, span), np.array(span, PERIOD)
        if grain == "day" and blocks:  # a table of working days does not make every week unknown
            stated = np.isin(columns, np.concatenate([block.periods for block in blocks]))
            demand, columns = demand[:, stated], columns[stated]
        rows, periods = np.arange(len(parts)).repeat(len(columns)), np.tile(columns, len(parts))
        quantities = demand.reshape(-1)
    codes, distinct = pd.factorize(periods)
    names = pd.Series(period_names(distinct, grain), dtype=str).array
    return pd.DataFrame(
        {"part": pd.Series(parts, dtype=str).array.take(rows), "date": names.take(codes), "quantity": quantities}
    )
