"""Matching parts against basis parts, how often luck alone would match them, and picking the basis parts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.demand.directions import MAX_PERIODS, Directions
from memory.compiled import count_bits, inlined, kernel

SPARSE_CHANCE = 0.05
"""Sparse parts agree on most periods merely by being zero, so they match only where luck would this rarely."""
_CHOOSE = np.array([[math.comb(n, k) for k in range(MAX_PERIODS + 1)] for n in range(MAX_PERIODS + 1)], np.float64)

Pattern = tuple[np.uint64, np.uint64, bool, bool]
"""One part's entry in `Directions`."""


class Matches(NamedTuple):
    """For each part: its closest basis (-1 if none can be compared), and how the two agree."""

    closest: NDArray[np.int64]
    matches: NDArray[np.int64]
    chance: NDArray[np.float64]  # of as many matches or more, were the part's periods shuffled
    matched: NDArray[np.bool_]


def match(parts: Directions, bases: Directions, needed: int) -> Matches:
    """The closest basis is one that matches if any does; then the one with most matches; then the first."""
    count = len(parts.up)
    found = Matches(np.full(count, -1), np.zeros(count, np.int64), np.full(count, np.nan), np.zeros(count, bool))
    _match(parts, bases, needed, _CHOOSE, found)
    return found


def chance_of_matching(parts: Directions, bases: Directions, needed: int) -> NDArray[np.float64]:
    """For each basis, the share of `parts` that would match it if each one's periods were shuffled."""
    sample = parts.take(_spread(len(parts.up), 2048))
    chances = np.zeros(len(bases.up))
    _add_chances(sample, bases, needed, _CHOOSE, chances)
    return chances / max(len(sample.up), 1)


def pick_bases(parts: Directions, needed: int, most: int) -> NDArray[np.int64]:
    """Up to `most` rows, each the one that best matches the parts which no earlier one does. Earlier rows win ties.

    In a large catalogue, evenly spread samples stand for the candidates and for the parts.
    """
    count = len(parts.up)
    candidates = _spread(count, min(max(count // 32, 128), 512))
    judges = _spread(count, 8 * len(candidates))
    margins = np.zeros((len(candidates), len(judges)), np.float32)
    _fill_margins(parts.take(judges), parts.take(candidates), needed, _CHOOSE, margins)
    left = np.ones(len(judges), np.float32)
    picked: list[np.intp] = []
    while len(picked) < most and count:
        best = (margins @ left).argmax()
        members = margins[best] * left > 0
        if members.sum() < 2:
            break
        left[members] = 0
        picked.append(best)
    return candidates[picked]


def _spread(count: int, most: int) -> NDArray[np.int64]:
    size = min(count, most)
    return np.arange(size) * count // max(size, 1)


@inlined
def _pattern(parts: Directions, row: int) -> Pattern:
    return parts.up[row], parts.known[row], parts.sparse[row], parts.flat[row]


@inlined
def _agreement(part: Pattern, basis: Pattern) -> int:
    return count_bits(~(part[0] ^ basis[0]) & part[1] & basis[1])


@inlined
def _chance(part: Pattern, basis: Pattern, matches: int, choose: NDArray) -> float:
    """Shuffling keeps each part's number of ups, so the number that they share is hypergeometric."""
    both = part[1] & basis[1]
    periods, ups, basis_ups = count_bits(both), count_bits(part[0] & both), count_bits(basis[0] & both)
    fewest_shared = max((matches - periods + ups + basis_ups + 1) // 2, 0)
    ways = 0.0
    for shared in range(fewest_shared, min(ups, basis_ups) + 1):
        ways += choose[ups, shared] * choose[periods - ups, basis_ups - shared]
    return min(ways / choose[periods, basis_ups], 1.0)


@inlined
def _is_match(part: Pattern, basis: Pattern, matches: int, needed: int, choose: NDArray) -> bool:
    if matches < needed or part[3] or basis[3]:
        return False
    return not (part[2] or basis[2]) or _chance(part, basis, matches, choose) <= SPARSE_CHANCE


@kernel
def _match(parts: Directions, bases: Directions, needed: int, choose: NDArray, found: Matches) -> None:
    for row in range(len(parts.up)):
        part, best, closest = _pattern(parts, row), -1, -1
        for place in range(len(bases.up)):
            basis = _pattern(bases, place)
            rank = _agreement(part, basis)
            if rank + MAX_PERIODS > best and _is_match(part, basis, rank, needed, choose):
                rank += MAX_PERIODS
            if rank > best and part[1] & basis[1]:
                best, closest = rank, place
        if closest >= 0:
            basis = _pattern(bases, closest)
            matches = _agreement(part, basis)
            found.closest[row], found.matches[row], found.matched[row] = closest, matches, best > matches
            found.chance[row] = _chance(part, basis, matches, choose)


@kernel
def _fill_margins(parts: Directions, bases: Directions, needed: int, choose: NDArray, margins: NDArray) -> None:
    """1 for a bare match, and 1 more for each period beyond it."""
    for place in range(len(bases.up)):
        basis = _pattern(bases, place)
        for row in range(len(parts.up)):
            part = _pattern(parts, row)
            matches = _agreement(part, basis)
            if _is_match(part, basis, matches, needed, choose):
                margins[place, row] = matches - needed + 1


@kernel
def _add_chances(parts: Directions, bases: Directions, needed: int, choose: NDArray, chances: NDArray) -> None:
    for place in range(len(bases.up)):
        basis = _pattern(bases, place)
        for row in range(len(parts.up)):
            part = _pattern(parts, row)
            for matches in range(needed, count_bits(part[1] & basis[1]) + 1):
                if _is_match(part, basis, matches, needed, choose):
                    chances[place] += _chance(part, basis, matches, choose)
                    break
