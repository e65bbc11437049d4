"""Where a history really begins, ends and has gaps, for tables whose dates do not tell.

A monthly table does not say that its last month was cut off on the 10th, and one mistyped date stretches a list of
transactions by years of zeros. Both show in how many parts had demand, and how much.
"""

import numpy as np
from numpy.typing import NDArray

from memory.periods import BUSY

_QUIET = 0.05  # a period with less than this share of the usual active parts is outside the history
_SAMPLED_PARTS = 5_000  # parts sampled to judge the last period
_FEW = 10  # with fewer parts, most of them must fall
_SHORT = 0.75  # the last period is unfinished below this share of the lowest in a year


def settled_columns(demand: NDArray[np.float64], season: int, cut_short: bool) -> slice:
    """The periods whose figures are all in. `cut_short` says that entries from today on were left out."""
    active = np.count_nonzero(demand > 0, axis=0)
    if not active.any():
        return slice(None)
    usual, first, stop = np.median(active[active > 0]), 0, len(active)
    if usual >= BUSY:
        stop = np.flatnonzero(active > _QUIET * usual)[-1] + 1
        start = np.flatnonzero(active > _QUIET * usual)[0]
        if (active[:start] == 0).sum() > max(start / 2, 2):
            first = np.flatnonzero(active[:start] == 0)[-1] + 1
    elif cut_short:
        stop = np.flatnonzero(active)[-1] + 1
    if _is_last_short(demand[:: -(-len(demand) // _SAMPLED_PARTS), first:stop], season):
        stop -= 1
    return slice(int(first), int(stop))


def missing_columns(demand: NDArray[np.float64], season: int) -> NDArray[np.int64]:
    """The periods in which a busy catalogue is silent, as between two extracts. A yearly shutdown is a true zero."""
    active = np.count_nonzero(demand > 0, axis=0)
    if active.all() or not active.any() or np.median(active[active > 0]) < BUSY:
        return np.empty(0, np.int64)
    silent = np.flatnonzero((active == 0) & (demand == 0).any(axis=0))
    drift = 1 if season > 12 else 0  # holidays move by a week from year to year
    recurs = (np.abs(np.abs(silent[:, None] - silent) - season) <= drift).any(axis=1)
    return silent[~recurs]


def _is_last_short(demand: NDArray[np.float64], season: int) -> bool:
    """Whether the last total lies far below every one of the past year's, and of its usual steps."""
    year = demand[:, -season - 2 :]
    year = year[~np.isnan(year).any(axis=1)]
    if len(year) < 2 or year.shape[1] < 7:
        return False
    if len(year) < _FEW and np.mean(year[:, -1] < _SHORT * year[:, :-1].min(axis=1)) <= 0.5:
        return False  # one part's collapse would show in so small a total
    sizes = np.abs(year).mean(axis=1, keepdims=True)
    *before, last = (year / np.where(sizes > 0, sizes, 1)).sum(axis=0)  # each part counts alike
    usual_step = np.sqrt(np.mean(np.diff(before) ** 2))
    return bool(last < _SHORT * min(before) and last < before[-1] - 5 * usual_step)
