"""A scrap log or a handbook as episodes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from cbr.importing.features import joined
from cbr.importing.reading import Reading
from cbr.importing.roles import Use
from cbr.importing.rows import Field, Fields, ImportPlan, Rows, add_field, group_rows, optional, own_fields
from cbr.importing.table import BLANKS, Floats, Places, given
from cbr.importing.words import NO_DEFECT, OUTCOMES
from memory import limits
from memory.records import Episode, Tally, check_episode
from memory.store.database import Connection
from memory.store.episodes import import_episodes
from memory.store.parts import mark_cast

_FACTS = ("episode", "part", "revision", "date", "defect", "cause", "cure", "outcome", "poured", "scrapped", "notes")


def read_episodes(reading: Reading) -> Fields:
    _require_columns(reading)
    typed = reading.table.typed
    fields = own_fields(reading, reading.ids, "episode", "part", "revision")
    fields |= own_fields(reading, reading.dates, "date")
    fields |= own_fields(reading, lambda use: reading.texts(use, frozenset() if typed else NO_DEFECT), "defect")
    reading.refuse_errors(reading.one("defect"))
    fields |= own_fields(reading, lambda use: reading.texts(use, BLANKS), "cause", "cure")
    fields |= own_fields(reading, lambda use: reading.choices(use, OUTCOMES), "outcome")
    fields |= own_fields(reading, lambda use: _counts(reading, use), "poured", "scrapped")
    notes = [reading.texts(use) for use in reading.all("notes")] or [reading.texts(None)]
    fields["notes", ""] = Field(reading.one("notes"), reduce(lambda first, second: joined(first, second, "\n"), notes))

    others = reading.all("condition", "measure")
    if len(others) > limits.MEASURES:
        reading.fail(None, f"has {len(others):,} columns of conditions, and the limit is {limits.MEASURES}")
    for use in reading.all("condition", "measure", "defect_count"):
        if use.role == "defect_count":
            use.stored_as = " ".join(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", use.name).lower().split())
            values: np.ndarray = _counts(reading, use)
        else:
            use.stored_as = use.key
            values = reading.numbers(use) if use.role == "measure" else reading.texts(use, BLANKS)
        add_field(reading, fields, use.role, use, values)
    return fields


def plan_episodes(readings: Sequence[Reading]) -> ImportPlan:
    rows = Rows(readings, read_episodes)
    partless = ~given(rows["part"])
    most = reduce(np.fmax, rows.named("defect_count").values(), rows["scrapped"])
    suspects = partless | (most > rows["poured"])
    rows.refuse_invalid(suspects, lambda row: [check_episode(each) for each in _episodes(rows, np.array([row]))])
    good = rows.good
    # Advice gives a cause or a cure. Any other row without a part is a run whose part was left out.
    silent = good[partless[good]]
    for role in ("cause", "cure", "episode"):
        silent = silent[~given(rows[role][silent])]
    rows.refuse(silent, "part", "", lambda row: "is empty, and the row gives no cause or cure as advice")
    _refuse_repeated_ids(rows)
    if advice := np.count_nonzero(partless[rows.good]):
        rows.note(f"rows without a part, taken as handbook advice: {advice:,}")

    def store(db: Connection) -> tuple[Tally, None]:
        if rows.options.complete:
            rows.note(f"parts newly marked as cast: {mark_cast(db):,}")
        return import_episodes(db, list(_episodes(rows, rows.good))), None

    return ImportPlan(store, lambda db: rows.settle_parts(db, rows["revision"]))


def _require_columns(reading: Reading) -> None:
    """A missing column must not turn a scrap log into sound runs, or into handbook advice."""
    only_runs = reading.one("poured") and not reading.all("scrapped", "measure", "condition")
    if not only_runs:
        reading.require("defect", "defect_count")
    if reading.all("date", "poured", "scrapped", "defect_count") or not reading.all("cause", "cure"):
        reading.require("part")


def _counts(reading: Reading, use: Use | None) -> Floats:
    values = reading.numbers(use)
    if use:
        odd = (values < 0) | (np.floor(values) < values) | (values > 2**53)
        reading.refuse_cells(odd, use, "is not a count of pieces")
        values = np.where(odd, np.nan, values)
        if use.unit == "%":
            reading.fail(use, "holds percentages, not counts of pieces; give it another role with `columns`")
    return values


def _refuse_repeated_ids(rows: Rows) -> None:
    named = rows.good[given(rows["episode"])[rows.good]]
    groups, count = group_rows(rows["episode"][named])
    if count < len(named):
        repeated = named[np.bincount(groups)[groups] > 1]
        rows.refuse(repeated, "episode", "", lambda row: f"{rows['episode'][row]!r} is the id of several rows")


def _episodes(rows: Rows, places: Places) -> Iterator[Episode]:
    """A row gives an episode for each defect that it counts, or else just one."""
    facts = zip(*(_cells(rows, role, places) for role in _FACTS), strict=True)
    counts = _by_row(list(rows.named("defect_count").items()), places)
    conditions = _by_row([*rows.named("measure").items(), *rows.named("condition").items()], places)
    for own, counted, its_conditions in zip(facts, counts, conditions, strict=True):
        episode = Episode(*own, conditions=its_conditions)  # type: ignore[misc]
        defects = [(defect, int(count)) for defect, count in counted.items() if count]
        if episode.defect or not defects:
            yield episode
        for defect, count in defects:
            name = episode.episode and f"{episode.episode}/{defect}"
            yield replace(episode, episode=name, defect=defect, scrapped=count)


def _cells(rows: Rows, role: str, places: Places) -> list:
    cells = optional(rows[role][places])
    return [cell if cell is None else int(cell) for cell in cells] if role in ("poured", "scrapped") else cells


def _by_row(columns: list[tuple[str, np.ndarray]], places: Places) -> list[dict]:
    rows: list[dict] = [{} for _ in places]
    for name, values in columns:
        for row, value in zip(rows, optional(values[places]), strict=True):
            if value is not None:
                row[name] = value
    return rows
