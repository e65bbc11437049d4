"""The cast designs: an indexed snapshot, and a small second index over those written since."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.ragged import Ragged
from memory.designs import Designs, is_commercial
from memory.search.index import Mask, SearchIndex
from memory.search.similarity import Query
from memory.store.derived import Bundle

Flags = NDArray[np.bool_]
Among = tuple[Mask, ...]
"""Some of the cases, as a mask for each index."""


@dataclass(frozen=True)
class Cases:
    """A case is a place in `blocks`, counted through them. Only those that are `live` are on record."""

    blocks: tuple[tuple[Designs, SearchIndex], ...]
    live: Flags
    stamps: NDArray[np.uint64]
    """Differ whenever the id, features or measures of two cases do."""

    @classmethod
    def build(cls, designs: Designs) -> Self:
        return cls(((designs, SearchIndex.build(designs)),), np.ones(len(designs), bool), _stamps(designs))

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        index = SearchIndex(bundle)
        labels = (bundle[name] for name in ("ids", "parts", "names", "feature_keys", "feature_names"))
        measures = dict(zip(index.scales, index.arrays.values, strict=True))
        designs = Designs(*labels, bundle["starts"], bundle["features"], measures)  # type: ignore[call-arg]
        return cls(((designs, index),), np.ones(len(designs), bool), bundle["stamps"])

    def bundle(self) -> Bundle:
        ((designs, index),) = self.blocks
        labels = {name: getattr(designs, name) for name in ("ids", "parts", "names", "feature_names")}
        return index.bundle() | labels | {"stamps": self.stamps}

    def replacing(self, parts: Collection[str], recent: Designs) -> "Cases":
        """This snapshot with the cases of `parts` as `recent` has them."""
        ((_, index),) = self.blocks
        live = np.r_[self.live, np.ones(len(recent), bool)]
        live[[case for part in parts for case in self.of_part(part)]] = False
        more = ((recent, SearchIndex.build(recent, index.scales)),) if len(recent) else ()
        return Cases(self.blocks + more, live, np.r_[self.stamps, _stamps(recent)])

    @cached_property
    def count(self) -> int:
        return int(self.live.sum())

    @cached_property
    def parts(self) -> list[str]:
        return [part for designs, _ in self.blocks for part in designs.parts]

    def locate(self, case: int) -> tuple[Designs, int]:
        first = self.blocks[0][0]
        return (first, case) if case < len(first) else (self.blocks[1][0], case - len(first))

    def of_part(self, part: str) -> list[int]:
        found: list[int] = []
        offset = 0
        for designs, _ in self.blocks:
            found += range(offset + bisect_left(designs.parts, part), offset + bisect_right(designs.parts, part))
            offset += len(designs)
        return [case for case in found if self.live[case]]

    def features_of(self, case: int) -> list[str]:
        """As keys."""
        designs, row = self.locate(case)
        return [designs.feature_keys[f] for f in Ragged(designs.starts, designs.features).row(row).tolist()]

    def measures_of(self, case: int) -> dict[str, float]:
        """The physical ones."""
        designs, row = self.locate(case)
        return {name: value for name, value in designs.measures_of(row).items() if not is_commercial(name)}

    def query_of(self, case: int) -> Query:
        """The question that was asked, or might have been, before this case was cast."""
        return Query(self.features_of(case), self.measures_of(case))

    def among(self, chosen: Flags) -> Among:
        pieces = self._by_block(chosen & self.live)
        return tuple(index.mask(np.flatnonzero(piece)) for _, index, piece in pieces)

    def nearest(
        self, query: Query, limit: int, among: Among | None = None, leave_out: Collection[int] = ()
    ) -> tuple[list[int], list[float]]:
        """The most similar cases and their similarities: best first, ties by part id."""
        if leave_out:
            cases, similarities = self.nearest(query, limit + len(leave_out), among)
            kept = [place for place, case in enumerate(cases) if case not in leave_out][:limit]
            return [cases[place] for place in kept], [similarities[place] for place in kept]
        masks = among or self._all
        cases, similarities = self.blocks[0][1].search(query, limit, masks[0])
        if len(self.blocks) == 1:
            return cases, similarities
        rows, more = self.blocks[1][1].search(query, limit, masks[1])
        found = zip(cases + [len(self.blocks[0][0]) + row for row in rows], similarities + more, strict=True)
        best = sorted(found, key=lambda pair: (-pair[1], self.parts[pair[0]]))[:limit]
        return [case for case, _ in best], [similarity for _, similarity in best]

    @cached_property
    def feature_names(self) -> dict[str, str]:
        """The user's spelling of each feature that was cast, by its key."""
        names: dict[str, str] = {}
        for designs, _, live in self._by_block(self.live):
            used = np.bincount(designs.features[live.repeat(np.diff(designs.starts))])
            names.update((designs.feature_keys[f], designs.feature_names[f]) for f in np.flatnonzero(used).tolist())
        return names

    @cached_property
    def measure_ranges(self) -> dict[str, tuple[float, float]]:
        ranges: dict[str, tuple[float, float]] = {}
        for designs, _, live in self._by_block(self.live):
            for name, values in designs.measures.items():
                if len(known := values[live & ~np.isnan(values)]):
                    ends = [float(known.min()), float(known.max()), *ranges.get(name, ())]
                    ranges[name] = min(ends), max(ends)
        return ranges

    def gap(self, measure: str, one: float, other: float) -> float:
        """How far apart two values are on the scale of the search, where 1 halves their closeness."""
        scale = next(index.scales[measure] for _, index in self.blocks if measure in index.scales)
        return abs(float(scale.position(one) - scale.position(other)))

    @cached_property
    def lists(self) -> set[str]:
        """The columns of which some cast part has two features `column: …`, so that one does not replace another."""
        found: set[str] = set()
        for designs, _, live in self._by_block(self.live):
            named = np.array([key[: key.find(":") + 1] for key in designs.feature_keys], object)
            columns, numbers = np.unique(named, return_inverse=True)
            owners, column = Ragged(designs.starts, designs.features).owners(), numbers[designs.features]
            # Keys are sorted, so the features of one column stand side by side.
            twice = (owners[1:] == owners[:-1]) & (column[1:] == column[:-1]) & live[owners[1:]]
            found.update(name[:-1] for name in columns[np.unique(column[1:][twice])])
        return found

    @cached_property
    def _all(self) -> Among:
        return self.among(self.live)

    def _by_block(self, flags: Flags) -> list[tuple[Designs, SearchIndex, Flags]]:
        pieces = np.split(flags, [len(self.blocks[0][0])])
        return [(*block, piece) for block, piece in zip(self.blocks, pieces, strict=False)]


def word_stamps(words: Iterable[str]) -> NDArray[np.float64]:
    """Whole numbers below 2³², so that their sums are exact in any order."""
    return np.array([zlib.crc32(word.encode()) for word in words], np.float64)


def contents(designs: Designs) -> NDArray[np.uint64]:
    """Equal for designs with the same features and physical measures."""
    owners = Ragged(designs.starts, designs.features).owners()
    total = np.bincount(owners, word_stamps(designs.feature_keys)[designs.features], len(designs)).astype(np.uint64)
    for (name, values), stamp in zip(designs.measures.items(), word_stamps(designs.measures), strict=True):
        if not is_commercial(name):
            bits = np.nan_to_num(values).view(np.uint64)
            total += ~np.isnan(values) * (((bits ^ bits >> 32) + 1) * np.uint64(2 * stamp + 1))
    return total


def _stamps(designs: Designs) -> NDArray[np.uint64]:
    return contents(designs) + designs.ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
