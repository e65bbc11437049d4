"""Growing the tree: every cluster is clustered again at the next smaller radius."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.designs import Designs
from memory.progress import stage
from memory.tree import leader
from memory.tree.clusters import ClusterTree, spread


class _LevelClusters(NamedTuple):
    """The clusters of one level. Each holds the distinct sets `order[first:end]`."""

    firsts: NDArray[np.int64]
    ends: NDArray[np.int64]
    centre_sizes: NDArray[np.int32]
    centres: NDArray[np.int32]


def grow_tree(designs: Designs, radii: Sequence[float], passes: int) -> ClusterTree:
    """The tree depends on the designs' feature sets alone: not on their ids, nor on the order they came in."""
    by_set, set_starts, copies = _distinct_sets(designs)
    examples = by_set[set_starts]
    order = np.argsort(-copies, kind="stable")  # the designs made most often lead
    levels = [_LevelClusters(np.array([0]), np.array([len(order)]), *_root_centre(designs))]
    children = []
    with stage("Growing the cluster tree", len(radii)) as advance:
        for radius in radii:
            above = levels[-1]
            split = above.ends - above.firsts > (len(levels) > 1)
            spans = np.stack([above.firsts[split], above.ends[split]], axis=1)
            level, counts = _split(designs, examples, copies, order, spans, radius, passes)
            children.append(np.zeros(len(split), np.int32))
            children[-1][split] = counts
            levels.append(level)
            advance(1)
    children.append(np.zeros(len(levels[-1].firsts), np.int32))

    firsts, ends, centre_sizes, centres = map(np.concatenate, zip(*levels, strict=True))
    before = np.append(0, copies[order].cumsum())
    firsts, sizes = before[firsts], before[ends] - before[firsts]
    level_starts = np.cumsum([0, *(len(level.firsts) for level in levels)])
    members = by_set[spread(set_starts[order], copies[order])]
    homes = np.zeros(len(designs), np.int32)
    for level_number in range(1, len(levels)):
        clusters = np.arange(level_starts[level_number], level_starts[level_number + 1])
        clusters = clusters[sizes[clusters] > (level_number > 1)]
        homes[members[spread(firsts[clusters], sizes[clusters])]] = np.repeat(clusters, sizes[clusters])
    return ClusterTree(
        radii=np.array([1.0, *radii]),
        level_starts=level_starts,
        child_starts=np.append(1, 1 + np.concatenate(children).cumsum()).astype(np.int32),
        firsts=firsts.astype(np.int32),
        sizes=sizes.astype(np.int32),
        centre_starts=np.append(0, centre_sizes.cumsum(dtype=np.int64)),
        centres=centres.astype(np.min_scalar_type(len(designs.feature_keys))),
        members=members.astype(np.int32),
        homes=homes,
    )


def _distinct_sets(designs: Designs) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The designs in order of a hash of their sets, where each distinct set starts there, and how many have it."""
    mixed = np.arange(1, len(designs.feature_keys) + 1, dtype=np.uint64)
    for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        mixed *= np.uint64(odd)
        mixed ^= mixed >> np.uint64(32)
    hashes = np.zeros(len(designs), np.uint64)
    leader.sum_codes(designs.starts, designs.features, mixed, hashes)
    by_set, repeats = np.argsort(hashes, kind="stable"), np.zeros(len(designs), bool)
    leader.find_repeats(designs.starts, designs.features, by_set, hashes[by_set], repeats)
    set_starts = np.flatnonzero(~repeats)
    return by_set, set_starts, np.diff(set_starts, append=len(designs))


def _root_centre(designs: Designs) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    mean_size = (2 * len(designs.features) + len(designs)) // max(2 * len(designs), 1)
    centre = np.argsort(-designs.frequencies, kind="stable")[:mean_size]
    return np.array([len(centre)], np.int32), centre.astype(np.int32)


def _split(
    designs: Designs,
    examples: NDArray[np.int64],
    copies: NDArray[np.int64],
    order: NDArray[np.int64],
    spans: NDArray[np.int64],
    radius: float,
    passes: int,
) -> tuple[_LevelClusters, NDArray[np.int32]]:
    """Cluster each span of `order`, and sort it by child. Returns the children, and how many each span has."""
    lengths = spans[:, 1] - spans[:, 0]
    places = spread(spans[:, 0], lengths)
    sets = order[places]
    starts = np.append(0, np.diff(designs.starts)[examples[sets]].cumsum())
    features = np.empty(starts[-1], np.int32)
    leader.gather(designs.starts, designs.features, examples[sets], features)

    packed = np.stack([lengths.cumsum() - lengths, lengths.cumsum()], axis=1)
    labels, counts, *centres = leader.split_clusters(
        starts, features, copies[sets], packed, radius, passes, len(designs.feature_keys)
    )
    labels += np.repeat(counts.cumsum() - counts, lengths).astype(np.int32)
    order[places] = sets[np.argsort(labels, kind="stable")]
    held = np.bincount(labels)
    firsts = places[held.cumsum() - held]
    return _LevelClusters(firsts, firsts + held, *centres), counts
