"""What a header says of its column."""

import re
import unicodedata
from functools import lru_cache

from cbr.importing.names import NAMES
from cbr.importing.results import ROLES, TableName

_PLACES = {
    role: {name.replace(" ", ""): place for place, name in enumerate(names.split(","))} for role, names in NAMES.items()
}
_SIZES = frozenset({"weight", "length", "width", "height"})
_ID_ENDINGS = frozenset({"id", "no", "nr", "number", "code", "ref"})
_LAST_RESORTS = ("codigo", "material", "casting", "product", "produto", "component", "id", "row labels")
_NOT_PER_PIECE = re.compile(
    r"(?i)(/|(per|je|pro|por)[\s_])\s*(kg|g|lb|t|to|ton|tonne|cwt|m|ft)\b"
    r"|\(p\)|\b(pence|cents?|ct|teur|k€)|[(\[$£€']000"
)
"""A price by weight or length, or one that is not in whole units of its currency."""
_PRICE_TERMS = re.compile(
    r"(?i)[\s_/]((per|je|pro|por)[\s_]*)?(\d+|pc|pcs|piece|unit|each|stück|peça)\b.*"
    r"|[\s_](in )?(usd|eur|gbp|brl)\b|R\$"
)
_WEIGHED = re.compile(r"(?i)[(\[](kg|lbs?|t|tons?|tonnes?)[)\]]")
_TAG = re.compile(r"(.*\S)\s*\[(\w+)\]", re.DOTALL)


@lru_cache(maxsize=1 << 14)
def words(header: str) -> tuple[str, ...]:
    """`Part No.`, `part_no` and `partNo` are all ("part", "no"). Brackets, which hold units, are left out."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", header[:200]) if not unicodedata.combining(char))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*?[)\]]", " ", plain).replace("#", " no ")
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(maxsize=1 << 14)
def sureness(header: str, role: str) -> int | None:
    """0 for the role's own name, more for a looser one, and None where the header does not name the role."""
    if role == "price":
        if _NOT_PER_PIECE.search(header):
            return None
        header = _PRICE_TERMS.sub("", header)
    if role in ("poured", "scrapped", "quantity") and "%" in header:
        return None
    if role in ("poured", "scrapped") and _WEIGHED.search(header):
        return None
    return _PLACES.get(role, {}).get("".join(words(header)))


def id_sureness(header: str) -> int | None:
    """The same for a column that may be the part's id where nothing better is, such as `Material` or `mould_no`."""
    found = words(header)
    if (name := " ".join(found)) in _LAST_RESORTS:
        return _LAST_RESORTS.index(name)
    return len(_LAST_RESORTS) if len(found) > 1 and found[-1] in _ID_ENDINGS else None


def period_text(header: str) -> str:
    """`Mar-24` of `Demand Mar-24`, and `03.2024` of SAP's `M 03.2024`."""
    return re.sub(r"(?i)^(qty|quantity|demand|sales|usage|m)[ _]|[ _](qty|quantity)$", "", header)


def split_tag(header: str, table: TableName) -> tuple[str, str | None]:
    """`cad [features]` states its own role."""
    tagged = _TAG.fullmatch(header)
    return (tagged[1], tagged[2].lower()) if tagged and tagged[2].lower() in ROLES[table] else (header, None)


def familiar_roles(cells: list[str], table: TableName) -> set[str]:
    """What a row's cells would name if it were the header."""
    return {role for cell in cells if 0 < len(cell) < 80 for role in _familiar(cell, table)}


@lru_cache(maxsize=1 << 14)
def _familiar(cell: str, table: TableName) -> frozenset[str]:
    if re.search(r"[,;|\t]", cell):
        return frozenset()
    name = "".join(words(cell))
    roles = [role for role in ROLES[table] if name in _PLACES.get(role, ()) and role != "unit"]
    roles += [*_SIZES.intersection(words(cell)[:1]), *filter(None, split_tag(cell, table)[1:])]
    return frozenset(roles + ["part"] * (id_sureness(cell) is not None))
