"""Families keep their ids from one clustering to the next, where they can."""

import numpy as np

from memory.designs import Ints


def carry_ids(labels: Ints, earlier: Ints, next_id: int) -> Ints:
    """The id of each label, given each part's `earlier` id, or 0 if it had none.

    The largest overlaps pass their ids on first. Other families, the largest first, get new ones from `next_id` on.
    """
    ids, taken = np.zeros(labels.max(initial=-1) + 1, np.int64), set()
    pairs, overlaps = np.unique((labels * next_id + earlier)[earlier > 0], return_counts=True)
    for pair in pairs[np.argsort(-overlaps, kind="stable")].tolist():
        label, old = divmod(pair, next_id)
        if not ids[label] and old not in taken:
            ids[label] = old
            taken.add(old)
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    order = np.lexsort((firsts, -sizes))
    new = order[ids[order] == 0]
    ids[new] = next_id + np.arange(len(new))
    return ids
