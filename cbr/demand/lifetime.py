"""Zeros before a part's launch or after its last order say nothing about the demand between, or to come."""

import numpy as np
from numpy.typing import NDArray

from memory.compiled import kernel

_BY_CHANCE = 0.001
"""A run of zeros this unlikely, at the rate at which the part otherwise sells, is no ordinary gap."""
_STEADY_RATE = 0.7  # share of periods with an order, above which a part's life starts at its first order


def present_life(demand: NDArray[np.float64], season: int) -> NDArray[np.float64]:
    """A copy in which what came before a part's launch, or before it stopped selling, is unknown."""
    life = np.array(demand, order="C")
    _blank_former_life(life, season)
    return life


@kernel
def _blank_former_life(demand: NDArray[np.float64], season: int) -> None:
    for part in range(len(demand)):
        orders = gap = longest_gap = zeros = leading = first = last = small_orders = 0
        for t in range(demand.shape[1]):
            if demand[part, t] == 0:
                gap += 1
            elif demand[part, t] > 0:
                if orders:
                    zeros, longest_gap = zeros + gap, max(longest_gap, gap)
                else:
                    leading, first = gap, t
                orders, gap, last = orders + 1, 0, t
                small_orders += demand[part, t] in (1.0, 2.0)  # a part that sells in ones and twos will have gaps
        if not orders:
            continue
        start, rate = 0, (orders - 1) / (orders + zeros + 1)
        if gap >= max(season // 2, 2 * longest_gap + 1) and (1 - rate) ** gap < _BY_CHANCE:
            start = last + 1
        elif leading:
            rate = (orders - 1) / (orders + zeros + gap + 1)
            if (1 - rate) ** leading < _BY_CHANCE:
                # An intermittent part was on offer for some time before its first order: allow two of its gaps.
                steady = rate > _STEADY_RATE or not (zeros or gap or small_orders)
                start = first if steady else first - int(2 / rate)
        for t in range(start):
            demand[part, t] = np.nan
