"""Rows of whole numbers that differ in length, in two flat arrays."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Ragged(NamedTuple):
    """Row i is `items[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]

    @classmethod
    def from_pairs(cls, rows: NDArray[np.integer], items: NDArray[np.integer], height: int) -> "Ragged":
        """Each row's distinct items, ascending."""
        pairs = np.sort(rows.astype(np.int64) << 32 | items)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        return cls(np.r_[0, np.bincount(pairs >> 32, minlength=height).cumsum()], (pairs & 0xFFFFFFFF).astype(np.int32))

    @classmethod
    def grouping(cls, rows: NDArray[np.integer], items: NDArray[np.integer], height: int) -> "Ragged":
        """Each row's items, in the order given."""
        order = np.argsort(rows, kind="stable")
        return cls(np.r_[0, np.bincount(rows, minlength=height).cumsum()], items[order].astype(np.int32))

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def row(self, row: int) -> NDArray[np.int32]:
        return self.items[self.starts[row] : self.starts[row + 1]]

    def owners(self) -> NDArray[np.int64]:
        """The row of each item."""
        return np.arange(self.height).repeat(self.starts[1:] - self.starts[:-1])

    def take(self, rows: NDArray[np.integer]) -> "Ragged":
        return Ragged(*_take(self.starts, self.items, rows.astype(np.int64, copy=False)))

    def matrix(self, width: int) -> "csr_array":
        """True where a row has an item."""
        from scipy.sparse import csr_array

        return csr_array((np.ones(len(self.items), bool), self.items, self.starts), (self.height, width))


@kernel
def _take(starts: NDArray[np.int64], items: NDArray[np.int32], rows: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """Compiled, because a prediction takes a few rows several times, and numpy would need seven calls for each."""
    new_starts = np.zeros(len(rows) + 1, np.int64)
    for place, row in enumerate(rows):
        if not 0 <= row < len(starts) - 1:
            raise IndexError("no such row")
        new_starts[place + 1] = new_starts[place] + starts[row + 1] - starts[row]
    taken = np.empty(new_starts[-1], items.dtype)
    for place, row in enumerate(rows):
        for at in range(starts[row + 1] - starts[row]):
            taken[new_starts[place] + at] = items[starts[row] + at]
    return new_starts, taken
