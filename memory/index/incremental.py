"""An index that follows writes: a large snapshot, and a small segment of the designs that changed since."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs, Flags, Floats, Ints, physical
from memory.index.search import Mask, SearchIndex
from memory.index.similarity import Query, Scale
from memory.ragged import Ragged
from memory.texts import Texts

Masks = tuple[Mask, ...]
"""Some of the designs, as a mask for each segment."""

_REFIT_SHARE = 0.001
"""A measure's scale is fitted again when this share of its values has changed. The scale rests on the 5% and 95%
quantiles, which fewer changes hardly move."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Designs that were indexed together, in order of part id, with how many have each feature and each measure."""

    ids: Ints
    parts: Texts
    names: Texts
    feature_names: list[str]
    frequencies: Ints
    measured: Ints
    index: SearchIndex

    @classmethod
    def build(cls, designs: Designs, scales: Mapping[str, Scale] | None = None) -> "Segment":
        index, names = SearchIndex.build(designs, scales), Texts.of([name or "" for name in designs.names])
        counts = designs.frequencies, np.isfinite(index.arrays.values).sum(axis=1)
        return cls(designs.ids, Texts.of(designs.parts), names, designs.feature_names, *counts, index)

    def __len__(self) -> int:
        return len(self.ids)

    def features(self, row: int) -> list[int]:
        starts, features = self._views
        return features[starts[row] : starts[row + 1]].tolist()

    @cached_property
    def designs(self) -> Designs:
        keys, arrays = self.index.feature_keys, self.index.arrays
        measures = dict(zip(self.index.scales, arrays.values, strict=True))
        return Designs(self.ids, self.parts, self.names, keys, self.feature_names, *arrays[:2], measures)

    @cached_property
    def spellings(self) -> dict[str, str]:
        return dict(zip(self.index.feature_keys, self.feature_names, strict=True))

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        return self.index.arrays.starts.data, self.index.arrays.features.data  # quicker than numpy for a few items


@dataclass(frozen=True, eq=False)
class DesignIndex:
    """A design is a number: first the rows of `base`, then those of `recent`. The `removed` ones are not searched."""

    base: Segment
    recent: Segment | None = None
    removed: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def updated(self, parts: Collection[str], designs: Designs) -> "DesignIndex":
        """This snapshot, with the designs of `parts` replaced by `designs`."""
        base, removed = self.base, np.array(sorted(row for part in parts for row in self.designs_of(part)), np.int64)
        scales = dict(base.index.scales)
        for (name, values), count in zip(base.designs.measures.items(), base.measured, strict=True):
            new = designs.measures.get(name, values[:0])
            if max(np.isfinite(values[removed]).sum(), np.isfinite(new).sum()) > _REFIT_SHARE * count:
                present = np.append(np.delete(values, removed), new)
                scales[name] = Scale.fit(present) if np.isfinite(present).any() else scales[name]
        if scales != base.index.scales:
            base = replace(base, index=base.index.rescaled(scales))
        return DesignIndex(base, Segment.build(designs, scales) if len(designs) else None, removed)

    def __len__(self) -> int:
        return len(self.base) + len(self.recent or ()) - len(self.removed)

    @cached_property
    def live(self) -> Flags:
        live = np.ones(len(self) + len(self.removed), bool)
        live[self.removed] = False
        return live

    def segments(self) -> Iterator[tuple[Segment, int]]:
        """Each with the number of its first design."""
        yield self.base, 0
        if self.recent:
            yield self.recent, len(self.base)

    def locate(self, design: int) -> tuple[Segment, int]:
        return (
            (self.recent, design - len(self.base)) if self.recent and design >= len(self.base) else (self.base, design)
        )

    def designs_of(self, part: str) -> list[int]:
        designs = []
        for segment, first in self.segments():
            row = bisect_left(segment.parts, part)
            while row < len(segment) and segment.parts[row] == part:
                designs.append(first + row)
                row += 1
        return [design for design in designs if self.live[design]]

    def part(self, design: int) -> str:
        segment, row = self.locate(design)
        return segment.parts[row]

    def name(self, design: int) -> str | None:
        segment, row = self.locate(design)
        return segment.names[row] or None

    def keys_of(self, design: int) -> list[str]:
        segment, row = self.locate(design)
        return [segment.index.feature_keys[feature] for feature in segment.features(row)]

    def query_of(self, design: int) -> Query:
        """A query by its features and physical measures."""
        segment, row = self.locate(design)
        return Query(self.keys_of(design), physical(segment.designs.measures_of(row)))

    def mask(self, designs: NDArray[np.integer]) -> Masks:
        """Limits a search to these designs."""
        designs = designs[self.live[designs]] if len(self.removed) else designs
        return tuple(
            s.index.mask(designs[(first <= designs) & (designs < first + len(s))] - first)
            for s, first in self.segments()
        )

    def search(
        self, query: Query, limit: int, among: Masks | None = None, leave_out: Collection[int] = ()
    ) -> tuple[list[int], list[float]]:
        """The most similar designs and their similarities: best first, ties by part id."""
        masks, wanted = among or self._live_masks, limit + len(leave_out)
        designs, similarities = self.base.index.search(query, wanted, masks[0])
        if not self.recent and not leave_out:
            return designs, similarities
        hits = list(zip(designs, similarities, strict=True))
        if self.recent:
            rows, similarities = self.recent.index.search(query, wanted, masks[1])
            hits += zip([len(self.base) + row for row in rows], similarities, strict=True)
            hits.sort(key=lambda hit: (-hit[1], self.part(hit[0])))
        hits = [hit for hit in hits if hit[0] not in leave_out][:limit]
        return [design for design, _ in hits], [similarity for _, similarity in hits]

    def frequencies(self) -> dict[str, int]:
        """How many designs have each feature, by its key."""
        counts = dict(zip(self.base.index.feature_keys, self._base_frequencies.tolist(), strict=True))
        if self.recent:
            for key, count in zip(self.recent.index.feature_keys, self.recent.frequencies.tolist(), strict=True):
                counts[key] = counts.get(key, 0) + count
        return counts

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """The user's spelling of each feature that some design has, by its key."""
        base, recent = self.base.spellings, self.recent.spellings if self.recent else {}
        gone = {self.base.index.feature_keys[f] for f in np.flatnonzero(self._base_frequencies == 0)} - recent.keys()
        if not gone and recent.keys() <= base.keys():
            return base  # the usual case, and a large vocabulary is slow to copy
        return {key: name for key, name in (base | recent).items() if key not in gone}

    @cached_property
    def measures(self) -> frozenset[str]:
        """Those that some design has."""
        counts = self.base.measured - np.isfinite(self.base.index.arrays.values[:, self.removed]).sum(axis=1)
        kept = (name for name, count in zip(self.base.index.scales, counts, strict=True) if count)
        return frozenset(kept).union(self.recent.index.scales if self.recent else ())

    def values_of(self, measure: str) -> Floats:
        """All that the designs have."""
        columns = [s.designs.measures.get(measure, np.full(len(s), np.nan)) for s, _ in self.segments()]
        values = np.concatenate(columns)[self.live]
        return values[~np.isnan(values)]

    def scale_of(self, measure: str) -> Scale:
        return next(s.index.scales[measure] for s, _ in self.segments() if measure in s.index.scales)

    @cached_property
    def _base_frequencies(self) -> Ints:
        features = Ragged(*self.base.index.arrays[:2]).take(self.removed).items
        return self.base.frequencies - np.bincount(features, minlength=len(self.base.frequencies))

    @cached_property
    def _live_masks(self) -> Masks:
        base, *recent = (segment.index.everything for segment, _ in self.segments())
        return base & ~self.base.index.mask(self.removed) if len(self.removed) else base, *recent
