"""Families keep their ids from one build to the next, where they can."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


def carry_ids(labels: Numbers, earlier: Numbers, unused: int) -> Numbers:
    """The id of each label, given each part's `earlier` id, or 0 if it had none.

    The largest overlaps pass their ids on first. Other families, the largest first, get new ones from `unused` on.
    """
    ids, taken = np.zeros(labels.max() + 1, np.int64), set()
    pairs, overlaps = np.unique((labels * unused + earlier)[earlier > 0], return_counts=True)
    for pair in pairs[np.argsort(-overlaps, kind="stable")].tolist():
        label, old = divmod(pair, unused)
        if not ids[label] and old not in taken:
            ids[label] = old
            taken.add(old)
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    order = np.lexsort((firsts, -sizes))
    new = order[ids[order] == 0]
    ids[new] = unused + np.arange(len(new))
    return ids
