"""Follow-the-leader clustering of feature sets, compiled.

While one cluster's sets are clustered, its 64 most frequent features are the bits of a word, so that comparing a
set with a centre is one AND and one count. Each rarer feature keeps a list of the centres that have it.
"""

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


@kernel
def split_clusters(
    starts: NDArray,
    features: NDArray,
    copies: NDArray,
    spans: NDArray,
    radius: float,
    passes: int,
    vocabulary: int,
    labels: NDArray,
    children: NDArray,
    centre_sizes: NDArray,
    centres: NDArray,
) -> int:
    """Cluster the sets of each span (first, end) at `radius`. Set i stands for `copies[i]` parts.

    Fills `labels` (each set's child, counted from 0 in its span), `children` (how many each span has), and the
    children's `centre_sizes` and `centres`, one after another. Returns how much of `centres` is used.
    """
    most_sets = most_features = 0
    for span in range(len(spans)):
        most_sets = max(most_sets, spans[span, 1] - spans[span, 0])
        most_features = max(most_features, starts[spans[span, 1]] - starts[spans[span, 0]])
    # A pass starts with at most a centre for each set, and each set may found one more.
    room, pool_room = 2 * most_sets + 1, 2 * most_features + 64
    counts, bit_of = np.zeros(vocabulary, np.int64), np.zeros(vocabulary, np.uint64)
    list_starts, list_ends = np.zeros(vocabulary, np.int64), np.zeros(vocabulary, np.int64)
    keys = np.zeros(vocabulary + 1, np.int64)
    present, seen = np.zeros(vocabulary + 1, np.int32), np.zeros(vocabulary + 1, np.int32)
    lists, pool = np.empty(pool_room, np.int32), np.empty(pool_room, np.int32)
    pool_starts, bounds = np.zeros(room + 1, np.int64), np.zeros(room + 2, np.int64)
    words, sizes, shared = np.zeros(room, np.uint64), np.zeros(room, np.int32), np.zeros(room, np.int32)
    touched, grouped = np.zeros(room, np.int32), np.zeros(most_sets, np.int64)
    least = 1 - radius - SLACK
    made = used = 0

    for span in range(len(spans)):
        first, end = spans[span, 0], spans[span, 1]
        kinds = 0
        for at in range(starts[first], starts[end]):
            present[kinds] = features[at]
            kinds += counts[features[at]] == 0
            counts[features[at]] += 1
        for bit in range(_most_frequent(counts, present, kinds, 64, keys, pool)):
            bit_of[pool[bit]] = np.uint64(1) << np.uint64(bit)
        free = 0
        for kind in range(kinds):
            list_starts[present[kind]] = list_ends[present[kind]] = free
            free += 2 * counts[present[kind]]
            counts[present[kind]] = 0
        for member in range(first, end):
            labels[member] = -1

        # The first pass goes in blocks that double, so that centres shift as members join at a cost that stays linear.
        clusters = listed = fewest_rare = 0
        begin, stop, pass_number = first, min(first + 2, end), 1
        while True:
            moved = False
            for member in range(begin, stop):
                for centre in range(listed, clusters):
                    words[centre], sizes[centre] = 0, pool_starts[centre + 1] - pool_starts[centre]
                    for at in range(pool_starts[centre], pool_starts[centre + 1]):
                        feature = pool[at]
                        words[centre] |= bit_of[feature]
                        if not bit_of[feature]:
                            lists[list_ends[feature]] = centre
                            list_ends[feature] += 1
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

                # The best similarity so far is top / bottom. On a tie a set stays where it is.
                nearest, top, bottom = -1, least, 1.0
                if labels[member] >= 0:
                    both = shared[labels[member]] + count_bits(word & words[labels[member]])
                    either = size + sizes[labels[member]] - both
                    if both >= least * either:
                        nearest, top, bottom = labels[member], both if either else 1, max(either, 1)
                if scan and clusters:
                    touched[0], reached = _nearest_of_all(word, size, words, sizes, shared, clusters), 1
                for place in range(reached):
                    other = np.uint32(touched[place])
                    both = shared[other] + count_bits(word & words[other])
                    if both * bottom > top * (size + sizes[other] - both):
                        nearest, top, bottom = other, both, size + sizes[other] - both
                if scan:
                    for centre in range(clusters):
                        shared[centre] = 0
                else:
                    for place in range(reached):
                        shared[touched[place]] = 0

                if nearest < 0:
                    nearest = clusters
                    clusters += 1
                    pool_starts[clusters] = pool_starts[nearest] + size
                    for at in range(size):
                        pool[pool_starts[nearest] + at] = features[starts[member] + at]
                moved |= labels[member] != nearest
                labels[member] = nearest

            _sort_by_label(labels, first, stop, clusters, bounds, grouped)
            # The last pass leaves the centres as its sets found them, so every member is within the radius.
            settled = stop == end and (pass_number >= passes or not moved)
            kept = 0
            for centre in range(clusters):
                if bounds[centre] == bounds[centre + 1]:
                    continue
                parts = total = distinct = 0
                for place in range(bounds[centre], bounds[centre + 1]):
                    member = grouped[place]
                    labels[member] = kept
                    if not settled:
                        _fetch_ahead(starts, features, grouped, place, stop - first)
                        parts += copies[member]
                        total += copies[member] * (starts[member + 1] - starts[member])
                        for at in range(starts[member], starts[member + 1]):
                            seen[distinct] = features[at]
                            distinct += counts[features[at]] == 0
                            counts[features[at]] += copies[member]
                if settled:
                    centre_sizes[made + kept] = pool_starts[centre + 1] - pool_starts[centre]
                    for at in range(pool_starts[centre], pool_starts[centre + 1]):
                        centres[used] = pool[at]
                        used += 1
                else:
                    mean_size = (2 * total + parts) // (2 * parts)
                    pool_starts[kept + 1] = pool_starts[kept] + _most_frequent(
                        counts, seen, distinct, mean_size, keys, pool[pool_starts[kept] :]
                    )
                    for place in range(distinct):
                        counts[seen[place]] = 0
                kept += 1
            clusters, listed = kept, 0
            for kind in range(kinds):
                list_ends[present[kind]] = list_starts[present[kind]]
            if settled:
                break
            if stop < end:
                begin, stop = stop, min(2 * stop - first, end)
            else:
                begin, pass_number = first, pass_number + 1

        children[span] = clusters
        made += clusters
        for kind in range(kinds):
            bit_of[present[kind]] = 0
    return used
