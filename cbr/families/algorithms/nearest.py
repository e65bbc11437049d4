"""Point-to-centre distances, on which most of the algorithms spend their time.

Points are held in blocks of close neighbours. A centre that is further from a block's bounding box than the block's
points are from their best centres so far cannot win any of them, and is skipped. The answers are exact.
"""

from typing import NamedTuple

import numpy as np

from memory.compiled import inlined, kernel
from memory.designs import Floats, Ints

BLOCK = 32  # points; a multiple of every processor's vector width


class Blocks(NamedTuple):
    """The last block is filled up with copies of its last point."""

    size: int
    rows: Ints  # (blocks, BLOCK): where each point stands in the caller's order
    values: Floats  # (blocks, dimensions, BLOCK)
    low: Floats  # (dimensions, blocks)
    high: Floats


def make_blocks(points: Floats) -> Blocks:
    """Halve the points along their widest dimension until each piece is one block."""
    order, columns = np.arange(len(points)), points.T.copy()
    pieces = [(0, len(points))]
    while pieces:
        start, end = pieces.pop()
        if end - start > BLOCK:
            piece, half = columns[:, start:end], -((start - end) // (2 * BLOCK)) * BLOCK
            moved = piece[(piece.max(axis=1) - piece.min(axis=1)).argmax()].argpartition(half)
            piece[:], order[start:end] = piece.take(moved, axis=1), order[start:end][moved]
            pieces += [(start, start + half), (start + half, end)]
    rows = np.pad(order, (0, -len(points) % BLOCK), mode="edge").reshape(-1, BLOCK)
    values = points[rows].transpose(0, 2, 1).copy()
    return Blocks(len(points), rows, values, values.min(axis=2).T.copy(), values.max(axis=2).T.copy())


def nearest_centres(blocks: Blocks, centres: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centre, the first of equals, and its squared distance from it."""
    labels, gaps = np.empty(blocks.size, np.int64), np.empty(blocks.size)
    _nearest(blocks.rows, blocks.values, blocks.low, blocks.high, centres.T.copy(), labels, gaps)
    return labels, gaps


def spread_seeds(blocks: Blocks, k: int, rng: np.random.Generator, trials: int = 1) -> Ints:
    """The rows of k points by k-means++, or of all distinct points if they are fewer.

    Each is drawn in proportion to its squared distance from those before it, and is the best of `trials` such draws.
    """
    places = _seeds(blocks.size, blocks.values, blocks.low, blocks.high, rng.random((k, trials)))
    return blocks.rows.ravel()[places]


@inlined
def _squared_distances(values: Floats, block: int, centres: Floats, centre: int, found: Floats) -> None:
    for lane in range(BLOCK):
        found[lane] = 0.0
    for dimension in range(values.shape[1]):
        at = centres[dimension, centre]
        for lane in range(BLOCK):
            step = values[block, dimension, lane] - at
            found[lane] += step * step


@inlined
def _largest(bits: Ints) -> int:
    # Floats that are not negative order as their bits do, and only the integer maximum is vectorised.
    largest = 0
    for lane in range(BLOCK):
        largest = max(largest, bits[lane])
    return largest


@kernel
def _nearest(
    rows: Ints, values: Floats, low: Floats, high: Floats, centres: Floats, labels: Ints, gaps: Floats
) -> None:
    dimensions, k = centres.shape
    floor, found, best, winner = np.empty(k), np.empty(BLOCK), np.empty(BLOCK), np.zeros(BLOCK, np.int64)
    floor_bits, best_bits, shortlist = floor.view(np.int64), best.view(np.int64), np.empty(k, np.int64)
    for block in range(len(rows)):
        for centre in range(k):
            floor[centre] = 0.0
        for dimension in range(dimensions):
            least, most = low[dimension, block], high[dimension, block]
            for centre in range(k):
                at = centres[dimension, centre]
                step = at - min(max(at, least), most)
                floor[centre] += step * step
        for lane in range(BLOCK):
            best[lane] = np.inf
        # The centres in or nearest to the box go first; the worst distance that they leave rules most others out.
        done, reach = -1, floor_bits[0]
        for centre in range(k):
            reach = min(reach, floor_bits[centre])
        for _ in range(2):
            listed = 0
            for centre in range(k):
                shortlist[listed] = centre
                listed += (done < floor_bits[centre]) & (floor_bits[centre] <= reach)
            done = reach
            for place in range(listed):
                centre = shortlist[place]
                if floor_bits[centre] <= reach:
                    _squared_distances(values, block, centres, centre, found)
                    for lane in range(BLOCK):
                        wins = (found[lane] < best[lane]) | ((found[lane] == best[lane]) & (centre < winner[lane]))
                        winner[lane] = centre if wins else winner[lane]
                        best[lane] = min(found[lane], best[lane])
                    reach = _largest(best_bits)
        for lane in range(BLOCK):
            labels[rows[block, lane]], gaps[rows[block, lane]] = winner[lane], best[lane]


@inlined
def _draw(weights: Floats, share: float) -> tuple[int, float]:
    """The entry in which `share` of the weights' running sum falls, and what is left of it there."""
    last = 0
    for place in range(len(weights)):
        if weights[place] > 0:
            last = place
            if share < weights[place]:
                break
            share -= weights[place]
    return last, share


@kernel
def _seeds(size: int, values: Floats, low: Floats, high: Floats, draws: Floats) -> Ints:
    count, dimensions, _ = values.shape
    k, trials = draws.shape
    gaps = np.zeros((count, BLOCK))
    for place in range(size):
        gaps[place // BLOCK, place % BLOCK] = np.inf
    sums, worst, floor = np.zeros(count), np.full(count, np.inf), np.empty(count)
    seed, found, places = np.empty((dimensions, 1)), np.empty(BLOCK), np.empty(k, np.int64)
    for number in range(k):
        total = sums.sum()
        if number and total == 0:
            return places[:number]
        chosen, most_gained = int(draws[0, 0] * size), -1.0
        # Each trial is weighed, and a last round takes the best of them.
        for trial in range(0 if number else trials, trials + 1):
            taking, place = trial == trials, chosen
            if not taking:
                block, rest = _draw(sums, draws[number, trial] * total)
                place = block * BLOCK + _draw(gaps[block], rest)[0]
                if trials == 1:
                    chosen = place
                    continue
            for block in range(count):
                floor[block] = 0.0
            for dimension in range(dimensions):
                at = seed[dimension, 0] = values[place // BLOCK, dimension, place % BLOCK]
                for block in range(count):
                    step = at - min(max(at, low[dimension, block]), high[dimension, block])
                    floor[block] += step * step
            gained = 0.0
            for block in range(count):
                if floor[block] < worst[block]:
                    _squared_distances(values, block, seed, 0, found)
                    left, furthest = 0.0, 0.0
                    for lane in range(BLOCK):
                        found[lane] = min(found[lane], gaps[block, lane])
                        left, furthest = left + found[lane], max(furthest, found[lane])
                    gained += sums[block] - left
                    if taking:
                        sums[block], worst[block] = left, furthest
                        for lane in range(BLOCK):
                            gaps[block, lane] = found[lane]
            if not taking and gained > most_gained:
                chosen, most_gained = place, gained
        places[number] = chosen
    return places
