"""Measures whose names carry a unit, such as `weight_g`: one rule for a table's headers and a question's measures."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from memory.vocabulary import measure_name

Dimension = Literal["mass", "length", "volume"]
STANDARD: dict[Dimension, str] = {"mass": "kg", "length": "mm", "volume": "mm**3"}

# pint takes half a second to load, so the everyday spellings, with SAP's codes, are listed here.
_USUAL: dict[Dimension, dict[str, float]] = {
    "mass": {
        "kg kgs kgm kilo kilos kilogram kilograms": 1,
        "g gr grm gram grams": 1e-3,
        "mg": 1e-6,
        "t to tne tonne tonnes": 1e3,
        "lb lbs lbr pound pounds": 0.45359237,
        "oz ounce ounces": 0.028349523125,
    },
    "length": {
        "mm mmt": 1,
        "cm cmt": 10,
        "dm": 100,
        "m mtr": 1e3,
        "um μm": 1e-3,
        'in inch inches "': 25.4,
        "ft feet foot": 304.8,
    },
    "volume": {"mm3": 1, "cm3 cc ml": 1e3, "dm3 l": 1e6, "m3": 1e9, "in3": 16387.064},
}
_WORDS: dict[Dimension, str] = {
    "mass": "weight netweight mass wt gewicht nettogewicht bruttogewicht stückgewicht rohgewicht gussgewicht peso",
    "length": "length width height depth diameter dia radius thickness thk wall bore länge laenge breite höhe hoehe "
    "tiefe durchmesser wandstärke wanddicke comprimento largura altura diâmetro diametro espessura",
    "volume": "volume volumen",
}
_SIZES = {
    "weight": "weight net_weight weight_net netweight unit_weight piece_weight part_weight mass wt net_wt unit_wt "
    "cast_weight casting_weight cast_wt gewicht nettogewicht gewicht_netto stückgewicht peso peso_líquido peso_liquido",
    "length": "length länge laenge comprimento",
    "width": "width breite largura",
    "height": "height höhe hoehe altura",
}
"""The measures that Castbook itself understands, each under its names from the surest to the least sure."""
_INITIALS = {"l": "length", "w": "width", "h": "height"}
_QUALIFIER = re.compile(r"net(to)?|gross|brutt?o|l[ií]quido|unit[aá]rio|total|overall|max|min|inner|outer|[xyz]|\d+")
_BRACKETED = re.compile(r"(.+?)_?[(\[]_?(?:in_)?([^()\[\]]+?)\.?_?[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?:_in|,)?_?[_/]_?([^_/]+?)\.?")


class Unit(NamedTuple):
    """A value in this unit, times `factor`, is in kg, mm or mm³."""

    name: str
    dimension: Dimension
    factor: float


_UNITS = {
    name: Unit(names.split()[0], dimension, factor)
    for dimension, units in _USUAL.items()
    for names, factor in units.items()
    for name in names.split()
}


def usual_unit(text: str) -> Unit | None:
    return _UNITS.get(measure_name(text).rstrip(".").replace("^", ""))


def any_unit(text: str) -> Unit | None:
    """A unit of mass, length or volume by any name that pint knows."""
    name = measure_name(text)
    if (unit := usual_unit(name)) or not (name.isascii() and name.isalpha()):
        return unit
    registry = _registry()
    for _, known, _ in registry.parse_unit_name(name)[:1]:
        for dimension, standard in STANDARD.items():
            if registry.Unit(known).is_compatible_with(standard):
                return Unit(name, dimension, registry.Quantity(1.0, name).m_as(standard))
    return None


def dimension_of(measure: str) -> Dimension | None:
    """What a measure's name says that it is: `wall` and `wall_thickness_min` are lengths, but `wall_temp` is not."""
    words = [word for word in measure.split("_") if not _QUALIFIER.fullmatch(word)]
    if words and "per" not in words:
        return next((dimension for dimension, names in _WORDS.items() if words[-1] in names.split()), None)
    return None


@lru_cache(maxsize=1 << 12)
def split_unit(measure: str) -> tuple[str, Unit | None]:
    """A stored name and its unit. An ending that merely looks like a unit, as in `force_g`, is part of the name."""
    if bracketed := _BRACKETED.fullmatch(measure):
        name, dimension = bracketed[1], dimension_of(bracketed[1])
        unit = any_unit(bracketed[2]) if dimension else usual_unit(bracketed[2])
        if unit and (unit.dimension == dimension or (not dimension and unit.name in ("mm", "cm", "in", "kg", "lb"))):
            return name, unit
    elif suffixed := _SUFFIXED.fullmatch(measure):
        name, unit = suffixed[1], usual_unit(suffixed[2])
        is_word = suffixed[2] == "to" or (suffixed[2] == "in" and name not in ("length", "width", "height", "depth"))
        if unit and unit.dimension == dimension_of(name) and not is_word:
            return name, unit
    return measure, None


def split_units(measures: Iterable[str], stored: Collection[str] = ()) -> dict[str, tuple[str, Unit | None]]:
    """`split_unit` for measures that stand together. Of two that would share a name, one keeps its own.

    Where none is called `weight`, one such as `net_weight` is, unless it is `stored` under its own name. So too for
    the length, width and height.
    """
    split = {measure: split_unit(measure) for measure in measures}
    taken = set(split)
    for measure, (name, unit) in sorted(split.items()):
        if unit and (name in taken or f"{name}_out" in taken):
            split[measure] = measure, None
        taken.add(split[measure][0])
    initials = _INITIALS if {name for name, _ in split.values()} >= set(_INITIALS) else {}
    for size, spellings in _SIZES.items():
        names = spellings.split() + [letter for letter in initials if initials[letter] == size]
        fitting = [(names.index(name), measure) for measure, (name, _) in split.items() if name in names]
        if fitting and split[measure := min(fitting)[1]][0] not in stored:
            split[measure] = size, split[measure][1]
    return split


def convert(values: Any, factor: Any) -> Any:
    """`values` times `factor`, without the noise in the last digit that would make 7 g differ from 0.007 kg."""
    with np.errstate(all="ignore"):
        product = np.multiply(values, factor)
        scale = 10.0 ** np.clip(13 - np.floor(np.log10(np.abs(product))), 0, 22)
        return np.where(np.equal(factor, 1), values, np.round(product * scale) / scale)


def in_standard_units(measures: Mapping[str, float], stored: Collection[str] = ()) -> dict[str, float]:
    """Checked measures as an import would store them: `weight_g=500` is `weight=0.5`. A `stored` name is kept."""
    split = split_units(measures, set(stored) - {"weight"}) | {
        name: (name, None) for name in measures if name in stored
    }
    return {
        name: float(convert(measures[given], unit.factor)) if unit else measures[given]
        for given, (name, unit) in split.items()
    }


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
