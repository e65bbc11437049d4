"""The compiled loop of the search, and the bounds by which it skips work.

Rows are ordered by the size of their feature set and cut into tiles, whose shared features are counted one tile at a
time. Only rows whose count could beat the worst match so far are looked at, and most tiles are skipped by a bound.
"""

import numpy as np
from numpy.typing import NDArray

from memory.compiled import inlined, kernel
from memory.index.bitmaps import (
    WORDS,
    count_tile,
    highest_count,
    most_shared,
    new_counters,
    pick_rows,
    picked,
    read_count,
    rows_reaching,
    take_lowest,
)
from memory.index.heap import beats, empty_heap, replace_worst, sort_heap
from memory.index.similarity import NEUTRAL

LOW, HIGH, BLANK = range(3)
"""A box around the positions of one measure: their least, their greatest, and 1 if some row lacks the measure."""
SMALLEST, LARGEST, FIRST = range(3)
"""Of a tile: the sizes of its feature sets, and the earliest of its designs, which wins ties."""

_ROUNDING = 1e-12
_AHEAD = 2  # tiles


@inlined
def _set_bound(count: int, size: int, terms: tuple) -> float:
    """The most set similarity that a set of `size` can have if its counter reads `count`. Exact without weights."""
    asked, _, _, least_units, _ = terms
    return _shared_bound(count, min(count if least_units == 1 else count // least_units, asked), size, terms)


@inlined
def _shared_bound(count: int, shared: int, size: int, terms: tuple) -> float:
    """The same, for a set that is known to have at most `shared` of the asked features."""
    _, total, unit, _, light = terms
    return min(count * unit, total) / (total + max(0, size - shared - light))


@kernel
def _box_bounds(boxes: NDArray, first: int, measures: NDArray, targets: NDArray, limits: NDArray, out: NDArray) -> None:
    """For the boxes from `first` on, the most summed closeness of any row, or -1 if none can be in the ranges."""
    for place in range(len(out)):
        out[place] = 0
    for at in range(len(measures)):
        measure, target = np.uint64(measures[at]), targets[at]
        for place in range(len(out)):
            box = np.uint64(first + place)
            gap = max(boxes[measure, LOW, box] - target, target - boxes[measure, HIGH, box], np.float32(0))
            out[place] += max(np.float32(1) / (np.float32(1) + gap), boxes[measure, BLANK, box] * np.float32(NEUTRAL))
    for at in range(len(limits)):
        measure, least, most = np.uint64(limits[at, 0]), limits[at, 3], limits[at, 4]
        for place in range(len(out)):
            box = np.uint64(first + place)
            outside = (boxes[measure, HIGH, box] < least) | (boxes[measure, LOW, box] > most)
            out[place] = -1 if outside else out[place]


@kernel
def _least_count(
    guess: int, size: int, terms: tuple, share: float, nearness: float, first: int, score: float, design: int
) -> int:
    """The least count with which a row of a tile could beat this match. Some count must."""
    while guess and beats(share * _set_bound(guess - 1, size, terms) + nearness, first, score, design):
        guess -= 1
    while not beats(share * _set_bound(guess, size, terms) + nearness, first, score, design):
        guess += 1
    return guess


@kernel
def best_designs(
    starts: NDArray,
    features: NDArray,
    order: NDArray,
    sizes: NDArray,
    tiles: NDArray,
    bitmaps: NDArray,
    slots: NDArray,
    posting_starts: NDArray,
    postings: NDArray,
    values: NDArray,
    positions: NDArray,
    word_boxes: NDArray,
    tile_boxes: NDArray,
    allowed: NDArray,
    asked: NDArray,
    terms: tuple,
    weights: NDArray,
    measures: NDArray,
    targets: NDArray,
    blend: tuple,
    limits: NDArray,
    scores: NDArray,
    designs: NDArray,
) -> int:
    """Fill `scores` and `designs` with the best matches, best first and ties by design, and count them.

    The arguments up to `tile_boxes` are the arrays of a `SearchIndex`. Then:
    allowed: a bit for each row that may match.
    asked: rows of (feature, units), a feature's weight being at most its units × the unit.
    terms: (len(asked), the weight of all the query's features, the unit, the least units, and the number of
        other features that weigh less than 1).
    weights: empty, or every feature's weight, negated for those of the query.
    measures, targets: the measures asked for, and the positions asked for.
    blend: (the share of the features, the number of measures asked for, how many of those no row has).
    limits: rows of (measure, least value, greatest value, least position, greatest position).
    """
    share, wanted, absent = blend
    rest, lacking = (1 - share) / max(wanted, 1), absent * NEUTRAL
    boxed = len(measures) + len(limits) > 0
    all_units = most_units = 0
    for term in range(len(asked)):
        all_units += asked[term, 1]
        most_units = max(most_units, asked[term, 1])

    nearness, bounds = np.empty(len(tiles)), np.empty(len(tiles))
    tiles_near, words_near = np.empty(len(tiles), np.float32), np.zeros(WORDS, np.float32)
    _box_bounds(tile_boxes, 0, measures, targets, limits, tiles_near)
    left = 0
    for tile in range(len(tiles)):
        near = float(tiles_near[tile])
        sets = _set_bound(min(all_units, most_units * tiles[tile, LARGEST]), tiles[tile, SMALLEST], terms)
        nearness[tile] = rest * (near + lacking)
        bounds[tile] = share * sets + nearness[tile] if near >= 0 else -1.0
        if bounds[tile] > bounds[left]:
            left = tile

    empty_heap(scores, designs)
    counters, closeness = new_counters(), np.empty(64, np.float32)
    right, need = left + 1, 0
    for _ in range(len(tiles)):  # outward from the most promising tile, so that the worst match improves early
        if right >= len(tiles) or (left >= 0 and bounds[left] >= bounds[right]):
            tile, ahead, left = left, max(left - _AHEAD, 0), left - 1
        else:
            tile, ahead, right = right, min(right + _AHEAD, len(tiles) - 1), right + 1
        smallest, first = tiles[tile, SMALLEST], tiles[tile, FIRST]
        if not beats(bounds[tile], first, scores[0], designs[0]):
            continue
        to_beat = scores[0]
        need = _least_count(need, smallest, terms, share, nearness[tile], first, to_beat, designs[0])

        planes = count_tile(counters, tile, ahead, asked, most_units, bitmaps, slots, posting_starts, postings)
        words = pick_rows(counters, planes, need)
        if boxed and words:
            _box_bounds(word_boxes, tile * WORDS, measures, targets, limits, words_near)
            sets, hopeful = bounds[tile] - nearness[tile] + _ROUNDING, np.uint64(0)
            for word in range(WORDS):
                near_enough = (words_near[word] >= 0) & (sets + rest * (words_near[word] + lacking) >= to_beat)
                hopeful |= np.uint64(near_enough) << np.uint64(word)
            words &= hopeful
        while words:
            word, words = take_lowest(words)
            box = tile * WORDS + word
            hits = picked(counters, word) & allowed[box]
            if scores[0] > to_beat:  # the matches have improved since the tile's hits were picked
                if not beats(bounds[tile], first, scores[0], designs[0]):
                    break
                need = _least_count(need, smallest, terms, share, nearness[tile], first, scores[0], designs[0])
                hits &= rows_reaching(counters, planes, word, need)
            if len(measures) and hits:
                sets = share * _set_bound(highest_count(counters, planes, word, hits), smallest, terms)
                if not beats(sets + rest * (words_near[word] + lacking), first, scores[0], designs[0]):
                    continue
                for bit in range(64):
                    closeness[bit] = 0
                for at in range(len(measures)):
                    measure, row, target = np.uint64(measures[at]), np.uint64(box * 64), targets[at]
                    for bit in range(64):
                        close = np.float32(1) / (np.float32(1) + abs(positions[measure, row + np.uint64(bit)] - target))
                        closeness[bit] += close if close == close else np.float32(NEUTRAL)
                worst, hopeful = scores[0], np.uint64(0)
                for bit in range(64):
                    hopeful |= np.uint64(sets + rest * (closeness[bit] + lacking) >= worst) << np.uint64(bit)
                hits &= hopeful

            while hits:
                bit, hits = take_lowest(hits)
                place = box * 64 + bit
                if bounds[tile] == scores[0] and order[place] > designs[0]:  # one of many repeats of a design
                    continue
                count = read_count(counters, planes, word, bit)
                measured = rest * ((closeness[bit] if len(measures) else 0.0) + lacking)
                score = share * _set_bound(count, sizes[place], terms) + measured
                if len(weights) and score >= scores[0]:
                    sets = _shared_bound(count, most_shared(asked, bitmaps, slots, place), sizes[place], terms)
                    score = share * sets + measured
                if score < scores[0]:
                    continue
                design = order[place]
                fits = count > 0
                for at in range(len(measures)):
                    fits |= not np.isnan(positions[measures[at], place])
                for at in range(len(limits)):
                    fits &= limits[at, 1] <= values[int(limits[at, 0]), design] <= limits[at, 2]
                if fits and len(weights) and beats(score, design, scores[0], designs[0]):
                    shared, union = 0.0, terms[1]
                    for at in range(starts[design], starts[design + 1]):
                        shared -= min(weights[features[at]], 0.0)
                        union += max(weights[features[at]], 0.0)
                    score = share * (shared / union) + measured
                if fits and beats(score, design, scores[0], designs[0]):
                    replace_worst(scores, designs, len(scores), score, np.int64(design))

    return sort_heap(scores, designs)
