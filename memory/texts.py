"""Many short strings held as one, so that a million ids load at once and take little memory."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np


def position(ascending: Any, wanted: object) -> int | None:
    """Where `wanted` stands in a sorted list, array or `Texts`, if it is there."""
    place = bisect_left(ascending, wanted)  # type: ignore[call-overload]
    return place if place < len(ascending) and ascending[place] == wanted else None


class Texts:
    def __init__(self, bundle: Mapping[str, Any], name: str) -> None:
        self._text = bundle[f"{name} text"].tobytes().decode()
        self._starts = bundle[f"{name} starts"].data

    @staticmethod
    def bundle(name: str, texts: Sequence[str]) -> dict[str, Any]:
        lengths = np.fromiter(map(len, texts), np.uint32, len(texts))
        return {
            f"{name} text": np.frombuffer("".join(texts).encode(), np.uint8),
            f"{name} starts": np.append(np.uint32(0), lengths.cumsum(dtype=np.uint32)),
        }

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return (self._text[start:end] for start, end in pairwise(self._starts))

    def __getitem__(self, place: int) -> str:
        return self._text[self._starts[place] : self._starts[place + 1]]
