"""Which role each column has. An option comes first, then a role in the header, then a remembered one, then a guess."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from cbr.importing import guesses
from cbr.importing.dates import is_month, names_part_of_year, names_week, parse_date
from cbr.importing.headers import id_sureness, period_text, split_tag, sureness, words
from cbr.importing.results import ROLES, ImportOptions, TableName
from cbr.importing.table import Column, Table
from cbr.units import any_unit
from memory.errors import InputError
from memory.limits import check_choice
from memory.store.columns import KnownColumns
from memory.vocabulary import measure_name, nearest_spellings

SIZES = ("weight", "length", "width", "height")
REPEATABLE = frozenset(
    {"features", "feature", "flag", "measure", "unit", "attribute", "defect_count", "notes", "condition", "period"}
    | {"ignored"}
)


@dataclass(eq=False)
class Use:
    """A column in its role. Reading it fills in the last three fields, for the report."""

    column: Column
    name: str
    """The header without the role that it may state."""
    role: str = ""
    chosen_by: Literal["guess", "option", "header", "memory"] = "guess"
    given_unit: str | None = None
    stored_as: str | None = None
    unit: str | None = None
    note: str | None = None

    @property
    def key(self) -> str:
        return measure_name(self.name)

    @property
    def literal(self) -> bool:
        """A header that states its role was written by an export: the name and the cells mean just what they say."""
        return self.chosen_by == "header"


def assign_roles(
    found: Table,
    table: TableName,
    options: ImportOptions,
    known: KnownColumns,
    holds_parts: Callable[[Column], bool] = lambda column: False,
    *,
    needs_id: bool = True,
) -> list[Use]:
    """`holds_parts` tells whether a column's cells are ids of stored parts.

    Only a table that `needs_id` takes a column such as `Material` for the id when it has no better one.
    """
    uses = _uses(found, table)
    for name, role in (options.columns or {}).items():
        role = measure_name(str(role))
        check_choice(f"the role of column {name!r}", role, ROLES[table])
        for use in _named(uses, name):
            use.role, use.chosen_by = role, "option"
    for name, written in (options.units or {}).items():
        if not any_unit(str(written)):
            raise InputError.at("units", f"{written!r} is not a unit of length, mass or volume")
        for use in _named(uses, name):
            use.given_unit = str(written)

    for use in uses:
        role = known.roles.get(use.key, "")
        rivals = (other for other in uses if other is not use and role == (other.role or other.key))
        if role and not use.role and (role in REPEATABLE or not any(rivals)):
            use.role, use.chosen_by = role, "memory"
    _assign_by_name(uses, table)
    if not any(use.role == "part" for use in uses):
        _find_id(uses, table, holds_parts, needs_id)
    for use in uses:
        if not use.role:
            use.role, use.note = guesses.by_content(use.column, found, table, known)
    return uses


def check_named(tables: list[Table], table: TableName, options: ImportOptions) -> None:
    """Every column that an option names must be in one of the files."""
    files = [_uses(found, table) for found in tables]
    for field, given in (("columns", options.columns), ("units", options.units)):
        if not isinstance(given or {}, Mapping):
            raise InputError.at(field, "must map the names of columns to text")
        for name in given or {}:
            if not any(_named(uses, name) for uses in files):
                headers = [use.name for uses in files for use in uses]
                near = nearest_spellings(str(name), headers) or headers[:20]
                raise InputError.at(field, f"there is no column {name!r}, but there is {', '.join(map(repr, near))}")


def _uses(found: Table, table: TableName) -> list[Use]:
    """The columns, with no role but those that their headers state."""
    tagged = ((column, *split_tag(column.header, table)) for column in found.columns)
    return [Use(each, name, role, "header") if role else Use(each, name.rstrip(" :")) for each, name, role in tagged]


def _named(uses: list[Use], name: str) -> list[Use]:
    """The columns with this header, or under this upper header, or in the range `first..last`."""
    key = measure_name(str(name))
    found = [use for use in uses if key in (use.key, measure_name(use.column.header))]
    found = found or [use for use in uses if key and measure_name(use.column.group) == key]
    first, dots, last = key.partition("..")
    keys, ends = [use.key for use in uses], [first.strip("_"), last.strip("_")]
    if not found and dots and set(ends) <= set(keys):
        low, high = sorted(map(keys.index, ends))
        return uses[low : high + 1]
    return found


def _assign_by_name(uses: list[Use], table: TableName) -> None:
    def free() -> list[Use]:
        return [use for use in uses if not use.role]

    def has(role: str) -> bool:
        return any(use.role == role for use in uses)

    if table == "demand" and not has("date") and not any(use.key == "date" for use in uses):
        for use in free():
            use.role = "period" if parse_date(period_text(use.name)) else ""
    if "year" in ROLES[table] and not has("period"):
        _find_year(uses, table)
    for role in ROLES[table]:
        if (has(role) and role not in REPEATABLE) or (role in ("date", "quantity") and has("period")):
            continue
        if role in ("currency", "per") and not has("price"):
            continue
        if role in ("year", "day") or (role == "unit" and table == "parts"):  # their names alone do not tell
            continue
        ranked = [(rank, use) for use in free() if (rank := sureness(use.name, role)) is not None]
        ranked = [(rank, use) for rank, use in ranked if guesses.suits(use.column, role, rank)]
        for rank, use in ranked:
            # Two columns with one header both get the role, so that the clash is reported.
            if role in REPEATABLE or rank == min(rank for rank, _ in ranked):
                use.role = role
    if "date" in ROLES[table] and not has("date") and not has("period"):
        dated = [use for use in free() if guesses.holds_dates(use.column)]
        if len(dated) == 1:
            dated[0].role = "date"


def _find_year(uses: list[Use], table: TableName) -> None:
    """A column of years, beside one of months or weeks or, in demand, beside a column for each month."""
    free = [use for use in uses if not use.role]

    def find(role: str, named: Callable[[str], bool]) -> Use | None:
        return next(iter([use for use in uses if use.role == role] or [use for use in free if named(use.name)]), None)

    year, date = find("year", lambda name: sureness(name, "year") is not None), find("date", names_part_of_year)
    if not year or any(use.key == "date" or guesses.holds_dates(use.column) for use in free):
        return
    if date and not any(map(parse_date, date.column.sample[:20])):
        year.role, date.role = "year", "date"
        day = find("day", lambda name: sureness(name, "day") is not None)
        if day and guesses.all_numbers(day.column) and not names_week(date.name):
            day.role = "day"
    elif table == "demand" and not date:
        for use in free:
            if is_month(use.name):
                year.role, use.role = "year", "period"


def _find_id(uses: list[Use], table: TableName, holds_parts: Callable[[Column], bool], needed: bool) -> None:
    """The part's id among columns of which none is called so."""
    free, unnamed = [use for use in uses if not use.role], all(use.role != "name" for use in uses)
    ranked = [(rank, use) for use in free if (rank := id_sureness(use.name)) is not None]
    likely = [use for _, use in sorted(ranked, key=lambda pair: pair[0])]
    worded = [use for use in free if not guesses.all_numbers(use.column)]
    stored = next((use for use in likely + worded if holds_parts(use.column)), None)
    if not needed:
        likely = [use for use in free if use.key in ("id", "label", "query", "design")]
    elif table == "episodes":  # where `Heat No` is no part, and a handbook rightly has none
        likely = [
            use for use in likely if use.key in ("casting", "product", "component", "produto", "código", "codigo")
        ]
    elif table == "parts":  # `Material` may be the alloy, so a column in which no value repeats comes first
        likely.sort(key=lambda use: len(use.column.distinct[1]) < len(use.column.raw))
    if chosen := stored or next(iter(likely), None):
        chosen.role = "part"
        for use in free if table == "parts" and unnamed else ():
            if words(use.name) == (*words(chosen.name)[:-1], "name"):  # `Mould Name` beside `Mould No`
                use.role = "name"
