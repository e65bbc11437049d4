"""A scrap log or a handbook as episodes."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from cbr.importing.features import joined
from cbr.importing.reading import Reading
from cbr.importing.roles import Use
from cbr.importing.rows import Field, Fields, ImportPlan, Rows, add_field, group_rows, optional, own_fields
from cbr.importing.table import BLANKS, Floats, Mask, Places, Texts, given
from cbr.importing.words import NO_DEFECT, OUTCOMES
from memory import limits
from memory.records import Episode, Tally, check_episode
from memory.store.episode_import import CLEARED, import_episodes
from memory.store.merge import Merge
from memory.store.parts import mark_cast

_FACTS = ("episode", "part", "revision", "date", "defect", "cause", "cure", "outcome", "poured", "scrapped", "notes")


def read_episodes(reading: Reading) -> Fields:
    _require_columns(reading)
    typed = reading.table.typed
    fields = own_fields(reading, reading.ids, "episode", "run", "part", "revision")
    fields |= own_fields(reading, reading.dates, "date")
    fields |= own_fields(reading, lambda use: reading.texts(use, frozenset() if typed else NO_DEFECT), "defect")
    reading.refuse_errors(reading.one("defect"))
    fields |= own_fields(reading, lambda use: reading.texts(use, BLANKS), "cause", "cure")
    fields |= own_fields(reading, lambda use: reading.choices(use, OUTCOMES), "outcome")
    for role in ("defect", "outcome"):
        fields["cleared", role] = Field(reading.one(role), _says_none(*fields[role, ""], len(reading)))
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
    rows.refuse_invalid(suspects, lambda row: [check_episode(each) for _, each in _episodes(rows, np.array([row]))])
    good = rows.good
    # Advice gives a cause or a cure. Any other row without a part is a run whose part was left out.
    silent = good[partless[good]]
    for role in ("cause", "cure", "episode"):
        silent = silent[~given(rows[role][silent])]
    rows.refuse(silent, "part", "", lambda row: "is empty, and the row gives no cause or cure as advice")
    _refuse_repeated_ids(rows)
    if advice := np.count_nonzero(partless[rows.good]):
        rows.note(f"rows without a part, taken as handbook advice: {advice:,}")

    def store(merge: Merge) -> tuple[Tally, None]:
        if rows.options.complete:
            rows.note(f"parts newly marked as cast: {mark_cast(merge.db):,}")
        found = list(_episodes(rows, rows.good))
        return import_episodes(
            merge, [episode for _, episode in found], lambda place: rows.where(found[place][0])
        ), None

    return ImportPlan(store, lambda db: rows.settle_parts(db, rows["revision"]))


def _require_columns(reading: Reading) -> None:
    """A missing column must not turn a scrap log into sound runs, or into handbook advice."""
    only_runs = reading.one("poured") and not reading.all("scrapped", "measure", "condition")
    if not only_runs:
        reading.require("defect", "defect_count")
    if reading.all("date", "poured", "scrapped", "defect_count") or not reading.all("cause", "cure"):
        reading.require("part")


def _says_none(use: Use | None, values: Texts, rows: int) -> Mask:
    """Cells such as `OK` for a defect, or `pending` for an outcome. Unlike a blank, they clear what is stored."""
    stated = np.zeros(rows, bool)
    if use:
        stated[use.column.where(lambda text: text.casefold() not in BLANKS)] = True
    return stated & ~given(values)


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


def _episodes(rows: Rows, places: Places) -> Iterator[tuple[int, Episode]]:
    """A row gives an episode for each defect that it counts, or else just one. Each comes with its row."""
    facts = zip(*(_cells(rows, role, places) for role in _FACTS), strict=True)
    counts = _by_row(list(rows.named("defect_count").items()), places)
    conditions = _by_row([*rows.named("measure").items(), *rows.named("condition").items()], places)
    alike: Counter[str] = Counter()
    for row, own, counted, its_conditions, run in zip(
        places.tolist(), facts, counts, conditions, rows["run"][places], strict=True
    ):
        episode = Episode(*own, its_conditions, run)  # type: ignore[call-arg]
        defects = [(defect, int(count)) for defect, count in counted.items() if count]
        if episode.defect or not defects:
            yield row, episode
        if defects and not run:  # each such row is a run, even if another has the same date, pieces and conditions
            alike[occasion := ascii([episode.part, episode.date, episode.poured, sorted(its_conditions.items())])] += 1
            if alike[occasion] > 1:
                episode = replace(episode, run=f"R-{zlib.crc32(occasion.encode()):08X}-{alike[occasion]}")
        for defect, count in defects:
            name = episode.episode and f"{episode.episode}/{defect}"
            yield row, replace(episode, episode=name, defect=defect, scrapped=count)
        if defects and not episode.defect and (rest := (episode.scrapped or 0) - sum(dict(defects).values())) > 0:
            yield row, replace(episode, scrapped=rest)


def _cells(rows: Rows, role: str, places: Places) -> list:
    cleared = rows.named("cleared").get(role)
    cells = optional(rows[role][places] if cleared is None else np.where(cleared[places], CLEARED, rows[role][places]))
    return [cell if cell is None else int(cell) for cell in cells] if role in ("poured", "scrapped") else cells


def _by_row(columns: list[tuple[str, np.ndarray]], places: Places) -> list[dict]:
    rows: list[dict] = [{} for _ in places]
    for name, values in columns:
        for row, value in zip(rows, optional(values[places]), strict=True):
            if value is not None:
                row[name] = value
    return rows
