"""The rows of one or more files, read and lined up field by field."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.importing.reading import Reading
from cbr.importing.roles import Use
from cbr.importing.table import Mask, Places
from memory.errors import InputError
from memory.records import PartBatch, Tally
from memory.store.database import Connection
from memory.store.merge import Merge
from memory.store.part_import import import_parts
from memory.store.revisions import find_revision, read_revisions

_ZEROS = "if a spreadsheet has dropped the zeros, save the ids as text"


class Field(NamedTuple):
    """A column's checked values."""

    use: Use | None
    values: NDArray


Fields = dict[tuple[str, str], Field]
"""By role and, where a role can have several columns, by stored name."""


@dataclass(frozen=True)
class ImportPlan:
    """`check` refuses the rows that the stored records rule out. `store` writes the rest, and counts them."""

    store: Callable[[Merge], tuple[Tally, Tally | None]]
    check: Callable[[Connection], object] = lambda db: None


def own_fields(reading: Reading, read: Callable[[Use | None], NDArray], *roles: str) -> Fields:
    """The fields of roles that have one column at most."""
    return {(role, ""): Field(reading.one(role), read(reading.one(role))) for role in roles}


def add_field(reading: Reading, fields: Fields, role: str, use: Use, values: NDArray) -> None:
    """The field of a column that is stored under a name, which no other column may have."""
    key = role, use.stored_as or ""
    if earlier := fields.get(key):
        reading.clash([earlier.use or use, use], f"the {role.replace('_', ' ')} {use.stored_as}")
    fields[key] = Field(use, values)


class Rows:
    def __init__(self, readings: Sequence[Reading], read: Callable[[Reading], Fields]) -> None:
        self.readings, self.options = readings, readings[0].options
        self._files = [read(reading) for reading in readings]
        self._starts = np.cumsum([0, *map(len, readings)])
        self._values = {key: self._stacked(key) for key in {key: 0 for fields in self._files for key in fields}}

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, role: str) -> NDArray:
        return self._values[role, ""]

    def named(self, role: str) -> dict[str, NDArray]:
        return {name: values for (kind, name), values in self._values.items() if kind == role}

    def has_column(self, role: str) -> Mask:
        """For each row, whether its file has a column in this role."""
        return np.repeat([bool(reading.one(role)) for reading in self.readings], np.diff(self._starts))

    @property
    def good(self) -> Places:
        return np.flatnonzero(~np.concatenate([reading.bad for reading in self.readings]))

    def note(self, text: str) -> None:
        self.readings[-1].table.notes.append(text)

    def where(self, row: int) -> str:
        file = int(np.searchsorted(self._starts, row, side="right")) - 1
        table = self.readings[file].table
        return f"row {table.rows[row - self._starts[file]]}" + f" of {table.file}" * (len(self.readings) > 1)

    def refuse(self, rows: Places, role: str, name: str, problem: Callable[[int], str]) -> None:
        for reading, fields, start in zip(self.readings, self._files, self._starts.tolist(), strict=False):
            own = rows[(rows >= start) & (rows < start + len(reading))] - start
            use = fields[role, name].use if (role, name) in fields else None
            reading.refuse(own, use, lambda row, start=start: problem(row + start))  # type: ignore[misc]

    def refuse_invalid(self, suspects: Mask, check: Callable[[int], object]) -> None:
        """Refuse those of the suspects at which `check` raises, so that the rules and their words live in one place."""
        objections: dict[str, dict[int, str]] = {}
        good = self.good
        for row in good[suspects[good]].tolist():
            try:
                check(row)
            except InputError as error:
                role, (problem, *_) = next(iter(error.fields.items()))
                objections.setdefault(role, {})[row] = problem
        for role, problems in objections.items():
            self.refuse(np.array(list(problems)), role, "", problems.__getitem__)

    def refuse_conflicts(self, rows: Places, groups: Places, role: str, name: str, what: str) -> None:
        """Refuse all rows of a group that gives a field two values, since nothing says which is right."""
        values = self._values[role, name]
        given = pd.notna(values[rows])
        rows, groups = rows[given], groups[given]
        first = np.zeros(groups.max(initial=0) + 1, np.int64)
        first[groups[::-1]] = rows[::-1]
        differs = values[rows] != values[first[groups]]
        second = dict(zip(groups[differs].tolist(), rows[differs].tolist(), strict=True))
        torn = np.isin(groups, list(second))
        group_of = dict(zip(rows[torn].tolist(), groups[torn].tolist(), strict=True))

        def problem(row: int) -> str:
            other = first[group_of[row]] if values[row] != values[first[group_of[row]]] else second[group_of[row]]
            return (
                f"{what} {self['part'][row]!r} has {values[row]} here but {values[other]} in {self.where(int(other))}"
            )

        self.refuse(rows[torn], role, name, problem)

    def settle_parts(self, db: Connection, revisions: NDArray | None = None) -> None:
        """Add the parts and revisions that rows name and the castbook lacks, or else refuse those rows."""
        good = self.good
        wanted = list(
            zip(self["part"][good], [None] * len(good) if revisions is None else revisions[good], strict=True)
        )
        distinct = [pair for pair in dict.fromkeys(wanted) if pair[0]]
        stored = read_revisions(db, {part for part, _ in distinct})
        missing = dict.fromkeys(pair for pair in distinct if not find_revision(stored.get(pair[0], []), pair[1]))
        if not missing:
            return
        padded = self.note_lost_zeros(db, [part for part, _ in missing])
        if self.options.create_parts:
            self.note(f"new parts or revisions, with nothing but their ids: {_create_parts(db, missing):,}")
            return
        unknown = good[[pair in missing for pair in wanted]]
        on_record = np.array([part in stored for part in self["part"][unknown]])
        hint = "import the parts first, or use `create_parts`"

        def no_part(row: int) -> str:
            part = self["part"][row]
            return f"there is no part {part!r}" + (
                f", but {padded[part]!r}; {_ZEROS}" if part in padded else f"; {hint}"
            )

        self.refuse(unknown[~on_record], "part", "", no_part)
        self.refuse(
            unknown[on_record],
            "revision",
            "",
            lambda row: f"part {self['part'][row]!r} has no revision {self['revision'][row]!r}; {hint}",
        )

    def note_lost_zeros(self, db: Connection, ids: Iterable[str]) -> dict[str, str]:
        """Of the first few ids, those that are on record only with more or fewer leading zeros, and as what."""
        numbers = [part for part in islice(ids, 200) if part.isdecimal()]
        spellings = {part: [part.lstrip("0").zfill(width) for width in range(1, 19)] for part in numbers}
        stored = read_revisions(db, {*numbers, *chain.from_iterable(spellings.values())})
        padded = {part: each for part in numbers if part not in stored for each in spellings[part] if each in stored}
        for part, each in islice(padded.items(), 1):
            self.note(f"ids such as {part!r} are not those of stored parts such as {each!r}; {_ZEROS}")
        return padded

    def _stacked(self, key: tuple[str, str]) -> NDArray:
        pieces = [fields[key].values if key in fields else None for fields in self._files]
        blank = np.nan if next(piece for piece in pieces if piece is not None).dtype.kind == "f" else None
        sized = zip(pieces, self.readings, strict=True)
        filled = [np.full(len(reading), blank) if piece is None else piece for piece, reading in sized]
        return filled[0] if len(filled) == 1 else np.concatenate(filled)


def group_rows(*keys: NDArray) -> tuple[Places, int]:
    """Number the distinct combinations of the keys in order of appearance. Gives each row's number, and the count."""
    groups, count = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        codes, distinct = pd.factorize(key)
        if count == 1 and len(distinct) and codes.min() >= 0:
            groups, count = codes, len(distinct)
        elif len(distinct):
            groups, combinations = pd.factorize(groups * (len(distinct) + 1) + codes + 1)
            count = len(combinations)
    return groups, min(count, len(groups))


def changed(values: NDArray, change: Callable[[str], object]) -> NDArray:
    """`change` of each text that is not None, computed once for each distinct one."""
    codes, distinct = pd.factorize(values)
    return np.fromiter([*map(change, distinct), None], object, len(distinct) + 1)[codes]


def optional(values: NDArray) -> list:
    """Python values, with None for NaN."""
    return np.where(np.isnan(values), None, values).tolist() if values.dtype.kind == "f" else values.tolist()  # type: ignore[call-overload]


def _create_parts(db: Connection, missing: Iterable[tuple[str, str | None]]) -> int:
    revised = {part for part, revision in missing if revision}
    new = {
        (part, revision and revision.casefold()): revision
        for part, revision in missing
        if revision or part not in revised
    }
    return import_parts(db, PartBatch([part for part, _ in new], list(new.values()))).added
