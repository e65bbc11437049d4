"""Features as bitmaps over the rows, and the bit-sliced counters that add them: 64 rows in each operation."""

import numpy as np
from numpy.typing import NDArray

from memory.compiled import count_bits, inlined, kernel, prefetch

WORDS = 64
"""Words of 64 rows in a tile: as many as one word has bits to mark them with."""
TILE = 64 * WORDS

_ONE = np.uint64(1)
_CACHE_LINE = 8  # words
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
def most_shared(asked: NDArray, bitmaps: NDArray, slots: NDArray, row: int) -> int:
    """How many asked features a row may have, by their bitmaps. Those are in the cache, and its own list is not."""
    shared = 0
    for term in range(len(asked)):
        slot = slots[asked[term, 0]]
        shared += 1 if slot < 0 else np.int64(bitmaps[slot, row >> 6] >> np.uint64(row & 63) & _ONE)
    return shared


@inlined
def take_lowest(bits: np.uint64) -> tuple[int, np.uint64]:
    """The place of the lowest set bit, and the other bits."""
    return count_bits(~bits & (bits - _ONE)), bits & (bits - _ONE)


@inlined
def new_counters() -> NDArray[np.uint64]:
    room = np.empty(_COUNTERS + _CACHE_LINE, np.uint64)
    return room[-(np.int64(room.ctypes.data) // 8) % _CACHE_LINE :]  # wide stores are slow across cache lines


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
def count_tile(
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
def _reaches(so_far: np.uint64, bits: np.uint64, needed: int) -> np.uint64:
    """One plane's step in deciding, from the lowest up, which of 64 counts are at least the one that is needed."""
    return bits & so_far | (bits | so_far) & np.uint64(needed - 1)


@inlined
def pick_rows(counters: NDArray, planes: int, need: int) -> np.uint64:
    """Note the rows whose count is at least `need`, for `picked`. Returns a bit for each word that has any."""
    for word in range(WORDS):
        counters[_CARRY + word] = ~np.uint64(0)
    for plane in range(planes):
        for word in range(WORDS):
            bits = counters[np.uint64(plane * WORDS) + np.uint64(word)]
            counters[_CARRY + word] = _reaches(counters[_CARRY + word], bits, need >> plane & 1)

    words = np.uint64(0)
    for word in range(WORDS):
        words |= np.uint64(counters[_CARRY + word] != 0) << np.uint64(word)
    return words


@inlined
def picked(counters: NDArray, word: int) -> np.uint64:
    return counters[_CARRY + word]


@inlined
def rows_reaching(counters: NDArray, planes: int, word: int, need: int) -> np.uint64:
    """The rows of one word whose count is at least `need`."""
    enough = ~np.uint64(0)
    for plane in range(planes):
        enough = _reaches(enough, counters[plane * WORDS + word], need >> plane & 1)
    return enough


@inlined
def highest_count(counters: NDArray, planes: int, word: int, rows: np.uint64) -> int:
    """The highest count among some rows of one word."""
    best, highest = rows, 0
    for plane in range(planes - 1, -1, -1):
        if best & counters[plane * WORDS + word]:
            best &= counters[plane * WORDS + word]
            highest += 1 << plane
    return highest


@inlined
def read_count(counters: NDArray, planes: int, word: int, bit: int) -> int:
    count = 0
    for plane in range(planes):
        count += np.int64(counters[plane * WORDS + word] >> np.uint64(bit) & _ONE) << plane
    return count
