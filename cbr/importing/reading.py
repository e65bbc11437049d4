"""Reading the cells of one table by their columns' roles, and keeping account of those that cannot be read."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cbr.importing.dates import Period, as_week, fitting_orders, names_week, parse_date
from cbr.importing.limits import PROBLEMS_LISTED
from cbr.importing.numbers import Written, parse_number, shown_marks
from cbr.importing.results import BadCell, Decimal, ImportOptions
from cbr.importing.roles import REPEATABLE, Use
from cbr.importing.table import BLANKS, ERRORS, Column, Floats, Mask, Places, Table, Texts, nothing, objects
from cbr.importing.words import meaning
from memory import limits
from memory.errors import InputError
from memory.store.columns import FileLayout, KnownColumns

Check = Callable[[str, str], object]
Problem = str | Callable[[int], str]
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
_NUMERIC_ROLES = {"measure", "weight", "length", "width", "height", "price", "per", "quantity", "period"}
_COUNTS = ("poured", "scrapped", "defect_count")


class Reading:
    """Text comes back as arrays with None for a blank, and numbers with NaN. So does a cell that was refused."""

    def __init__(
        self,
        table: Table,
        uses: list[Use],
        options: ImportOptions,
        known: KnownColumns,
        layout: FileLayout | None = None,
    ) -> None:
        self.table, self.uses, self.options, self.known = table, uses, options, known
        self.layout = layout or FileLayout("")
        self.settled: dict[str, Any] = {}
        """The decimal mark and the order of dates, where this file or an option has shown them."""
        self.bad: Mask = np.zeros(len(table), bool)
        self.problems: list[BadCell] = []
        self.faults: list[BadCell] = []
        """What is wrong with a whole column or file, and so cannot be skipped."""
        self._nothing = nothing(len(table))
        self.reasons: dict[int, str] = {}
        """The first problem of each bad row."""
        for role, count in Counter(use.role for use in uses).items():
            if count > 1 and role not in REPEATABLE:
                self.clash(self.all(role), f"the {role}")
        for use in uses:
            if use.role != "ignored" and not (use.key.isprintable() and 0 < len(use.key) <= limits.NAME_LENGTH):
                self.fail(use, f"a header must be a name of up to {limits.NAME_LENGTH} characters")
        for column in table.overflow:
            self.refuse(column.where(bool), None, "has more cells than the header; is a separator not in quotes?")

    def __len__(self) -> int:
        return len(self.table)

    def all(self, *roles: str) -> list[Use]:
        return [use for use in self.uses if use.role in roles]

    def one(self, role: str) -> Use | None:
        return next(iter(self.all(role)), None)

    def require(self, *roles: str) -> None:
        """One of these roles must have a column."""
        if not self.all(*roles):
            headers = ", ".join(repr(use.name[:40]) for use in self.uses[:12]) + ", …" * (len(self.uses) > 12)
            options = " or ".join(f"NAME={role}" for role in roles)
            self.fail(None, f"none of {headers} seems to be the {roles[0]}; name it with `columns`, as {options}")

    def fail(self, use: Use | None, problem: str) -> None:
        self.faults.append(BadCell(self.table.file, None, use.name if use else None, problem))

    def clash(self, uses: Sequence[Use], what: str) -> None:
        self.fail(uses[1], f"{uses[0].name!r} is {what} too; rename one, or give it another role with `columns`")

    def refuse(self, rows: Mask | Places, use: Use | None, problem: Problem) -> None:
        """`problem` is a message, or gives one for a row."""
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        self.bad[places] = True
        for count, row in enumerate(places.tolist()):
            if count < PROBLEMS_LISTED or row not in self.reasons:
                message = problem if isinstance(problem, str) else problem(row)
                self.reasons.setdefault(row, f"{use.name}: {message}" if use else message)
                if count < PROBLEMS_LISTED:
                    self.problems.append(
                        BadCell(self.table.file, int(self.table.rows[row]), use.name if use else None, message)
                    )

    def refuse_cells(self, rows: Mask | Places, use: Use, problem: str) -> None:
        self.refuse(rows, use, lambda row: f"{_quoted(use.column.text(row))} {problem}")

    def checked(self, use: Use, texts: list[str], codes: Places | None, check: Check, longest: int) -> Texts:
        """The cell of each row, given as `texts[codes]`, with None for "" and for those that `check` objects to.

        It need see only the texts that are long or not printable.
        """
        cells = objects(texts)
        if not all(texts):
            cells[cells == ""] = None
        objections = {}
        if max(map(len, texts), default=0) > longest or not (self.table.printable or all(map(str.isprintable, texts))):
            for place, text in enumerate(texts):
                try:
                    if len(text) > longest or not text.isprintable():
                        check("cell", text)
                except InputError as error:
                    objections[place], cells[place] = error.fields["cell"][0], None
        if objections:
            places = np.arange(len(self)) if codes is None else codes
            self.refuse(np.isin(places, list(objections)), use, lambda row: objections[places[row]])
        return cells if codes is None else cells[codes]

    def texts(self, use: Use | None, blanks: frozenset[str] = frozenset()) -> Texts:
        """Free text. The words of `blanks` stand for nothing, unless the column means just what it says."""
        if not use:
            return self._nothing
        codes, texts = use.column.distinct
        if blanks and not use.literal:
            texts = ["" if text[:12].casefold() in blanks else text for text in texts]
        return self.checked(use, texts, codes, limits.check_text, limits.TEXT_LENGTH)

    def ids(self, use: Use | None, *, required: bool = False) -> Texts:
        """Ids are text, always: `007` is not `7`, and `NA` is not blank."""
        if not use:
            return self._nothing
        if required:
            self.refuse(use.column.blank, use, "is empty")
        self.refuse_errors(use)
        if not use.literal and not self.table.typed:
            rounded = use.column.where(ROUNDED_ID.fullmatch, "E+")
            self.refuse_cells(rounded, use, "is an id that a spreadsheet has rounded; save the column as text")
        codes, texts = use.column.distinct
        return self.checked(use, texts, codes, limits.check_name, limits.NAME_LENGTH)

    def choices(self, use: Use | None, meanings: dict[str, str]) -> Texts:
        if not use:
            return self._nothing
        expected = " nor ".join(filter(None, dict.fromkeys(meanings.values())))
        self.refuse_cells(use.column.where(lambda text: meaning(text, meanings) is None), use, f"is neither {expected}")
        return use.column.each(lambda text: meaning(text, meanings) or None)

    def numbers(self, use: Use | None) -> Floats:
        """Numbers that have one unit or currency between them, or none."""
        values, symbols = self.amounts(use)
        if use and symbols is not None:
            use.unit = Counter(filter(None, symbols)).most_common(1)[0][0]
            self.refuse_cells((symbols != "") & (symbols != use.unit), use, f"is not in {use.unit}, as the others are")
        return values

    def amounts(self, use: Use | None) -> tuple[Floats, Texts | None]:
        """Numbers and, if any has one, the unit or currency that is written beside each."""
        if not use:
            return np.full(len(self), np.nan), None
        column, symbols = use.column, None
        if column.numeric and column.values is not None:
            values = column.values
        else:
            codes, texts = column.distinct
            written = self._written(use)
            mark = self._decimal_mark(use, written)
            values = np.array([cell and getattr(cell, mark) for cell in written], float)[codes]
            if column.values is not None:
                values = np.where(np.isnan(column.values), values, column.values)
            unread = np.array([text.casefold() not in BLANKS for text in texts], bool)[codes] & np.isnan(values)
            other_mark = np.array([cell is not None for cell in written], bool)[codes]
            self.refuse_cells(unread & ~other_mark, use, "is not a number")
            self.refuse_cells(unread & other_mark, use, f"does not fit the decimal {mark} of this column")
            if len(errors := self._errors(use)):
                rows = self.table.name_rows(errors)
                self.table.notes.append(f"spreadsheet errors in {use.name!r} were read as blank: {rows}")
            if any(cell and cell.symbol for cell in written):
                symbols = objects([cell.symbol if cell else "" for cell in written])[codes]
        huge = (values > limits.MAGNITUDE) | (values < -limits.MAGNITUDE)
        self.refuse_cells(huge & np.isinf(values), use, "is not a number")
        self.refuse_cells(huge & np.isfinite(values), use, f"is over the limit of {limits.MAGNITUDE:g}")
        return np.where(huge, np.nan, values) if huge.any() else values, symbols

    def periods(self, use: Use) -> tuple[list[str], Places, list[Period | None]]:
        """The distinct texts of the column of dates, which of them each row has, and the period that each names."""
        column = use.column
        if year := self.one("year"):
            column = _joined([each.column for each in (year, use, self.one("day")) if each])
        codes, texts = column.distinct
        periods = self.settle_dates(list(map(as_week, texts)) if names_week(use.name) else texts, use)
        unread = [not period and text.casefold() not in BLANKS for text, period in zip(texts, periods, strict=True)]
        problem = f"is not a date{f' ({use.note})' if use.note else ''}"
        self.refuse(np.array(unread, bool)[codes], use, lambda row: f"{_quoted(texts[codes[row]])} {problem}")
        return texts, codes, periods

    def dates(self, use: Use | None) -> Texts:
        """As YYYY-MM-DD. A month or week stands for its first day."""
        if not use:
            return self._nothing
        texts, codes, periods = self.periods(use)
        cells = zip(texts, periods, strict=True)
        vague = [bool(period and period.grain != "day" and not re.search(r"\d{4}", text)) for text, period in cells]
        self.refuse_cells(np.array(vague, bool)[codes], use, "lacks its day or its year")
        return objects([period and period.start.isoformat() for period in periods])[codes]

    def settle_dates(self, texts: Sequence[str], use: Use) -> list[Period | None]:
        readings = list(map(parse_date, texts))
        orders, asked = fitting_orders(readings), self.options.date_order
        order = asked if asked and any(asked in cell and len(cell) < 3 for cell in readings) else orders[0]
        if len(orders) > 1 and not asked and self.layout.date_order in orders:
            asked = self.layout.date_order
        if len(orders) > 1 and asked not in orders:
            first, second = orders[:2]
            text = next(text for text, cell in zip(texts, readings, strict=True) if cell.get(first) != cell.get(second))
            either = " or ".join(f"the {_ORDER_NAMES[each]}" for each in orders)
            self.fail(use, f"{text!r} may have {either}; say which with `date_order`: {' or '.join(orders)}")
        elif len(orders) > 1 and asked:
            order = asked
        if any(cell and len(set(map(cell.get, _ORDER_NAMES))) > 1 for cell in readings):  # type: ignore[arg-type]
            use.note, self.settled["date_order"] = _ORDER_NAMES[order], order
        return [cell.get(order) for cell in readings]

    def refuse_errors(self, use: Use | None) -> None:
        """For a column in which a blank would say something, such as that a run was sound."""
        if use and not use.literal:
            self.refuse_cells(self._errors(use), use, "is a spreadsheet error")

    def _errors(self, use: Use) -> Places:
        return use.column.where(lambda text: text.casefold() in ERRORS, "#")

    def _written(self, use: Use) -> list[Written | None]:
        """Each distinct cell as a number, apart from those that were numbers already."""
        codes, texts = use.column.distinct
        typed = np.zeros(len(texts), bool)
        if use.column.values is not None:
            typed[codes] = True
            typed[codes[np.isnan(use.column.values)]] = False
        return [None if skip else parse_number(text) for text, skip in zip(texts, typed.tolist(), strict=True)]

    def _decimal_mark(self, use: Use, written: list[Written | None]) -> Decimal:
        """The column's cells settle it; else the option, the other columns, earlier files or the format."""
        shown, asked = shown_marks(written), self.options.decimal
        doubt = next((cell for cell in written if cell and cell.ambiguous), None)
        if asked and (doubt is not None or len(shown) > 1) and (asked in shown or not shown):
            mark = asked
        elif shown:
            mark = shown.most_common(1)[0][0]
        elif doubt is None:
            return "point"
        else:
            text, (point, comma, _) = use.column.distinct[1][written.index(doubt)], doubt
            elsewhere = (use.role in _COUNTS and _marks_of_counts(written)) or self._marks_in_file
            if len(elsewhere) != 1 and self.layout.decimal:
                elsewhere = {self.layout.decimal}
            if not elsewhere and self.table.separator == "," and "," not in text:
                elsewhere = {"point"}
            if len(elsewhere) != 1:
                problem = f"{text!r} may be {point:g} or {comma:g}; say which with `decimal`: point or comma"
                self.fail(use, problem)
            mark = min(elsewhere, default="point")
        self.settled["decimal"] = mark
        if mark == "comma":
            use.note = "decimal comma"
        return mark

    @cached_property
    def _marks_in_file(self) -> set[Decimal]:
        marks: set[Decimal] = set()
        for use in self.all(*_NUMERIC_ROLES):
            marks.update(filter(None, [use.column.mark]) if use.column.numeric else shown_marks(self._written(use)))
        return marks or marks.union(*(_marks_of_counts(self._written(use)) for use in self.all(*_COUNTS)))


def _joined(pieces: list[Column]) -> Column:
    """The dates whose year, month or week, and day stand in columns of their own."""
    rows = zip(*(piece.each(str) for piece in pieces), strict=True)
    return Column("", lambda: objects(["-".join(row) if any(row) else "" for row in rows]))


def _marks_of_counts(written: list[Written | None]) -> set[Decimal]:
    """Pieces are whole, so `1.200` shows that the decimal mark is the comma. `1.000` shows nothing."""
    doubtful = [cell for cell in written if cell and cell.ambiguous]
    return {
        "comma" if (cell.point or 0) % 1 else "point"
        for cell in doubtful
        if (cell.point or 0) % 1 or (cell.comma or 0) % 1
    }


def _quoted(text: str) -> str:
    return repr(text) if len(text) <= 40 else f"{text[:40]!r}…"
