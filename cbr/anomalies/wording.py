"""Numbers as they stand in a reason."""

import numpy as np

from memory.designs import SIDES

_UNITS = {"weight": " kg", "volume": " mm³"} | dict.fromkeys(SIDES, " mm")


def figure(value: float, digits: int = 3) -> str:
    if not 1e-9 < abs(value) < 1e15:
        return f"{value:.{digits}g}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def amount(measure: str, value: float, digits: int = 3) -> str:
    return figure(value, digits) + _UNITS.get(measure, "")


def money(value: float, currency: str | None = None) -> str:
    return (f"{value:,.2f}" if value >= 0.1 else figure(value)) + (f" {currency}" if currency else "")
