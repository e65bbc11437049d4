"""Many designs as arrays: the form in which searches, models and analyses take them."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SIDES = ("length", "width", "height")
_COMMERCIAL = frozenset({"price", "cost", "spend", "quantity", "qty", "moq", "usage", "demand", "stock"})
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Value = TypeVar("Value", float, NDArray[np.float64])


@dataclass(frozen=True)
class Designs:
    """Revisions of parts, in order of part id, with aliases applied.

    Row i has the features `features[starts[i]:starts[i + 1]]`, ascending. They index `feature_keys`, which is sorted,
    and `feature_names`, the user's spellings. `measures` holds NaN where a part lacks one.
    """

    ids: NDArray[np.int64]
    parts: Sequence[str]
    names: Sequence[str | None]
    feature_keys: list[str]
    feature_names: list[str]
    starts: NDArray[np.int64]
    features: NDArray[np.int32]
    measures: dict[str, NDArray[np.float64]]

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """How many designs have each feature."""
        counts = np.zeros(len(self.feature_keys), np.int64)
        np.add.at(counts, self.features, 1)  # bincount would first copy them all as 64-bit numbers
        return counts

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """Equal for designs with the same features and physical measures."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.starts))
        total = np.bincount(rows, word_hashes(self.feature_keys)[self.features], len(self)).astype(np.uint64)
        for name, values in physical(self.measures).items():
            bits = np.nan_to_num(values).view(np.uint64)
            total += ~np.isnan(values) * (((bits ^ bits >> 32) + 1) * np.uint64(2 * word_hashes([name])[0] + 1))
        return total

    def measures_of(self, row: int) -> dict[str, float]:
        return {name: float(values[row]) for name, values in self.measures.items() if not np.isnan(values[row])}

    def select(self, rows: NDArray[np.int64]) -> "Designs":
        """These rows, which must ascend. Features keep their numbers."""
        if len(rows) == len(self):
            return self
        wanted = np.zeros(len(self), bool)
        wanted[rows] = True
        sizes = np.diff(self.starts)
        return replace(
            self,
            ids=self.ids[rows],
            parts=[self.parts[row] for row in rows.tolist()],
            names=[self.names[row] for row in rows.tolist()],
            starts=np.concatenate([[0], np.cumsum(sizes[rows])]),
            features=self.features[np.repeat(wanted, sizes)],
            measures={name: values[rows] for name, values in self.measures.items()},
        )

    def feature_matrix(self) -> "csr_array":
        """Ones and zeros, of shape (designs, features)."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.features), np.float32)
        return csr_array((ones, self.features, self.starts), shape=(len(self), len(self.feature_keys)))


def with_derived(measures: Mapping[str, Value]) -> dict[str, Value]:
    """The measures of one part or of many, with the box's `volume` (mm³) and `density` (g/cm³) where they lack them."""
    found = {name: np.asarray(values, np.float64) for name, values in measures.items()}

    def fill(name: str, derived: NDArray[np.float64]) -> None:
        given = found.get(name, np.float64("nan"))
        filled = np.where(np.isnan(given) & np.isfinite(derived), derived, given)
        if not np.isnan(filled).all():
            found[name] = filled

    with np.errstate(all="ignore"):
        if all(side in found for side in SIDES):
            fill("volume", found["length"] * found["width"] * found["height"])
        if "weight" in found and "volume" in found:
            fill("density", found["weight"] / found["volume"] * 1e6)
    return {name: values if values.ndim else values.item() for name, values in found.items()}  # type: ignore[misc]


def is_commercial(measure: str) -> bool:
    """Whether a measure tells how a part is bought or used, rather than what it is like."""
    return not _COMMERCIAL.isdisjoint(measure.split("_"))


def physical(measures: Mapping[str, Any]) -> dict[str, Any]:
    """The measures that tell what a part is like, without those that tell how it is bought or used."""
    return {name: value for name, value in measures.items() if not is_commercial(name)}


def word_hashes(words: Iterable[str]) -> Floats:
    """Whole numbers below 2³², so that their sums are exact in any order."""
    return np.array([zlib.crc32(word.encode()) for word in words], np.float64)
