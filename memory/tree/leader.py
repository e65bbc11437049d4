"""Follow-the-leader clustering of feature sets, compiled.

While one cluster's sets are clustered, its 64 most frequent features are the bits of a word, so that comparing a
set with a centre is one AND and one count. Each rarer feature keeps a list of the centres that have it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.compiled import count_bits, inlined, kernel, prefetch
from memory.tree.clusters import SLACK

_LOW_HALF = 0xFFFFFFFF
_AHEAD = 16  # sets


@kernel
def sum_codes(starts: NDArray, features: NDArray, codes: NDArray, sums: NDArray) -> None:
    for design in range(len(sums)):
        for at in range(starts[design], starts[design + 1]):
            sums[design] += codes[features[at]]


@kernel
def find_repeats(starts: NDArray, features: NDArray, order: NDArray, hashes: NDArray, repeats: NDArray) -> None:
    """Mark the places in `order` whose set equals the one before."""
    for place in range(1, len(order)):
        if hashes[place] == hashes[place - 1]:
            this, last = starts[order[place]], starts[order[place - 1]]
            size = starts[order[place] + 1] - this
            same = size == starts[order[place - 1] + 1] - last
            while same and size:
                size -= 1
                same = features[this + size] == features[last + size]
            repeats[place] = same


@inlined
def _fetch_ahead(starts: NDArray, features: NDArray, order: NDArray, place: int, end: int) -> None:
    """Sets that are read out of sequence would each wait for memory, once a catalogue outgrows the cache."""
    prefetch(starts, order[min(place + 2 * _AHEAD, end - 1)])
    soon = order[min(place + _AHEAD, end - 1)]
    prefetch(features, starts[soon])
    prefetch(features, starts[soon + 1])


@kernel
def gather(starts: NDArray, features: NDArray, designs: NDArray, out: NDArray) -> None:
    """Copy the designs' features one after another, so that clustering reads them in sequence."""
    filled = 0
    for place in range(len(designs)):
        _fetch_ahead(starts, features, designs, place, len(designs))
        for at in range(starts[designs[place]], starts[designs[place] + 1]):
            out[filled] = features[at]
            filled += 1


@kernel
def _most_frequent(counts: NDArray, seen: NDArray, distinct: int, wanted: int, keys: NDArray, out: NDArray) -> int:
    """Write the `wanted` most counted of the `seen` features to `out`, the lower feature winning a tie."""
    wanted = min(wanted, distinct)
    for place in range(distinct):
        key = counts[seen[place]] << 32 | _LOW_HALF - seen[place]
        at = min(place, wanted)
        while at and keys[at - 1] < key:
            keys[at] = keys[at - 1]
            at -= 1
        keys[at] = key
    for place in range(wanted):
        out[place] = _LOW_HALF - (keys[place] & _LOW_HALF)
    return wanted


@kernel
def _sort_by_label(labels: NDArray, first: int, stop: int, clusters: int, bounds: NDArray, members: NDArray) -> None:
    """Leave the members of cluster c in `members[bounds[c]:bounds[c + 1]]`."""
    for cluster in range(clusters + 2):
        bounds[cluster] = 0
    for member in range(first, stop):
        bounds[labels[member] + 2] += 1
    for cluster in range(clusters):
        bounds[cluster + 2] += bounds[cluster + 1]
    for member in range(first, stop):
        members[bounds[labels[member] + 1]] = member
        bounds[labels[member] + 1] += 1


@inlined
def _nearest_of_all(word: np.uint64, size: int, words: NDArray, sizes: NDArray, shared: NDArray, clusters: int) -> int:
    """The first of the nearest centres. Nearness and place share one key, so that the compiler vectorises the loop."""
    best = 0
    for centre in range(clusters):
        both = np.float32(np.int32(shared[centre] + count_bits(word & words[centre])))
        nearness = np.int32(both / np.float32(np.int32(max(size, 1) + sizes[centre])) * np.float32(2**30))
        best = max(best, nearness << 32 | _LOW_HALF - centre)
    return _LOW_HALF - (best & _LOW_HALF)


class _Work(NamedTuple):
    """The arrays in which one span after another is clustered."""

    # By feature. A frequent one has a bit; a rare one has the centres `lists[list_starts[f] : list_ends[f]]`.
    counts: NDArray
    bit_of: NDArray
    list_starts: NDArray
    list_ends: NDArray
    lists: NDArray
    # By centre. Its features are `pool[pool_starts[c] : pool_starts[c + 1]]`, and its sets are listed in `grouped`.
    pool: NDArray
    pool_starts: NDArray
    words: NDArray
    sizes: NDArray
    shared: NDArray
    bounds: NDArray
    grouped: NDArray
    # Short lists.
    present: NDArray
    seen: NDArray
    keys: NDArray
    touched: NDArray

    @classmethod
    def allocate(cls, max_sets: int, max_features: int, vocabulary: int) -> "_Work":
        # A pass starts with at most a centre for each set, and each set may found one more.
        centres, entries = 2 * max_sets + 3, 2 * max_features + 64
        lengths = [vocabulary] * 4 + [entries] * 2 + [centres] * 6 + [vocabulary + 1] * 3 + [centres]
        types = ["i8", "u8", "i8", "i8", "i4", "i4", "i8", "u8", "i4", "i4", "i8", "i8", "i4", "i4", "i8", "i4"]
        return cls._make(map(np.zeros, lengths, types))


def split_clusters(
    starts: NDArray, features: NDArray, copies: NDArray, spans: NDArray, radius: float, passes: int, vocabulary: int
) -> tuple[NDArray[np.int32], ...]:
    """Cluster the sets of each span (first, end) at `radius`. Set i stands for `copies[i]` parts.

    Returns each set's child (counted from 0 in its span), how many children each span has, and the children's
    centres: their sizes, and their features one after another.
    """
    work = _Work.allocate(np.diff(spans).max(initial=0), np.diff(starts[spans]).max(initial=0), vocabulary)
    lengths = len(copies), len(spans), len(copies), 2 * len(features)
    labels, children, sizes, centres = found = tuple(np.empty(length, np.int32) for length in lengths)
    used = _split_spans(starts, features, copies, spans, 1 - radius - SLACK, passes, work, found)
    return labels, children, sizes[: children.sum()], centres[:used].copy()


@inlined
def _list_features(starts: NDArray, features: NDArray, first: int, end: int, work: _Work) -> int:
    """Give each feature of a span its bit or the room for its list. They are left in `present`; returns their count."""
    counts, present, kinds = work.counts, work.present, np.int64(0)
    for at in range(starts[first], starts[end]):
        present[kinds] = features[at]
        kinds += counts[features[at]] == 0
        counts[features[at]] += 1
    for bit in range(_most_frequent(counts, present, kinds, 64, work.keys, work.pool)):
        work.bit_of[work.pool[bit]] = np.uint64(1) << np.uint64(bit)
    free = 0
    for kind in range(kinds):
        work.list_starts[present[kind]] = work.list_ends[present[kind]] = free
        free += 2 * counts[present[kind]]
        counts[present[kind]] = 0
    return int(kinds)


@inlined
def _present_sets(
    starts: NDArray, features: NDArray, labels: NDArray, begin: int, stop: int, clusters: int, least: float, work: _Work
) -> tuple[int, bool]:
    """Each set joins the nearest centre with a similarity of at least `least`, or founds a cluster.

    Returns the number of clusters, and whether any set moved.
    """
    _, bit_of, list_starts, list_ends, lists, pool, pool_starts, words, sizes, shared = work[:10]
    touched, listed, fewest_rare, moved = work.touched, 0, 0, False
    for member in range(begin, stop):
        for centre in range(listed, clusters):
            words[centre], sizes[centre] = 0, pool_starts[centre + 1] - pool_starts[centre]
            for at in range(pool_starts[centre], pool_starts[centre + 1]):
                words[centre] |= bit_of[pool[at]]
                if not bit_of[pool[at]]:
                    lists[list_ends[pool[at]]] = centre
                    list_ends[pool[at]] += 1
            rare = sizes[centre] - count_bits(words[centre])
            fewest_rare = min(fewest_rare, rare) if centre else rare
        listed = clusters

        size, word, reached = starts[member + 1] - starts[member], np.uint64(0), 0
        for at in range(starts[member], starts[member + 1]):
            word |= bit_of[features[at]]
        # A centre that shares only frequent features can be near enough, or only the lists need be read.
        scan = count_bits(word) >= least * (size + fewest_rare)
        for at in range(starts[member], starts[member + 1]):
            for entry in range(np.uint64(list_starts[features[at]]), np.uint64(list_ends[features[at]])):
                other = np.uint32(lists[entry])
                if not scan:
                    touched[np.uint64(reached)] = other
                    reached += shared[other] == 0
                shared[other] += 1
        if scan and clusters:
            touched[0], reached = _nearest_of_all(word, size, words, sizes, shared, clusters), 1
        nearest = _nearest_within(least, word, size, labels[member], touched, reached, words, sizes, shared)
        if scan:
            for centre in range(clusters):
                shared[centre] = 0
        for place in range(reached):
            shared[touched[place]] = 0

        if nearest < 0:
            nearest, clusters = clusters, clusters + 1
            pool_starts[clusters] = pool_starts[nearest] + size
            for at in range(size):
                pool[pool_starts[nearest] + at] = features[starts[member] + at]
        moved |= labels[member] != nearest
        labels[member] = nearest
    return clusters, moved


@inlined
def _nearest_within(
    least: float,
    word: np.uint64,
    size: int,
    own: int,
    rivals: NDArray,
    count: int,
    words: NDArray,
    sizes: NDArray,
    shared: NDArray,
) -> int:
    """Of a set's `own` centre, which wins a tie, and `count` rivals; -1 if none is similar enough."""
    nearest, top, bottom = -1, least, 1.0  # the best similarity so far is top / bottom
    if own >= 0:
        both = shared[own] + count_bits(word & words[own])
        either = size + sizes[own] - both
        if both >= least * either:
            nearest, top, bottom = own, both if either else 1, max(either, 1)
    for place in range(count):
        other = np.uint32(rivals[place])
        both = shared[other] + count_bits(word & words[other])
        if both * bottom > top * (size + sizes[other] - both):
            nearest, top, bottom = other, both, size + sizes[other] - both
    return nearest


@inlined
def _move_centres(
    starts: NDArray, features: NDArray, copies: NDArray, clusters: int, settled: bool, labels: NDArray, work: _Work
) -> int:
    """Drop the empty clusters and, unless `settled`, give each other one its members' most frequent features."""
    counts, seen, bounds, grouped = work.counts, work.seen, work.bounds, work.grouped
    pool, pool_starts, kept = work.pool, work.pool_starts, 0
    for centre in range(clusters):
        if bounds[centre] == bounds[centre + 1]:
            continue
        parts = total = distinct = np.int64(0)
        for place in range(bounds[centre], bounds[centre + 1]):
            member = grouped[place]
            labels[member] = kept
            if not settled:
                _fetch_ahead(starts, features, grouped, place, bounds[clusters])
                parts += copies[member]
                total += copies[member] * (starts[member + 1] - starts[member])
                for at in range(starts[member], starts[member + 1]):
                    seen[distinct] = features[at]
                    distinct += counts[features[at]] == 0
                    counts[features[at]] += copies[member]
        if settled:
            start, size = pool_starts[centre], pool_starts[centre + 1] - pool_starts[centre]
            for at in range(size):
                pool[pool_starts[kept] + at] = pool[start + at]
        else:
            mean_size = (2 * total + parts) // (2 * parts)
            size = _most_frequent(counts, seen, distinct, mean_size, work.keys, pool[pool_starts[kept] :])
            for place in range(distinct):
                counts[seen[place]] = 0
        pool_starts[kept + 1], kept = pool_starts[kept] + size, kept + 1
    return kept


@kernel
def _split_spans(
    starts: NDArray,
    features: NDArray,
    copies: NDArray,
    spans: NDArray,
    least: float,
    passes: int,
    work: _Work,
    found: tuple,
) -> int:
    labels, children, centre_sizes, centres = found
    made = used = 0
    for span in range(len(spans)):
        first, end = spans[span, 0], spans[span, 1]
        kinds = _list_features(starts, features, first, end, work)
        for member in range(first, end):
            labels[member] = -1
        # The first pass goes in blocks that double, so that centres shift as members join at a cost that stays linear.
        clusters, begin, stop, pass_number, settled = np.int64(0), first, min(first + 2, end), 1, False
        while not settled:
            clusters, moved = _present_sets(starts, features, labels, begin, stop, clusters, least, work)
            _sort_by_label(labels, first, stop, clusters, work.bounds, work.grouped)
            # The last pass leaves the centres as its sets found them, so every member is within the radius.
            settled = stop == end and (pass_number >= passes or not moved)
            clusters = _move_centres(starts, features, copies, clusters, settled, labels, work)
            for kind in range(kinds):
                work.list_ends[work.present[kind]] = work.list_starts[work.present[kind]]
            if stop < end:
                begin, stop = stop, min(2 * stop - first, end)
            else:
                begin, pass_number = first, pass_number + 1

        for centre in range(clusters):
            centre_sizes[made + centre] = work.pool_starts[centre + 1] - work.pool_starts[centre]
        for at in range(work.pool_starts[clusters]):
            centres[used + at] = work.pool[at]
        children[span], made, used = clusters, made + clusters, used + work.pool_starts[clusters]
        for kind in range(kinds):
            work.bit_of[work.present[kind]] = 0
    return used
