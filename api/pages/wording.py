"""How values read on a page."""

import math
import re
from numbers import Real
from typing import Any

from jinja2 import Undefined

from api.context import current_book
from api.pages.forms import PAGE_ROWS
from cbr import formatting
from cbr.formatting import UNITS, counted

USUAL_MEASURES = ("length", "width", "height", "weight")
CONFIRMATIONS = {
    "saved": "Saved.",
    "deleted": "Deleted.",
    "attached": "Attached.",
    "recorded": "Recorded. Every answer now takes it into account.",
}
_FIELDS = {"columns": "Role", "with_episodes": "I accept that its episodes go too", "units": "Unit"} | dict.fromkeys(
    (
        "decimal",
        "date_order",
        "sheet",
        "encoding",
        "skip_bad_rows",
        "create_parts",
        "unit",
        "prefer",
        "repeats",
        "overwrite",
        "replace",
        "date",
    ),
    "",
)
"""The options that messages name, with the label of each one's field where that is not its name."""


def is_blank(value: Any) -> bool:
    return value is None or isinstance(value, Undefined) or (isinstance(value, float) and math.isnan(value))


def number(value: Any) -> str:
    """To four figures or so, with no exponent at everyday sizes. Text stays as it is."""
    if is_blank(value):
        return ""
    if not isinstance(value, Real):
        return str(value)
    return formatting.figure(float(value), 4).replace("-", "−")


def rough(value: Any) -> str:
    """For errors and forecasts, whose later figures mean nothing."""
    return "" if is_blank(value) else number(round(value, 1 if abs(value) < 100 else 0) + 0)


def money(value: Any) -> str:
    return "" if is_blank(value) else formatting.money(value)


def percent(share: Any) -> str:
    return "" if is_blank(share) else formatting.percent(share).replace("-", "−")


def editable(value: Any) -> str:
    """A value in full, on one line, as an input gives it back."""
    if is_blank(value):
        return ""
    return repr(value).removesuffix(".0") if isinstance(value, float) else re.sub(r"[\r\n]+", " ", str(value))


def label(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def sentence(text: str) -> str:
    """A message as a sentence, in which options have the names of the form's fields.

    It gets a capital only if it starts with a plain word, and not with an id or a file's name.
    """
    text = formatting.spell_options(text, lambda name: f"“{_FIELDS[name] or label(name)}”" if name in _FIELDS else None)
    if re.match(r"[a-z]+:? ", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."


def moment(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def natural_order(measures: dict[str, Any]) -> dict[str, Any]:
    """Length, width, height and weight first, as on a drawing."""
    return {name: measures[name] for name in USUAL_MEASURES if name in measures} | measures


FILTERS = {
    f.__name__: f for f in (number, rough, money, percent, counted, editable, label, sentence, moment, natural_order)
}
GLOBALS = {
    "UNITS": UNITS,
    "CONFIRMATIONS": CONFIRMATIONS,
    "PAGE_ROWS": PAGE_ROWS,
    "book_name": lambda: current_book().path.name,
}
