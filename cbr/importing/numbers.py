"""Numbers as people write them. A column has one decimal mark, which its cells settle together."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cbr.importing.results import Decimal
from cbr.units import Unit, usual_unit

_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "R$": "BRL"}
_CODES = "USD EUR GBP JPY CNY RMB INR KRW BRL CHF CAD AUD MXN SEK NOK DKK PLN CZK HUF TRY ZAR SAR SR RS KR"
CURRENCIES = _SIGNS | {code: code for code in _CODES.split()}
_PLAIN_UNITS = frozenset({"%", "°c", "°f", "°", "pc", "pcs", "ea", "bar", "mpa", "sec", "min"})
"""They are not converted, so one column may use only one of them."""

_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>[^-+\d\s.,()]{1,3}\.?(?<=[^.]) ?|Rs\. ?)??(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]-?)?(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<trailing>-)? ?(?P<after>[^-\d\s.,()]{1,9}3?\.?)?(?(open)\))",
    re.ASCII,
)
_FRACTION = re.compile(
    r'((?P<whole>\d+)( |-(?=.*["n])))?(?P<above>\d\d?)/(?P<below>2|4|8|16|32|64) ?(?P<unit>"|in\.?|inch|inches)?',
    re.ASCII,
)
"""Inches, as in `3 1/2"`. Without a whole number or a unit, it may be a date."""
_FORMS: dict[Decimal, re.Pattern[str]] = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_PLAIN = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("−–’", "--'")


class Written(NamedTuple):
    """A cell's value under each decimal mark, or None where that mark does not fit it."""

    point: float | None
    comma: float | None
    symbol: str = ""
    """The currency or unit beside it."""

    @property
    def unit(self) -> Unit | None:
        return usual_unit(self.symbol) if self.symbol else None

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma


def parse_number(text: str) -> Written | None:
    if len(text) > 60:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    elif text.isdigit():
        return Written(float(text), float(text))
    if (inches := _FRACTION.fullmatch(text)) and (inches["whole"] or inches["unit"]):
        length = int(inches["whole"] or 0) + int(inches["above"]) / int(inches["below"])
        return Written(length, length, "in" * bool(inches["unit"]))
    if not (found := _NUMBER.fullmatch(text)) or (found["before"] and found["after"]):
        return None
    symbol = (found["before"] or found["after"] or "").strip(". ")
    if symbol.upper() in CURRENCIES:
        symbol = CURRENCIES[symbol.upper()]
    elif found["before"] or (symbol and not usual_unit(symbol) and symbol.lower() not in _PLAIN_UNITS):
        return None
    else:
        symbol = symbol.lower()
    minuses = [found["open"], found["sign"] == "-", found["inner"], found["trailing"]]
    if (minus := sum(map(bool, minuses))) > 1:
        return None
    digits, exponent = found["digits"], found["exponent"] or ""

    def value(mark: Decimal) -> float | None:
        grouped = exponent and {"point": ",", "comma": "."}[mark] in digits
        if grouped or not _FORMS[mark].fullmatch(digits):
            return None
        return float("-" * minus + digits.translate(_PLAIN[mark]) + exponent)

    written = Written(value("point"), value("comma"), symbol)
    return None if written.point is None and written.comma is None else written


def shown_marks(cells: Iterable[Written | None]) -> Counter[Decimal]:
    """How many cells can be read with only one decimal mark, for each mark."""
    return Counter("comma" if cell.point is None else "point" for cell in cells if cell and None in cell[:2])
