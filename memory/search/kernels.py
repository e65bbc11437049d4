"""The compiled loops of the search.

Rows are ordered by the size of their feature set and cut into tiles. For one tile at a time, the bitmaps of the
query's features are added in bit-sliced counters, which counts the shared features of 64 rows in each operation.
Only rows whose count could beat the worst match so far are looked at, and most tiles are skipped by a bound.
"""

import numpy as np
from numpy.typing import NDArray

from memory.compiled import count_bits, inlined, kernel, prefetch
from memory.search.similarity import NEUTRAL

WORDS = 64
"""Words of 64 rows in a tile: as many as one word has bits to mark them with."""
TILE = 64 * WORDS
LOW, HIGH, BLANK = range(3)
"""A box around the positions of one measure: their least, their greatest, and 1 if some row lacks the measure."""
SMALLEST, LARGEST, FIRST = range(3)
"""Of a tile: the sizes of its feature sets, and the earliest of its designs, which wins ties."""

_ONE = np.uint64(1)
_ROUNDING = 1e-12
_CACHE_LINE = 8  # words
_AHEAD = 2  # tiles
_CARRY, _ADDENDS, _COUNTERS = 18 * WORDS, 19 * WORDS, 23 * WORDS
"""The counters are up to 18 planes of a tile's words, then one of carries and four of bitmaps that wait to be added."""


@kernel
def invert(
    starts: NDArray,
    features: NDArray,
    order: NDArray,
    slots: NDArray,
    ends: NDArray,
    bitmaps: NDArray,
    postings: NDArray,
) -> None:
    """Fill the bitmap of each feature that has a slot, and the list of rows of every other, advancing its end."""
    for row in range(len(order)):
        for at in range(starts[order[row]], starts[order[row] + 1]):
            feature = features[at]
            if slots[feature] >= 0:
                bitmaps[slots[feature], row >> 6] |= _ONE << np.uint64(row & 63)
            else:
                postings[ends[feature]] = row
                ends[feature] += 1


@inlined
def _set_bound(count: int, size: int, terms: tuple) -> float:
    """The most set similarity that a set of `size` can have if its counter reads `count`. Exact without weights."""
    asked, total, unit, least_units, light = terms
    shared = count if least_units == 1 else count // least_units
    return min(count * unit, total) / (total + max(0, size - min(shared, asked) - light))


@inlined
def _most_shared(asked: NDArray, bitmaps: NDArray, slots: NDArray, row: int) -> int:
    """How many asked features a row may have, by their bitmaps. Those are in the cache, and its own list is not."""
    shared = 0
    for term in range(len(asked)):
        slot = slots[asked[term, 0]]
        shared += 1 if slot < 0 else np.int64(bitmaps[slot, row >> 6] >> np.uint64(row & 63) & _ONE)
    return shared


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


@inlined
def _full_adder(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    return a ^ b ^ c, a & b | (a ^ b) & c


@inlined
def _add(counters: NDArray, plane: int, planes: int) -> None:
    """Add the four addends to the counters, from `plane` up. Together they pass on only one carry."""
    ones = np.uint64(plane * WORDS)
    for word in range(WORDS):
        at, low, high = _ADDENDS + word, ones + np.uint64(word), ones + np.uint64(WORDS + word)
        held, first = _full_adder(counters[low], counters[at], counters[at + WORDS])
        counters[low], second = _full_adder(held, counters[at + 2 * WORDS], counters[at + 3 * WORDS])
        counters[high], counters[_CARRY + word] = _full_adder(counters[high], first, second)
    for level in range(plane + 2, planes):
        base = np.uint64(level * WORDS)
        for word in range(WORDS):
            held, carry = counters[base + np.uint64(word)], counters[_CARRY + word]
            counters[base + np.uint64(word)] = held ^ carry
            counters[_CARRY + word] = held & carry


@inlined
def _clear(counters: NDArray, start: int) -> None:
    for word in range(WORDS):
        counters[np.uint64(start + word)] = 0


@inlined
def _mark_rows(counters: NDArray, start: int, tile: int, postings: NDArray, at: int, stop: int) -> None:
    """Make a tile's bitmap from the rows `postings[at:stop]`."""
    _clear(counters, start)
    end = stop
    while at < end:
        middle = (at + end) >> 1
        at, end = (middle + 1, end) if postings[middle] < tile * TILE else (at, middle)
    while at < stop and postings[at] < (tile + 1) * TILE:
        row = postings[at] - tile * TILE
        counters[start + (row >> 6)] |= _ONE << np.uint64(row & 63)
        at += 1


@kernel
def _count(
    counters: NDArray,
    tile: int,
    ahead: int,
    asked: NDArray,
    most_units: int,
    bitmaps: NDArray,
    slots: NDArray,
    starts: NDArray,
    postings: NDArray,
) -> int:
    """Count the units of the asked features that each row of a tile has. Returns the number of planes used.

    Meanwhile the bitmaps of the tile `ahead` are fetched, since waiting for memory takes longer than the sums.
    """
    plane = planes = total = 0
    while most_units >> plane:
        addends = 0
        for term in range(len(asked)):
            feature, start = asked[term, 0], _ADDENDS + addends * WORDS
            if asked[term, 1] >> plane & 1:
                addends, total = addends + 1, total + (1 << plane)
                if slots[feature] >= 0:
                    slot, first = np.uint64(slots[feature]), np.uint64(tile * WORDS)
                    for word in range(0, WORDS, _CACHE_LINE):
                        prefetch(bitmaps, slots[feature] * bitmaps.shape[1] + ahead * WORDS + word)
                    for word in range(WORDS):
                        counters[np.uint64(start + word)] = bitmaps[slot, first + np.uint64(word)]
                else:
                    _mark_rows(counters, start, tile, postings, starts[feature], starts[feature + 1])
            if addends == 4 or (addends and term == len(asked) - 1):
                for unused in range(addends, 4):
                    _clear(counters, _ADDENDS + unused * WORDS)
                while planes < plane + 2 or total >> planes:
                    _clear(counters, planes * WORDS)
                    planes += 1
                _add(counters, plane, planes)
                addends = 0
        plane += 1
    return planes


@inlined
def _take_lowest(bits: np.uint64) -> tuple[int, np.uint64]:
    """The place of the lowest set bit, and the other bits."""
    return count_bits(~bits & (bits - _ONE)), bits & (bits - _ONE)


@inlined
def _beats(score: float, design: int, other_score: float, other_design: int) -> bool:
    return (score > other_score) | ((score == other_score) & (design < other_design))


@kernel
def _least_count(
    guess: int, size: int, terms: tuple, share: float, nearness: float, first: int, score: float, design: int
) -> int:
    """The least count with which a row of a tile could beat this match. Some count must."""
    while guess and _beats(share * _set_bound(guess - 1, size, terms) + nearness, first, score, design):
        guess -= 1
    while not _beats(share * _set_bound(guess, size, terms) + nearness, first, score, design):
        guess += 1
    return guess


@inlined
def _reaches(so_far: np.uint64, bits: np.uint64, needed: int) -> np.uint64:
    """One plane's step in deciding, from the lowest up, which of 64 counts are at least the one that is needed."""
    return bits & so_far | (bits | so_far) & np.uint64(needed - 1)


@kernel
def _replace_worst(scores: NDArray, designs: NDArray, size: int, score: float, design: int) -> None:
    """Put a match at the top of a heap that keeps its worst there, and let it sink to its place."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _beats(scores[child], designs[child], scores[child + 1], designs[child + 1]):
            child += 1
        if not _beats(score, design, scores[child], designs[child]):
            break
        scores[at], designs[at] = scores[child], designs[child]
        at = child
    scores[at], designs[at] = score, design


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

    # The heap starts full of scores of zero, which only a part with something in common can beat.
    for at in range(len(scores)):
        scores[at], designs[at] = 0.0, -1
    room, closeness = np.empty(_COUNTERS + _CACHE_LINE, np.uint64), np.empty(64, np.float32)
    counters = room[-(np.int64(room.ctypes.data) // 8) % _CACHE_LINE :]  # wide stores are slow across cache lines
    right, need = left + 1, 0
    for _ in range(len(tiles)):  # outward from the most promising tile, so that the worst match improves early
        if right >= len(tiles) or (left >= 0 and bounds[left] >= bounds[right]):
            tile, ahead, left = left, max(left - _AHEAD, 0), left - 1
        else:
            tile, ahead, right = right, min(right + _AHEAD, len(tiles) - 1), right + 1
        smallest, first = tiles[tile, SMALLEST], tiles[tile, FIRST]
        if not _beats(bounds[tile], first, scores[0], designs[0]):
            continue
        to_beat = scores[0]
        need = _least_count(need, smallest, terms, share, nearness[tile], first, to_beat, designs[0])

        planes = _count(counters, tile, ahead, asked, most_units, bitmaps, slots, posting_starts, postings)
        for word in range(WORDS):
            counters[_CARRY + word] = ~np.uint64(0)
        for plane in range(planes):
            for word in range(WORDS):
                bits = counters[np.uint64(plane * WORDS) + np.uint64(word)]
                counters[_CARRY + word] = _reaches(counters[_CARRY + word], bits, need >> plane & 1)

        words = np.uint64(0)
        for word in range(WORDS):
            words |= np.uint64(counters[_CARRY + word] != 0) << np.uint64(word)
        if boxed and words:
            _box_bounds(word_boxes, tile * WORDS, measures, targets, limits, words_near)
            sets, hopeful = bounds[tile] - nearness[tile] + _ROUNDING, np.uint64(0)
            for word in range(WORDS):
                near_enough = (words_near[word] >= 0) & (sets + rest * (words_near[word] + lacking) >= to_beat)
                hopeful |= np.uint64(near_enough) << np.uint64(word)
            words &= hopeful
        while words:
            word, words = _take_lowest(words)
            box = tile * WORDS + word
            hits = counters[_CARRY + word] & allowed[box]
            if scores[0] > to_beat:  # the matches have improved since the tile's hits were picked
                if not _beats(bounds[tile], first, scores[0], designs[0]):
                    break
                need = _least_count(need, smallest, terms, share, nearness[tile], first, scores[0], designs[0])
                enough = ~np.uint64(0)
                for plane in range(planes):
                    enough = _reaches(enough, counters[plane * WORDS + word], need >> plane & 1)
                hits &= enough
            if len(measures) and hits:
                # Walk down the planes to the highest count among the hits.
                best, highest = hits, 0
                for plane in range(planes - 1, -1, -1):
                    if best & counters[plane * WORDS + word]:
                        best &= counters[plane * WORDS + word]
                        highest += 1 << plane
                sets = share * _set_bound(highest, smallest, terms)
                if not _beats(sets + rest * (words_near[word] + lacking), first, scores[0], designs[0]):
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
                bit, hits = _take_lowest(hits)
                count, place = 0, box * 64 + bit
                if bounds[tile] == scores[0] and order[place] > designs[0]:  # one of many repeats of a design
                    continue
                for plane in range(planes):
                    count += np.int64(counters[plane * WORDS + word] >> np.uint64(bit) & _ONE) << plane
                measured = rest * ((closeness[bit] if len(measures) else 0.0) + lacking)
                score = share * _set_bound(count, sizes[place], terms) + measured
                if len(weights) and score >= scores[0]:
                    extra = max(0, sizes[place] - _most_shared(asked, bitmaps, slots, place) - terms[4])
                    score = share * (count * terms[2] / (terms[1] + extra)) + measured
                if score < scores[0]:
                    continue
                design = order[place]
                fits = count > 0
                for at in range(len(measures)):
                    fits |= not np.isnan(positions[measures[at], place])
                for at in range(len(limits)):
                    fits &= limits[at, 1] <= values[int(limits[at, 0]), design] <= limits[at, 2]
                if fits and len(weights) and _beats(score, design, scores[0], designs[0]):
                    shared, union = 0.0, terms[1]
                    for at in range(starts[design], starts[design + 1]):
                        shared -= min(weights[features[at]], 0.0)
                        union += max(weights[features[at]], 0.0)
                    score = share * (shared / union) + measured
                if fits and _beats(score, design, scores[0], designs[0]):
                    _replace_worst(scores, designs, len(scores), score, np.int64(design))

    found = 0
    for size in range(len(scores) - 1, -1, -1):  # heapsort leaves the worst last
        score, last = scores[size], designs[size]
        scores[size], designs[size] = scores[0], designs[0]
        found += designs[size] >= 0
        if size:
            _replace_worst(scores, designs, size, score, last)
    return found
