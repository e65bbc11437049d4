"""Importing again is a three-way merge of what is stored, what a file says, and what it said before.

A record's value is what its file last said, except in the fields that its `overrides` list. So only a record with
several writers needs more room. Files with the same headers, the same layout, count as one source.
"""

import json
import zlib
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from memory.store.database import Connection
from memory.store.fields import Facts, RecordFields, as_json, differing
from memory.store.history import changes_by_layout
from memory.vocabulary import fold

Prefer = Literal["file", "castbook"]
Repeats = Literal["add", "replace"]


class Override(NamedTuple):
    """A file had `said` something else of this field, and the layout `by`, or with None a person, replaced it.

    What was said is kept as digests, so that erasing the history leaves no old text.
    """

    said: list[int]
    by: str | None = None
    change: int = 0


@dataclass(frozen=True)
class Conflict:
    """The file and the castbook disagree, and `option` must say what is meant."""

    record: str
    field: str
    stored: str | None
    given: str | None
    option: Literal["prefer", "repeats"]

    @property
    def problem(self) -> str:
        stored, given = self.stored or "nothing", self.given or "nothing"
        return f"{self.field} is {stored} in the castbook and {given} in the file"


def digest(value: Any) -> int:
    if isinstance(value, str):
        return zlib.crc32(fold(value).encode())
    plain = sorted(value) if isinstance(value, Set) else float(value) if isinstance(value, int) else value
    return zlib.crc32(repr(plain).encode())


def overrides_of(row: Any) -> dict[str, Override]:
    return {name: Override(*each) for name, each in json.loads(row.overrides).items()} if row.overrides else {}


def edited(fields: RecordFields, old: Any | None, new: Any) -> Any:
    """`new`, marked with the fields that a person has changed."""
    before, after, overrides = fields.of(old) if old else {}, fields.of(new), overrides_of(new)
    for name in differing(before, after):
        if not (earlier := overrides.get(name)) or earlier.by is not None:
            overrides[name] = Override([digest(before.get(name))])
        elif digest(after.get(name)) == earlier.said[0]:
            del overrides[name]
    return new._replace(overrides=as_json(overrides))


@dataclass
class Merge:
    """The rules of one import, and the conflicts that it finds. Its `layout` was first imported in change `since`.

    `dropped` are the fields that the same columns filled before their roles were corrected.
    """

    db: Connection
    layout: str = ""
    since: int = 0
    prefer: Prefer | None = None
    repeats: Repeats | None = None
    overwrite: bool = False
    dropped: frozenset[str] = frozenset()
    conflicts: list[Conflict] = field(default_factory=list)
    deleted_parts: set[str] = field(default_factory=set)
    kept: int = 0
    """Values and deletions that stay as they are, because the file says what it said before."""

    @cached_property
    def _own_changes(self) -> frozenset[int]:
        return changes_by_layout(self.db, self.layout) | {self.db.change or 0}

    def is_own(self, row: Any) -> bool:
        """Whether this source wrote the row last and nobody differs from it, so that it may simply be replaced."""
        return row.overrides is None and row.change in self._own_changes

    def row(self, fields: RecordFields, old: Any, given: Facts) -> Any:
        stored, overrides, taken = fields.of(old), overrides_of(old), {}
        for name, value in given.items():
            override = overrides.get(name)
            if value == stored.get(name):
                if override and override.by != self.layout:
                    self._agree(overrides, name)
            elif override and not self.overwrite and self._repeats_itself(override, value):
                self.kept += 1
            elif override and override.by is None and not self.overwrite and self.prefer != "file":
                if self.prefer is None:
                    texts = fields.text(stored.get(name)), fields.text(value)
                    self.conflicts.append(Conflict(fields.name(old), fields.label(old, name), *texts, "prefer"))
                overrides[name] = Override([digest(value), *override.said[1:]])
            else:
                taken[name] = value
                if override and override.by is None:
                    self._agree(overrides, name)
                elif name in stored and (override.by != self.layout if override else not self.is_own(old)):
                    overrides[name] = Override([digest(stored[name])], self.layout, self.db.change or 0)
        return (fields.changed(old, taken) if taken else old)._replace(overrides=as_json(overrides))

    def stays_deleted(self, fields: RecordFields, deleted: Any, given: Facts) -> bool:
        """Whether the file says only what it said before somebody deleted the record."""
        trial = Merge(self.db, self.layout, self.since, "file")
        stays = not self.overwrite and trial.row(fields, deleted, given) == deleted
        self.kept += stays
        return stays

    def _repeats_itself(self, override: Override, value: Any) -> bool:
        by_another = override.by is None or (override.by != self.layout and self.since < override.change)
        return by_another and digest(value) in override.said

    def _agree(self, overrides: dict[str, Override], name: str) -> None:
        """This source now says what is stored. Another may still say the earlier value."""
        said, by, change = overrides[name]
        if by is None and said != [digest(None)]:
            overrides[name] = Override(said, self.layout, self.db.change or 0)
        elif by is None or self.since < change:
            del overrides[name]
