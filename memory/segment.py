"""Parts that were indexed together, with what a match shows of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs
from memory.search.index import SearchIndex
from memory.search.similarity import Scale
from memory.texts import Texts, position
from memory.vocabulary import fold


class Segment:
    """It never changes. A design is a place in it, and places follow part ids.

    `frequencies` and `measured` count the designs that have each feature and each measure.
    """

    def __init__(self, bundle: Mapping[str, Any]) -> None:
        self.bundle = bundle
        self.index = SearchIndex(bundle)
        self.parts, self.names = Texts(bundle, "part"), Texts(bundle, "name")
        self.feature_names: list[str] = bundle["feature_names"]
        self.frequencies: NDArray[np.int64] = bundle["frequencies"]
        self.measured: dict[str, int] = bundle["measured"]
        # Memory views give plain ints, several times quicker than numpy does one at a time.
        self.ids = bundle["ids"].data
        self._starts, self._features = self.index.arrays.starts.data, self.index.arrays.features.data

    @classmethod
    def build(cls, designs: Designs, scales: Mapping[str, Scale] | None = None) -> "Segment":
        return cls(
            SearchIndex.build(designs, scales).bundle()
            | Texts.bundle("part", designs.parts)
            | Texts.bundle("name", [name or "" for name in designs.names])
            | {"feature_names": designs.feature_names, "ids": designs.ids}
            | {"frequencies": designs.frequencies}
            | {"measured": {name: int(np.isfinite(values).sum()) for name, values in designs.measures.items()}}
        )

    def __len__(self) -> int:
        return len(self.parts)

    def find(self, part: str) -> int | None:
        return position(self.parts, part)

    def features(self, design: int) -> list[int]:
        return self._features[self._starts[design] : self._starts[design + 1]].tolist()

    def keys(self, design: int) -> frozenset[str]:
        return frozenset(fold(self.feature_names[feature]) for feature in self.features(design))

    @cached_property
    def spellings(self) -> dict[str, str]:
        return dict(zip(self.index.feature_keys, self.feature_names, strict=True))
