"""How values read on a page."""

import math
import re
from numbers import Real
from typing import Any

from jinja2 import Undefined

from api.context import current_book
from api.pages.forms import PAGE_ROWS
from cbr.wording import counted

USUAL_MEASURES = ("length", "width", "height", "weight")
UNITS = {"weight": "kg", "length": "mm", "width": "mm", "height": "mm", "volume": "mm³", "density": "g/cm³"}
CONFIRMATIONS = {
    "saved": "Saved.",
    "deleted": "Deleted.",
    "attached": "Attached.",
    "recorded": "Recorded. Every answer now takes it into account.",
}
_OPTION = re.compile(
    r"(?<= )--(column|decimal|date-order|sheet|encoding|skip-bad-rows|create-parts|complete)\b"
    r"(?: NAME=\w+| point or --decimal comma| [dmy]{3}(?:\|[dmy]{3})+)?"
)


def is_blank(value: Any) -> bool:
    return value is None or isinstance(value, Undefined) or (isinstance(value, float) and math.isnan(value))


def number(value: Any) -> str:
    """To four figures or so, with no exponent at everyday sizes. Text stays as it is."""
    if is_blank(value):
        return ""
    if not isinstance(value, Real):
        return str(value)
    size = abs(float(value))
    return (f"{value:,.0f}" if 1000 <= size < 1e15 else f"{value:.4g}").replace("-", "−")


def rough(value: Any) -> str:
    """For errors and forecasts, whose later figures mean nothing."""
    return "" if is_blank(value) else number(round(value, 1 if abs(value) < 100 else 0) + 0)


def money(value: Any) -> str:
    if is_blank(value):
        return ""
    return f"{value:,.2f}" if value == 0 or abs(value) >= 0.1 else number(value)


def percent(share: Any) -> str:
    """Never 0% or 100% for what only rounds to it."""
    if is_blank(share):
        return ""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:,.0%}".replace("-", "−")


def editable(value: Any) -> str:
    """A value in full, on one line, as an input gives it back."""
    if is_blank(value):
        return ""
    return repr(value).removesuffix(".0") if isinstance(value, float) else re.sub(r"[\r\n]+", " ", str(value))


def label(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def sentence(text: str) -> str:
    """A message that was worded for a terminal, as a sentence that names a form's fields in place of options.

    It gets a capital only if it starts with a plain word, and not with an id or a file's name.
    """
    text = _OPTION.sub(lambda found: f"“{'Role' if found[1] == 'column' else label(found[1].replace('-', ' '))}”", text)
    if re.match(r"[a-z]+:? ", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."


def natural_order(measures: dict[str, Any]) -> dict[str, Any]:
    """Length, width, height and weight first, as on a drawing."""
    return {name: measures[name] for name in USUAL_MEASURES if name in measures} | measures


FILTERS = {f.__name__: f for f in (number, rough, money, percent, counted, editable, label, sentence, natural_order)}
GLOBALS = {
    "UNITS": UNITS,
    "CONFIRMATIONS": CONFIRMATIONS,
    "PAGE_ROWS": PAGE_ROWS,
    "book_name": lambda: current_book().path.name,
}
