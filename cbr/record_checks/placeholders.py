"""Values that were typed only to fill a field."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.preparation import PHYSICAL
from memory.designs import SIDES, Floats

_NINES = [10**digits - gap for digits in range(3, 10) for gap in (1, 0.1, 0.01, 0.001)]


def placeholders(measures: Mapping[str, Floats]) -> dict[str, NDArray[np.bool_]]:
    """For each measure, the parts with an impossible zero, a row of nines far above the rest, or a box of 1 × 1 × 1."""
    found = {}
    for name, values in measures.items():
        nines = np.isin(values, _NINES)
        rest = values[~nines & ~np.isnan(values)]
        found[name] = nines & (values > 2 * np.quantile(rest, 0.95)) if len(rest) else nines
        if name in PHYSICAL:
            found[name] |= values <= 0
    if all(side in measures for side in SIDES):
        cube = np.logical_and.reduce([measures[side] == 1 for side in SIDES])
        for side in SIDES:
            found[side] |= cube
    return found


def without_placeholders(measures: Mapping[str, Floats]) -> dict[str, Floats]:
    return {name: np.where(filler, np.nan, measures[name]) for name, filler in placeholders(measures).items()}
