"""Splitting the cases so that a model is not tested on near copies of what it learned from."""

import numpy as np
from numpy.typing import NDArray

from memory.episodes.history import CastingHistory
from memory.episodes.log import NONE

_BLOCKS = 40  # enough for every fold to have early and late cases


def timeline(history: CastingHistory) -> NDArray[np.int32]:
    """When each case of a snapshot was first cast. One without a date takes that of the last part id that has one."""
    days = history.first_days
    dated = np.flatnonzero(days != NONE)
    return days[dated[np.maximum(dated.searchsorted(np.arange(len(days)), "right") - 1, 0)]] if len(dated) else days


def cv_groups(history: CastingHistory, *, copies: bool) -> NDArray[np.int64]:
    """A number for each case of a snapshot, shared by the revisions of a part and, with `copies`, by equal designs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    designs = history.index.base.designs
    _, first, design = np.unique(designs.hashes, return_index=True, return_inverse=True)
    parts, every = np.array(list(designs.parts), object), np.arange(len(designs))
    revisions = np.flatnonzero(parts[1:] == parts[:-1])
    ends = np.r_[every, revisions], np.r_[first[design] if copies else every, revisions + 1]
    return connected_components(coo_array((np.ones(len(ends[0])), ends), shape=(len(designs),) * 2), directed=False)[1]


def assign_folds(history: CastingHistory, groups: NDArray[np.int64], folds: int) -> NDArray[np.int64]:
    """The fold of each case, or NONE if it is not live. `groups` stay whole.

    Neighbours in time, or else in part id, tend to come from one production run or one family of drawings, so they
    are assigned in blocks.
    """
    live = np.flatnonzero(history.index.live)
    ordered = live[np.argsort(timeline(history)[live], kind="stable")]
    _, first, group, sizes = np.unique(groups[ordered], return_index=True, return_inverse=True, return_counts=True)
    by_time = np.argsort(first)
    before = np.empty_like(sizes)
    before[by_time] = sizes[by_time].cumsum() - sizes[by_time]
    _, block = np.unique(before * _BLOCKS // len(live), return_inverse=True)
    dealt = np.full(len(groups), NONE)
    dealt[ordered] = block[group] % folds
    return dealt
