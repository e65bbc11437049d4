"""Measures from the columns of a parts table, in kg and mm."""

import numpy as np

from cbr.importing.guesses import measured_dimension, unit_dimension
from cbr.importing.headers import words
from cbr.importing.reading import Reading
from cbr.importing.roles import SIZES, Use
from cbr.importing.rows import Fields, add_field, changed
from cbr.importing.table import BLANKS, Floats, Texts
from cbr.units import Dimension, Unit, any_unit, convert, dimension_of, split_unit, split_units, usual_unit
from memory import limits


def read_measures(reading: Reading) -> Fields:
    uses = reading.all("measure", *SIZES)
    if len(uses) > limits.MEASURES:
        reading.fail(None, f"has {len(uses):,} numeric columns, and the limit is {limits.MEASURES}")
    split = split_units((use.role if use.role in SIZES else use.key for use in uses), reading.known.measures)
    fields: Fields = {}
    for use in uses:
        if use.role in SIZES:
            name, unit = use.role, split_unit(use.key)[1] or usual_unit("".join(use.key.split("_")[-1:]).strip("()[]"))
        else:
            name, unit = (use.key, None) if use.literal else split[use.key]
        use.stored_as = name
        if not use.given_unit and (earlier := reading.layout.units.get(use.key)):
            use.given_unit = earlier
            reading.table.notes.append(
                f"{use.name!r} is read in {earlier}, as it was in the last file with these headers"
            )
        stated = any_unit(use.given_unit or "") or unit or (any_unit(use.column.unit) if dimension_of(name) else None)
        add_field(reading, fields, "measure", use, _converted(reading, use, stated))
        if not use.unit and not use.literal and not reading.layout.since:
            _ask_for_unit(reading, use)
    return fields


def _ask_for_unit(reading: Reading, use: Use) -> None:
    """A file with other headers may come from the same system, or from another."""
    if (earlier := any_unit(reading.known.units.get(use.key, ""))) and earlier.factor != 1:
        reading.fail(use, f"had the unit {earlier.name} in a file with other headers; give its unit with `units`")


def _converted(reading: Reading, use: Use, stated: Unit | None) -> Floats:
    """A unit beside the number comes first, then the unit column's, then the one that is stated for all."""
    dimension = dimension_of(use.role) or measured_dimension(use.name) or (stated and stated.dimension)
    if stated and stated.dimension != dimension:
        reading.fail(use, f"{stated.name} is not a unit of {dimension}")
    if not dimension and not any(map(_unit_beside, use.column.sample)):
        return reading.numbers(use)
    values, written = reading.amounts(use)
    if dimension and not use.literal and (column := _unit_column(reading, use, dimension, stated)):
        cells = column.column.each(lambda text: "" if text.casefold() in BLANKS else text)
        written = cells if written is None else np.where(written == "", cells, written)
        column.note = f"{column.note}, {use.name}" if column.note else f"for {use.name}"
    if written is None:
        use.unit = stated and stated.name
        return convert(values, stated.factor) if stated else values
    return convert(values, _factors(reading, use, values, written, dimension, stated))


def _factors(
    reading: Reading, use: Use, values: Floats, written: Texts, dimension: Dimension | None, stated: Unit | None
) -> Floats:
    given = ~np.isnan(values)
    units = {text: any_unit(text) if text else stated for text in dict.fromkeys(written[given])}
    dimension = dimension or next((unit.dimension for unit in units.values() if unit), None)
    fitting = {text: unit for text, unit in units.items() if unit and unit.dimension == dimension}
    factors = {text: unit.factor for text, unit in fitting.items()}
    if set(factors.values()) <= {1}:  # a bare number among kilograms is in kilograms; among grams, who knows
        factors.setdefault("", 1)
    use.unit = ", ".join(dict.fromkeys(unit.name for unit in fitting.values())) or None
    each = changed(written, factors.get).astype(float)
    each[(values == 0) & (written == "")] = 1  # an ERP writes 0 without a unit
    reading.refuse(
        given & np.isnan(each),
        use,
        lambda row: f"{written[row]!r} is not a unit of {dimension}" if written[row] else "has no unit, as others have",
    )
    return each


def _unit_beside(text: str) -> bool:
    return bool(usual_unit(text.lstrip("+-0123456789., ")))


def _unit_column(reading: Reading, use: Use, dimension: Dimension, stated: Unit | None) -> Use | None:
    """The one that names the measure, or else the next one of its dimension to the right, or else to the left."""
    place = reading.uses.index
    columns = [other for other in reading.all("unit") if unit_dimension(other.column) == dimension]
    columns.sort(key=lambda other: (place(other) < place(use), abs(place(other) - place(use))))
    named = [other for other in columns if set(words(use.name)) < set(words(other.name))]
    return next(iter(named if named or stated else columns), None)
