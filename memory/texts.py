"""Many short strings held as one, so that a million ids load at once and take little memory."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


def position(ascending: Any, wanted: object) -> int | None:
    """Where `wanted` stands in a sorted list, array or `Texts`, if it is there."""
    place = bisect_left(ascending, wanted)  # type: ignore[call-overload]
    return place if place < len(ascending) and ascending[place] == wanted else None


@dataclass(frozen=True, eq=False)
class Texts(Sequence[str]):
    text: str
    starts: NDArray[np.uint32]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        lengths = np.fromiter(map(len, texts), np.uint32, len(texts))
        return cls("".join(texts), np.append(np.uint32(0), lengths.cumsum(dtype=np.uint32)))

    @cached_property
    def _starts(self) -> memoryview:
        return self.starts.data  # gives plain ints, several times quicker than numpy does

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        return (self.text[start:end] for start, end in pairwise(self._starts))

    def __getitem__(self, place: Any) -> Any:
        return self.text[self._starts[place] : self._starts[place + 1]]
