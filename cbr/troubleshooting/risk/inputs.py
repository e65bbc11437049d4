"""Designs and their defects as the learners take them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.ragged import Ragged
from memory.designs import Designs, is_commercial, with_derived

KNOTS = 129
"""Quantiles kept of each measure."""


class Inputs(NamedTuple):
    """Every row of `features` starts with 0, the constant. `ranks` (designs, measures) lie in [0, 1] or are NaN."""

    features: Ragged
    ranks: NDArray[np.float32]
    width: int

    def take(self, rows: NDArray[np.int64]) -> "Inputs":
        return Inputs(self.features.take(rows), self.ranks[rows], self.width)


@dataclass(frozen=True)
class Encoder:
    """Feature `features[i]` is input i + 1. A measure becomes its rank among cast parts, which tames outliers."""

    features: list[str]
    measures: list[str]
    knots: NDArray[np.float64]

    @classmethod
    def learn(cls, designs: Designs, most_features: int) -> Self:
        counts = designs.frequencies
        commonest = np.sort(np.argsort(-counts, kind="stable")[:most_features])
        varied = {
            name: known
            for name, values in designs.measures.items()
            if not is_commercial(name) and len(known := values[~np.isnan(values)]) and known.min() < known.max()
        }
        knots = [np.quantile(known, np.linspace(0, 1, KNOTS), method="nearest") for known in varied.values()]
        keys = [designs.feature_keys[f] for f in commonest.tolist() if counts[f]]
        return cls(keys, list(varied), np.array(knots, np.float64).reshape(-1, KNOTS))

    def one(self, keys: Iterable[str], measures: Mapping[str, float]) -> Inputs:
        known = sorted({0, *(self.places.get(key, 0) for key in keys)})
        measures = with_derived(measures) if measures else measures
        ranks = [
            np.interp(measures[name], *scale) if name in measures else np.nan for name, scale in self._scales.items()
        ]
        return Inputs(Ragged.of([known]), np.array([ranks], np.float32), len(self.features) + 1)

    def many(self, designs: Designs) -> Inputs:
        places = np.array([self.places.get(key, 0) for key in designs.feature_keys], np.int32)[designs.features]
        every = np.arange(len(designs))
        rows = np.repeat(every, np.diff(designs.starts))[places > 0]
        features = Ragged.from_pairs(np.r_[every, rows], np.r_[np.zeros_like(every), places[places > 0]], len(designs))
        ranks = np.full((len(designs), len(self.measures)), np.nan, np.float32)
        for column, (name, scale) in enumerate(self._scales.items()):
            if name in designs.measures:
                ranks[:, column] = np.interp(designs.measures[name], *scale)
        return Inputs(features, ranks, len(self.features) + 1)

    @cached_property
    def places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.features, 1)}

    @cached_property
    def _scales(self) -> dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """Each distinct knot with its rank. Tied knots share their middle rank."""
        scales = {}
        for name, knots in zip(self.measures, self.knots, strict=True):
            values, first, ties = np.unique(knots, return_index=True, return_counts=True)
            scales[name] = values, (first + (ties - 1) / 2) / (KNOTS - 1)
        return scales
