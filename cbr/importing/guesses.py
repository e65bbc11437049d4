"""What a column is, to judge by its header and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from cbr.importing.dates import parse_date
from cbr.importing.headers import words
from cbr.importing.numbers import parse_number
from cbr.importing.results import TableName
from cbr.importing.table import BLANKS, SAMPLE, Column, Table
from cbr.importing.words import FLAGS, OUTCOMES, STATUSES, meaning
from cbr.units import Dimension, dimension_of, split_unit, usual_unit
from memory.limits import NAME_LENGTH
from memory.store.columns import KnownColumns
from memory.vocabulary import measure_name


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_CLASSIFICATIONS = _set("ncm hs hts htsus taric unspsc eclass tariff zolltarifnummer warennummer")
_CODES = _set("code id ean gtin upc barcode zip sku codigo")
_NUMBERINGS = _set("no nr number ref serial drawing lot batch nummer zeichnungsnummer charge lote desenho")
_KINDS = _set(
    "material alloy grade class group type category family supplier vendor plant plnt process "
    "werkstoff werkstoffnummer warengruppe materialart werk lieferant liga grupo tipo familia fornecedor"
)
_PROSE = _set("description desc note notes remark remarks comment comments text name link url image photo")
_DATES = _set("date datum created updated modified timestamp")
_MONEY = _set("price cost")
_COUNTS = _set("num n count qty quantity number usage stock")
_UNIT_WORDS = _set("unit units uom un wun einheit eh gewichtseinheit unidade und um")
_OTHER_UNITS = _set("base bun bme order stock sales price purchase")
_ROW_NUMBERS = _set("x x1 index row no nr id line unnamed")
_LINK = re.compile(r"(?i)[a-z]+://|www\.|[a-z]:\\|\\\\|\S+@\S+\.\w+$|.+\.(pdf|jpe?g|png|ste?p|dwg|dxf)$")
_SLOT = re.compile(r"(.*?[^\W\d_])[\W_]*\d{1,3}")
_FEW = 20
"""In fewer rows than this, that no value repeats says nothing."""

Guess = tuple[str, str | None]


def suits(column: Column, role: str, sureness: int) -> bool:
    """Whether the cells confirm a header that may also mean something else."""
    if role == "status":
        return not column.sample or _share(column, lambda text: bool(meaning(text, STATUSES))) >= 0.5
    if not sureness or not column.sample:
        return True
    if role == "outcome":
        return _share(column, lambda text: meaning(text, OUTCOMES) is not None) >= 0.5
    if role in ("price", "per", "quantity", "poured", "scrapped"):
        return column.numeric or _share(column, parse_number) >= 0.5
    if role == "unit":
        return not all_numbers(column)
    if role == "date":
        return _share(column, parse_date) >= 0.5
    return not (role in ("name", "features", "defect", "cause", "cure", "notes", "currency") and all_numbers(column))


def all_numbers(column: Column) -> bool:
    return bool(column.sample) and (column.numeric or all(map(parse_number, column.sample)))


def holds_dates(column: Column) -> bool:
    named = not _DATES.isdisjoint(words(column.header))
    return (named or not column.numeric) and _share(
        column, lambda text: (named or not parse_number(text)) and _is_day(text)
    ) >= 0.8


def slot_stem(header: str) -> str | None:
    """`spec` for `spec1` or `Spec 10`."""
    return found[1] if (found := _SLOT.fullmatch(header)) else None


def measured_dimension(header: str) -> Dimension | None:
    return dimension_of("_".join(words(split_unit(measure_name(header))[0]))) or dimension_of("_".join(words(header)))


def unit_dimension(column: Column) -> Dimension | None:
    """What a column of units measures, by its header or else by most of its cells."""
    if named := dimension_of("_".join(word for word in words(column.header) if word not in _UNIT_WORDS)):
        return named
    seen = Counter(unit.dimension for text in column.sample if (unit := usual_unit(text)))
    return next((dimension for dimension, count in seen.items() if count * 2 >= len(column.sample)), None)


def by_content(column: Column, found: Table, table: TableName, known: KnownColumns) -> Guess:
    """The role of a column whose header names none, and the reason where that is not plain."""
    if column.header.startswith("Unnamed: ") or _numbers_rows(column, found):
        return "ignored", "it has no header" if column.header.startswith("Unnamed: ") else "it numbers the rows"
    counts_defects = bool({"defect", "defects"} & set(words(column.group))) and _is_numeric(column, found)
    if table == "parts":
        return ("ignored", "defects are imported as episodes") if counts_defects else _of_part(column, found, known)
    if table == "episodes":
        return "defect_count" if counts_defects else _of_run(column, found), None
    return "ignored", f"{table} have no such column"


def _of_run(column: Column, found: Table) -> str:
    """A heat 4712B among heats 4711 and 4712 shows that they are codes, whereas `about 1400` is a bad cell."""
    lettered = not column.numeric and any(
        re.fullmatch(r"\w*\d\w*(-\w+)*", text) and not parse_number(text) for text in column.sample
    )
    coded = lettered or _has_leading_zeros(column) or _CODES.intersection(words(column.header)[-1:])
    return "measure" if not coded and _is_numeric(column, found) else "condition"


def _of_part(column: Column, found: Table, known: KnownColumns) -> Guess:
    named, key = words(column.header), measure_name(column.header)
    last = set(named[-1:])
    if column.listed:
        return "features", None
    if key in known.labels or _CLASSIFICATIONS.intersection(named[-2:] if last & (_CODES | _NUMBERINGS) else last):
        return "feature", None
    if _holds_units(column, found):
        return "unit", None
    if found.typed and column.numeric and not last & _CODES:
        return "measure", None
    if split_unit(key)[0] in known.measures and (not column.sample or _share(column, parse_number)):
        return "measure", None
    if not column.sample:
        return ("feature", None) if _fellow_slots(column, found) else ("ignored", "it is empty")
    if _is_flag(column, found):
        return "flag", None
    if holds_dates(column):
        return "attribute", "dates"
    coded = last & (_CODES | _NUMBERINGS | _KINDS) or _has_leading_zeros(column)
    if _is_numeric(column, found) and not coded:
        return "measure", None
    if last & _KINDS:
        return "feature", None
    if _share(column, _LINK.match) >= 0.5:
        return "attribute", "links"
    if (last & (_PROSE | _MONEY) and _KINDS.isdisjoint(named[:1])) or _is_prose(column):
        return "attribute", "free text"
    if not _fellow_slots(column, found) and _is_near_unique(column, 2 if last & (_CODES | _NUMBERINGS) else _FEW):
        return "attribute", "nearly every part has its own value"
    return "feature", None


def _share(column: Column, test: Callable[[str], object]) -> float:
    cells = Counter(column.sample)
    return sum(count for text, count in cells.items() if test(text)) / max(len(column.sample), 1)


def _is_day(text: str) -> bool:
    return any(period.grain == "day" for period in parse_date(text).values())


def _is_numeric(column: Column, found: Table) -> bool:
    """Numbers, with at most some stray cells, which will be refused rather than made into features."""
    if column.numeric:
        return True
    is_size = measured_dimension(column.header) is not None

    def is_number(text: str) -> bool:
        written = parse_number(text)
        return written is not None and (is_size or not written.unit or len(written.symbol) > 1)  # 10M is a type

    share, cells = _share(column, is_number), len(column.sample)
    if is_size and (not found.typed or share >= 0.9):
        return share >= 0.5
    if found.typed:
        return share == 1 and all(is_number(text) for text in column.distinct[1] if text.casefold() not in BLANKS)
    return share >= 0.8 or (share > 0.5 and round(cells * (1 - share)) == 1)


def _has_leading_zeros(column: Column) -> bool:
    return any(re.fullmatch(r"0\d+", text) for text in column.sample)


def _is_flag(column: Column, found: Table) -> bool:
    if not all_numbers(column):
        answers = {text.casefold() for text in column.sample}
        # X beside Y is an axis, and N alone may be anything.
        return _share(column, lambda text: meaning(text, FLAGS)) >= 0.9 and not {"x", "y"} <= answers
    named = words(column.header)
    if not _is_binary(column) or not _COUNTS.isdisjoint(named) or dimension_of("_".join(named)):
        return False
    fellows = (other for other in found.columns if other is not column and _is_binary(other))
    return named[:1] in (("has",), ("is",)) or (len(found) > 1 and any(fellows))


def _is_binary(column: Column) -> bool:
    if not column.sample or not set(column.sample) <= {"0", "1", "0.0", "1.0"}:
        return False
    if column.numeric and column.values is not None:
        return bool(np.isin(np.nan_to_num(column.values), (0, 1)).all())
    return all(meaning(text, FLAGS) is not None for text in column.distinct[1])


def _holds_units(column: Column, found: Table) -> bool:
    named = set(words(column.header))
    if not named.isdisjoint(_OTHER_UNITS):
        return False
    if named.isdisjoint(_UNIT_WORDS):
        return _follows_its_measure(column, found)
    dimension = _share(column, parse_number) < 0.5 and column.sample and unit_dimension(column)
    return bool(dimension) and any(measured_dimension(c.header) == dimension for c in found.columns if c is not column)


def _follows_its_measure(column: Column, found: Table) -> bool:
    """`KG` and `G` right after a weight are its units, whatever their header. `M` alone may be a size."""
    place = found.columns.index(column)
    dimension = place and measured_dimension(found.columns[place - 1].header)
    fitting = (unit and unit.dimension == dimension for unit in map(usual_unit, set(column.sample)))
    return bool(dimension) and all(fitting) and any(len(text) > 1 for text in column.sample)


def _is_prose(column: Column) -> bool:
    pieces = [piece for text in column.sample for piece in text.split(";")]
    if sum(piece.count(" ") for piece in pieces) > 4 * len(pieces):
        return True
    longest = NAME_LENGTH - len(column.header) - 2
    return any(len(piece) > longest for text in column.distinct[1] if len(text) > longest for piece in text.split(";"))


def _is_near_unique(column: Column, least: int) -> bool:
    if len(column.sample) < least or len(set(column.sample)) < 0.9 * len(column.sample):
        return False
    pieces = [piece for text in column.sample for piece in text.split(";")]
    if len(pieces) > len(column.sample):
        return len(set(pieces)) >= 0.9 * len(pieces)
    return len(column.distinct[1]) >= 0.8 * (len(column.raw) - len(column.blank))


def _fellow_slots(column: Column, found: Table) -> bool:
    stem = slot_stem(column.header)
    return bool(stem) and any(
        other is not column and slot_stem(other.header) == stem and not all_numbers(other) for other in found.columns
    )


def _numbers_rows(column: Column, found: Table) -> bool:
    named = words(column.header)
    if len(named) != 1 or named[0] not in _ROW_NUMBERS or column is not found.columns[0] or len(found) < 2:
        return False
    head = column.at(slice(SAMPLE))
    return any(head == list(map(str, range(first, first + len(head)))) for first in (0, 1))
