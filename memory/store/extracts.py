"""Two lists of transactions about different parts, such as two plants', need not end on the same date."""

import numpy as np
from numpy.typing import NDArray

from memory.records import DemandBlock

_NOT_STRAY = 0.999  # the quantile taken as a list's end, so that a few mistyped dates do not count


def beyond_the_shorter(block: DemandBlock, new: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], range]:
    """Of the `new` parts and the others, those whose list ends first, and the periods to mark as unknown for them.

    Both lists must be busy, or their last entries would not tell their ends. One that carries on from the other
    marks nothing.
    """
    is_new = new.repeat(np.diff(block.bounds))
    sides = (new, block.periods[is_new]), (~new, block.periods[~is_new])
    (parts, shorter), (_, longer) = sorted(sides, key=lambda side: _end(side[1]))
    if np.mean(shorter >= longer.min()) < 0.5 and np.mean(longer <= shorter.max()) < 0.5:
        return parts, range(0)
    step = 7 if block.grain == "day" else 1  # one unknown day makes its week and its month unknown
    return parts, range(_end(shorter) + step, _end(longer) + 1, step)


def _end(periods: NDArray[np.int32]) -> int:
    return int(np.quantile(periods, _NOT_STRAY, method="higher"))
