"""What an import is given, and the report that it gives back."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

from memory import limits
from memory.errors import InputError
from memory.records import Tally
from memory.store.differences import FieldChange
from memory.store.merge import Conflict, Prefer, Repeats

if TYPE_CHECKING:
    import pandas as pd

TableName = Literal["parts", "episodes", "prices", "demand"]
Decimal = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]

TABLES: tuple[TableName, ...] = get_args(TableName)

_ROLES = {
    "parts": "part revision name status features feature flag measure weight length width height unit attribute "
    "price currency per",
    "episodes": "part revision episode run date year day defect defect_count cause cure outcome poured scrapped notes "
    "condition measure",
    "prices": "part price supplier date year day quantity currency per unit",
    "demand": "part date year day quantity period",
}
ROLES = {table: (*_ROLES[table].split(), "ignored") for table in TABLES}
"""The roles that a column of each table can have."""


class Upload(NamedTuple):
    """A file that is not on disk. Its name serves in messages."""

    filename: str
    content: bytes | IO[bytes]


FileSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | bytes | IO[bytes] | Upload"
FileSources: TypeAlias = "FileSource | Sequence[FileSource]"


class ReadingOptions(TypedDict, total=False):
    """The keywords that every import takes; `ImportOptions` says what they mean."""

    filename: str | None
    columns: Mapping[str, str] | None
    units: Mapping[str, str] | None
    sheet: str | None
    encoding: str | None
    decimal: Decimal | None
    date_order: DateOrder | None
    skip_bad_rows: bool
    dry_run: bool
    prefer: Prefer | None
    repeats: Repeats | None
    overwrite: bool
    listed: int


@dataclass(frozen=True)
class ImportOptions:
    """What a file cannot say for itself."""

    filename: str | None = None
    """The name of bytes or a stream."""
    columns: Mapping[str, str] | None = None
    """Roles, by header, by the group above several headers, or by a range `first..last`."""
    units: Mapping[str, str] | None = None
    """Units of length or mass, for columns that are named in the same ways."""
    sheet: str | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    skip_bad_rows: bool = False
    dry_run: bool = False
    create_parts: bool = False
    complete: bool = False
    blanks_are_zero: bool = False
    prefer: Prefer | None = None
    """Which side wins where the file and a person have both changed a field."""
    repeats: Repeats | None = None
    """What to do with a row that may be a further record, or a correction of a stored one."""
    overwrite: bool = False
    """Take all that the file says, even where it has not changed and the castbook has."""
    listed: int = 1_000
    """How many changed records the report lists."""

    def check(self, table: TableName) -> None:
        limits.check_choice("table", table, TABLES)
        limits.check_whole("listed", self.listed, 0, limits.LISTED_RECORDS)
        for name, choices in (
            ("decimal", Decimal),
            ("date_order", DateOrder),
            ("prefer", Prefer),
            ("repeats", Repeats),
        ):
            if given := getattr(self, name):
                limits.check_choice(name, given, get_args(choices))
        for name, tables in _ONLY_FOR.items():
            if getattr(self, name) and table not in tables:
                raise InputError.at(name, f"applies to {' and '.join(tables)}, not to {table}")


_ONLY_FOR = {
    "create_parts": ("episodes", "prices"),
    "complete": ("episodes",),
    "blanks_are_zero": ("demand",),
    "units": ("parts",),
}


@dataclass(frozen=True)
class ColumnReport:
    """How one column was understood.

    Its values were written in `unit` and are stored under the name `stored_as`. `note` says how its numbers or dates
    were read, or why it is ignored.
    """

    file: str
    column: str
    role: str
    chosen_by: Literal["guess", "option", "header", "memory"]
    stored_as: str | None
    unit: str | None
    examples: tuple[str, ...]
    note: str | None


@dataclass(frozen=True)
class BadCell:
    """`row` is numbered as a spreadsheet shows it. Without one, the fault is that of the whole column or file."""

    file: str
    row: int | None
    column: str | None
    problem: str

    @property
    def place(self) -> str:
        places = (self.file, self.row and f"row {self.row}", self.column and f"column {self.column!r}")
        return ", ".join(place for place in places if place)


@dataclass(frozen=True)
class ImportReport:
    """What an import understood and did or, after a dry run, would do.

    `rows` and `refused` count rows of the files. `added`, `changed` and `unchanged` count records (for demand, parts),
    and `prices` the quotes that came with parts. `refusal` says why nothing can be imported, if that is so.
    `problems` lists the first 1,000 bad cells. Any column can be given any of `roles`.

    `change` is the import's number in the history, if it wrote anything. `changes` lists the changed records field by
    field and, after a dry run, the first added ones. `conflicts` lists the first 1,000 that need an answer.
    """

    table: TableName
    dry_run: bool
    refusal: str | None
    rows: int
    added: int
    changed: int
    unchanged: int
    refused: int
    prices: Tally | None
    columns: tuple[ColumnReport, ...]
    roles: tuple[str, ...]
    problems: tuple[BadCell, ...]
    notes: tuple[str, ...]
    change: int | None = None
    changes: tuple[FieldChange, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    refused_rows: Any = field(default=None, repr=False, compare=False, metadata={"json": False})
    """A DataFrame of the refused rows as they were written, each with its problem, ready to correct and import."""


class RefusedImportError(InputError):
    """Nothing was imported. `report` is what a dry run would have given."""

    def __init__(self, report: ImportReport) -> None:
        fields: dict[str, list[str]] = {}
        for cell in report.problems:
            fields.setdefault(cell.place, []).append(cell.problem)
        for conflict in report.conflicts:
            fields.setdefault(conflict.record, []).append(conflict.problem)
        super().__init__(report.refusal or "", fields)
        self.report = report
