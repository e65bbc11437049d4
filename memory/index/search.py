"""The search index: built from designs, stored as arrays, and asked for the best matches to a query."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs
from memory.index import kernels
from memory.index.bitmaps import TILE, invert
from memory.index.similarity import Query, Scale, exact_weight

Mask = NDArray[np.uint64]
"""A bit for each design, in the index's own order."""

_COMMON = 1 / 256
"""A feature this frequent gets a bitmap. Rarer ones keep a list of rows, which bounds the memory they take."""
_NO_WEIGHTS, _NO_LIMITS = np.empty(0), np.empty((0, 5))
_NO_MEASURES, _NO_TARGETS = np.empty(0, np.int64), np.empty(0, np.float32)


class _Arrays(NamedTuple):
    """A design is a place in the `Designs`; a row is a place in the index's own order, padded to whole tiles."""

    starts: NDArray[np.int64]  # by design
    features: NDArray[np.int32]
    order: NDArray[np.int32]  # the design in each row
    sizes: NDArray[np.int16]  # by row
    tiles: NDArray[np.int64]  # (tiles, 3)
    bitmaps: NDArray[np.uint64]  # (common features, words)
    slots: NDArray[np.int32]  # each feature's bitmap, or -1
    posting_starts: NDArray[np.int64]
    postings: NDArray[np.int32]  # the rows of the features without a bitmap
    values: NDArray[np.float64]  # (measures, designs)
    positions: NDArray[np.float32]  # (measures, rows)
    word_boxes: NDArray[np.float32]  # (measures, 3, words)
    tile_boxes: NDArray[np.float32]  # (measures, 3, tiles)


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """Finds exactly what a plain scan would. It never changes, so threads may share it."""

    arrays: _Arrays
    feature_keys: list[str]
    scales: dict[str, Scale]

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        return {key: feature for feature, key in enumerate(self.feature_keys)}

    @cached_property
    def _measure_ids(self) -> dict[str, int]:
        return {name: measure for measure, name in enumerate(self.scales)}

    @cached_property
    def everything(self) -> Mask:
        return self._bits(slice(len(self)))

    def __len__(self) -> int:
        return len(self.arrays.order)

    @classmethod
    def build(cls, designs: Designs, scales: Mapping[str, Scale] | None = None) -> "SearchIndex":
        """Index `designs`. Given another index's `scales`, the similarities of the two can be compared."""
        count, padded = len(designs), -(-len(designs) // TILE) * TILE
        scales = {name: (scales or {}).get(name) or Scale.fit(values) for name, values in designs.measures.items()}
        values = np.array(list(designs.measures.values())).reshape(len(scales), count)
        positions = _positions(values, scales)
        sizes = np.diff(designs.starts).astype(np.int16)
        order = _row_order(sizes, positions[:, :count]).astype(np.int32)
        sizes, positions[:, :count] = sizes[order], positions[:, order]

        common = designs.frequencies >= padded * _COMMON
        slots = np.where(common, common.cumsum() - 1, -1).astype(np.int32)
        posting_starts = np.append(0, np.where(common, 0, designs.frequencies).cumsum())
        bitmaps, postings = np.zeros((common.sum(), padded // 64), np.uint64), np.empty(posting_starts[-1], np.int32)
        invert(designs.starts, designs.features, order, slots, posting_starts.copy(), bitmaps, postings)

        firsts = np.arange(0, count, TILE)
        tiles = np.stack([sizes[firsts], np.maximum.reduceat(sizes, firsts), np.minimum.reduceat(order, firsts)], 1)
        arrays = _Arrays(
            *(designs.starts, designs.features, order, sizes, tiles.astype(np.int64), bitmaps, slots),
            *(posting_starts, postings, values, positions, _boxes(positions, 64), _boxes(positions, TILE)),
        )
        return cls(arrays, designs.feature_keys, scales)

    def rescaled(self, scales: dict[str, Scale]) -> "SearchIndex":
        """The same rows under other scales for the same measures."""
        positions = _positions(self.arrays.values[:, self.arrays.order], scales)
        arrays = self.arrays._replace(
            positions=positions, word_boxes=_boxes(positions, 64), tile_boxes=_boxes(positions, TILE)
        )
        return SearchIndex(arrays, self.feature_keys, scales)

    def mask(self, designs: NDArray[np.integer] | list[int]) -> Mask:
        """Limits a search to these designs."""
        return self._bits(self._rows[designs])

    def search(self, query: Query, limit: int, among: Mask | None = None) -> tuple[list[int], list[float]]:
        """The best designs and their similarities: best first, ties by design, none with nothing in common."""
        allowed = self.everything if among is None else among
        if allowed.shape != self.everything.shape:
            raise ValueError("the mask belongs to another index")
        if (query.require or query.exclude) and len(self):
            allowed = self._filtered(allowed, query)
        limit = min(limit, len(self))
        if limit < 1 or not self.scales.keys() >= query.ranges.keys():
            return [], []
        scores, designs = np.empty(limit), np.empty(limit, np.int64)
        asked = (*self._feature_terms(query), *self._measure_terms(query))
        found = kernels.best_designs(*self.arrays, allowed, *asked, scores, designs)
        return designs[:found].tolist(), scores[:found].tolist()

    def _feature_terms(self, query: Query) -> tuple[NDArray[np.int64], tuple, NDArray[np.float64]]:
        ids = self.feature_ids
        if not query.weights or not query.features:
            flat = [number for key in query.features if key in ids for number in (ids[key], 1)]
            terms = (len(flat) // 2, float(len(query.features) or 1), 1.0, 1, 0)
            return np.array(flat, np.int64).reshape(-1, 2), terms, _NO_WEIGHTS
        given = {key: exact_weight(weight) for key, weight in query.weights.items()}
        own = {key: given.get(key, 1.0) for key in query.features}
        known = {ids[key]: weight for key, weight in own.items() if weight and key in ids}
        # The counters only bound the shared weight, so a few bits of each weight are enough.
        unit = 2.0 ** math.ceil(math.log2(max(known.values(), default=1) / 16))
        units = [math.ceil(weight / unit) for weight in known.values()]
        divisor = math.gcd(*units) or 1
        weights = np.ones(len(ids) + 1)
        others = {ids[key]: weight for key, weight in given.items() if key in ids and ids[key] not in known}
        weights[list(others)] = list(others.values())
        weights[list(known)] = [-weight for weight in known.values()]
        light = sum(weight < 1 for weight in others.values())
        terms = (len(known), sum(own.values()) or 1.0, unit * divisor, min(units, default=1) // divisor, light)
        pairs = [(feature, count // divisor) for feature, count in zip(known, units, strict=True)]
        return np.array(pairs, np.int64).reshape(-1, 2), terms, weights

    def _measure_terms(self, query: Query) -> tuple[NDArray[np.int64], NDArray[np.float32], tuple, NDArray[np.float64]]:
        measures, targets, limits = _NO_MEASURES, _NO_TARGETS, _NO_LIMITS
        if query.measures:
            known = sorted(query.measures.keys() & self.scales.keys())
            measures = np.array([self._measure_ids[name] for name in known], np.int64)
            targets = np.array([self.scales[name].position(query.measures[name]) for name in known], np.float32)
        if query.ranges:
            # The positions only rule out boxes, so they may be a little wide; values decide.
            limits = np.array(
                [
                    [self._measure_ids[name], *ends, *self.scales[name].position(ends) + np.array([-1e-3, 1e-3])]
                    for name, ends in query.ranges.items()
                ]
            )
        return (
            measures,
            targets,
            (query.feature_share, len(query.measures), len(query.measures) - len(measures)),
            limits,
        )

    def _filtered(self, allowed: Mask, query: Query) -> Mask:
        for key in query.require:
            allowed = allowed & self._having(key)
        for key in query.exclude:
            allowed = allowed & ~self._having(key)
        return allowed

    def _having(self, key: str) -> Mask:
        arrays, feature = self.arrays, self.feature_ids.get(key)
        if feature is None:
            return np.zeros_like(self.everything)
        if arrays.slots[feature] >= 0:
            return arrays.bitmaps[arrays.slots[feature]]
        return self._bits(arrays.postings[arrays.posting_starts[feature] : arrays.posting_starts[feature + 1]])

    def _bits(self, rows: NDArray[np.int32] | slice) -> Mask:
        flags = np.zeros(len(self.arrays.tiles) * TILE, bool)
        flags[rows] = True
        return np.packbits(flags, bitorder="little").view("<u8")

    @cached_property
    def _rows(self) -> NDArray[np.int32]:
        """The row of each design."""
        rows = np.empty(len(self), np.int32)
        rows[self.arrays.order] = np.arange(len(self), dtype=np.int32)
        return rows


def _positions(values: NDArray[np.float64], scales: Mapping[str, Scale]) -> NDArray[np.float32]:
    """Padded with NaN to whole tiles."""
    positions = np.full((len(scales), -(-values.shape[1] // TILE) * TILE), np.nan, np.float32)
    for measure, scale in enumerate(scales.values()):
        positions[measure, : values.shape[1]] = scale.position(values[measure])
    return positions


def _row_order(sizes: NDArray[np.int16], positions: NDArray[np.float32]) -> NDArray[np.int64]:
    """By set size, then along a Z curve through the best-filled measures, which keeps the boxes of rows small."""
    if len(sizes) <= TILE or not len(positions):
        return np.argsort(sizes, kind="stable")
    chosen = np.argsort(np.isnan(positions).sum(axis=1), kind="stable")[:6]
    levels = np.arange(256, dtype=np.int64)
    spread = sum((levels >> bit & 1) << bit * len(chosen) for bit in range(8))
    keys = sizes.astype(np.int64) << 48
    for shift, column in enumerate(positions[chosen]):
        edges = np.sort(column[:: max(len(column) // 10_000, 1)])  # blanks sort last, and so stay together
        edges = edges[np.arange(1, 256) * len(edges) // 256]
        keys |= np.take(spread, np.searchsorted(edges, column)) << shift
    return np.argsort(keys, kind="stable")


def _boxes(positions: NDArray[np.float32], rows: int) -> NDArray[np.float32]:
    groups = positions.reshape(len(positions), positions.shape[1] // rows, rows)
    low, high = np.fmin.reduce(groups, axis=2, initial=np.inf), np.fmax.reduce(groups, axis=2, initial=-np.inf)
    return np.stack([low, high, np.isnan(groups).any(axis=2)], axis=1)
