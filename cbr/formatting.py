"""Numbers and messages as people read them. Importing it loads no numerical library."""

import re
from collections.abc import Callable

UNITS = {"weight": "kg", "length": "mm", "width": "mm", "height": "mm", "volume": "mm³", "density": "g/cm³"}
_FORMULA = re.compile(r"'*(?!-[0-9.]*\Z)[-=+@\t\r]")
_QUOTED_OR_OPTION = re.compile(r"""(?<!\w)'(?:[^'\\\n]|\\.)*'|"[^"\n]*"|`(\w+)`""")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def figure(value: float, digits: int = 3) -> str:
    """To so many significant digits, with no exponent at everyday sizes."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def amount(measure: str, value: float, digits: int = 3) -> str:
    return f"{figure(value, digits)} {UNITS.get(measure, '')}".rstrip()


def money(value: float, currency: str | None = None) -> str:
    return (figure(value) if 0 < abs(value) < 0.1 else f"{value:,.2f}") + (f" {currency}" if currency else "")


def percent(share: float) -> str:
    """Rounding must not make anything look impossible or certain."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:,.0%}"


def spell_options(message: str, spell: Callable[[str], str | None]) -> str:
    """A message names an option as Python does, such as `date_order`, and each interface has its own way to `spell` it.

    Users' text stands in quotes, and is left as it is.
    """
    return _QUOTED_OR_OPTION.sub(lambda found: (found[1] and spell(found[1])) or found[0], message)


def guarded(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before whatever a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
