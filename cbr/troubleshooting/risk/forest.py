"""Extremely randomised trees over sparse features and ranked measures, each tree serving all defects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.ragged import Ragged
from cbr.troubleshooting.risk.inputs import Inputs
from memory.compiled import inlined, kernel

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

NODE = np.dtype([("test", np.int32), ("next", np.int32), ("threshold", np.float32), ("blank", np.int32)])
"""A design goes to node `next`, or to `next + 1` if it has the feature `test`.

A `test` past the features names a measure: `next + 1` takes ranks above `threshold`, and `next + blank` a blank.
In a leaf `test` is 0, and `next` is the leaf's number.
"""


class Tree(NamedTuple):
    """`rates` has shape (leaves, smoothings, defects)."""

    nodes: NDArray[np.void]
    rates: Floats


class Forest(NamedTuple):
    """All trees' nodes, four int32 each. `rates` (leaves, defects) add up over the trees to the forest's share."""

    roots: Ints
    nodes: Ints
    rates: NDArray[np.float16]

    @classmethod
    def join(cls, trees: Sequence[Tree]) -> "Forest":
        """From trees whose `rates` have one smoothing."""
        roots = np.cumsum([0, *(len(tree.nodes) for tree in trees)], dtype=np.int32)
        leaves = np.cumsum([0, *(len(tree.rates) for tree in trees)], dtype=np.int32)
        nodes = np.concatenate([tree.nodes for tree in trees])
        tree_of = np.repeat(np.arange(len(trees)), np.diff(roots))
        nodes["next"] += np.where(nodes["test"] == 0, leaves[tree_of], roots[tree_of])
        return cls(roots[:-1], nodes.view(np.int32), np.concatenate([tree.rates[:, 0] for tree in trees]))

    def risks(self, inputs: Inputs) -> Floats:
        leaves = find_leaves(self.nodes.view(NODE), inputs, self.roots)
        return self.rates[leaves].astype(np.float32).sum(axis=1) / len(self.roots)


def find_leaves(nodes: NDArray[np.void], inputs: Inputs, roots: Ints | None = None) -> Ints:
    """The leaf of each design in each tree."""
    roots = np.zeros(1, np.int32) if roots is None else roots
    leaves = np.empty((inputs.features.height, len(roots)), np.int32)
    _descend(
        roots, nodes, *inputs.features, inputs.ranks, np.zeros(inputs.width, np.int32), np.empty_like(roots), leaves
    )
    return leaves


def grow_trees(
    inputs: Inputs,
    defects: Ragged,
    width: int,
    *,
    count: int,
    tried: float,
    smoothings: Sequence[float],
    most_cases: int,
    most_leaves: int,
    rng: np.random.Generator,
) -> Iterator[Tree]:
    """Trees for `width` defects, which try the share `tried` of the inputs at each node.

    A node's rates are drawn toward its parent's as if by `smoothing` further cases.
    """
    cases = min(defects.height, most_cases)
    smallest = -(-cases // most_leaves)
    room = 2 * (cases // smallest)
    candidates = inputs.width + inputs.ranks.shape[1]
    ranks = np.ascontiguousarray(inputs.ranks.T)
    tallies, counts = np.empty((candidates, width + 1), np.float32), np.empty((room, width), np.float32)
    spans, cuts = np.empty((room, 3), np.int64), np.empty((candidates, 2), np.float32)
    for _ in range(count):
        rows = np.sort(rng.choice(defects.height, cases, replace=False))
        nodes, scratch = np.zeros(room, NODE), np.full((5, max(candidates, width, cases)), -1, np.int64)
        state = rng.integers(2**63, size=1, dtype=np.uint64)
        size = _grow(
            *inputs.features,
            ranks,
            *defects,
            rows,
            tried,
            smallest,
            state,
            nodes,
            spans,
            counts,
            tallies,
            cuts,
            scratch,
        )
        rates = np.empty((size, len(smoothings), width), np.float32)
        _smooth(spans, counts, np.array(smoothings, np.float32), rates)
        nodes = nodes[:size].copy()
        is_leaf = nodes["test"] == 0
        nodes["next"][is_leaf] = np.arange(is_leaf.sum())
        yield Tree(nodes, rates[is_leaf])


@inlined
def _uniform(state: NDArray[np.uint64]) -> float:
    """Knuth's 64-bit linear congruence: numpy's generators would double the time to compile."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(11)) / 2.0**53


@kernel
def _grow(
    starts: NDArray[np.int64],
    features: Ints,
    ranks: Floats,
    defect_starts: NDArray[np.int64],
    defects: Ints,
    rows: NDArray[np.int64],
    tried: float,
    smallest: int,
    state: NDArray[np.uint64],
    nodes: NDArray[np.void],
    spans: NDArray[np.int64],
    counts: Floats,
    tallies: Floats,
    cuts: Floats,
    scratch: NDArray[np.int64],
) -> int:
    """Split nodes by the least squared error until they are pure or too small, and return how many there are.

    `spans[node]` is its first and end place in `rows`, and its parent. `tallies[slot]` counts the cases that pass
    the test `tests[slot]`, then their defects, in the order of `occurring`.
    """
    seen_in, slots, tests, occurring, columns = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    first_measure = len(tallies) - len(ranks)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, len(rows), 0
    node, size, visit, share = np.int64(0), np.int64(1), 0, tried
    while node < size:
        first, end = spans[node, 0], spans[node, 1]
        cases, kinds, mixed = end - first, 0, False
        for defect in range(counts.shape[1]):
            counts[node, defect] = 0
        for place in range(first, end):
            for at in range(defect_starts[rows[place]], defect_starts[rows[place] + 1]):
                counts[node, defects[at]] += 1
        for defect in range(counts.shape[1]):
            if counts[node, defect] > 0:
                occurring[kinds] = defect
                kinds += 1
                columns[defect] = kinds
                mixed |= counts[node, defect] < cases
        if not mixed or cases < 2 * smallest:
            node += 1
            continue

        used = 0
        visit += 1
        for place in range(first, end):
            row = rows[place]
            for at in range(starts[row] + 1, starts[row + 1]):
                feature = features[at]
                if seen_in[feature] != visit:
                    seen_in[feature], slots[feature] = visit, -1
                    if _uniform(state) < share:
                        slots[feature], tests[used] = used, feature
                        for column in range(kinds + 1):
                            tallies[used, column] = 0
                        used += 1
                slot = slots[feature]
                if slot >= 0:
                    tallies[slot, 0] += 1
                    for had in range(defect_starts[row], defect_starts[row + 1]):
                        tallies[slot, columns[defects[had]]] += 1
        for measure in range(len(ranks)):
            if _uniform(state) >= share:
                continue
            low, high = np.float32(1), np.float32(0)
            for place in range(first, end):
                rank = ranks[measure, rows[place]]
                low, high = rank if rank < low else low, rank if rank > high else high
            along = _uniform(state)
            # A blank takes a side at random, by the side's size, so that over many trees it takes all of them.
            tests[used], cuts[used, 0] = first_measure + measure, low + along * (high - low)
            cuts[used, 1] = _uniform(state) > along
            for column in range(kinds + 1):
                tallies[used, column] = 0
            for place in range(first, end):
                row = rows[place]
                if _is_above(ranks[measure, row], cuts[used, 0], cuts[used, 1] > 0):
                    tallies[used, 0] += 1
                    for had in range(defect_starts[row], defect_starts[row + 1]):
                        tallies[used, columns[defects[had]]] += 1
            used += 1

        best, best_gain = -1, -1.0
        for slot in range(used):
            passed = tallies[slot, 0]
            if smallest <= passed <= cases - smallest:
                gain = 0.0
                for kind in range(kinds):
                    excess = tallies[slot, kind + 1] - counts[node, occurring[kind]] * passed / cases
                    gain += excess * excess
                gain *= (1 + 1e-6 * _uniform(state)) / (passed * (cases - passed))
                if gain > best_gain:
                    best, best_gain = slot, gain
        if best < 0:  # try again with more inputs, until all have been tried
            node, share = (node + 1, tried) if share >= 1 else (node, share * 4)
            continue

        test, middle = tests[best], first
        for place in range(first, end):
            row, passes = rows[place], False
            if test >= first_measure:
                passes = _is_above(ranks[test - first_measure, row], cuts[best, 0], cuts[best, 1] > 0)
            else:
                for at in range(starts[row], starts[row + 1]):
                    passes |= features[at] == test
            if not passes:
                rows[place], rows[middle] = rows[middle], row
                middle += 1
        nodes[node].test, nodes[node].next = test, size
        if test >= first_measure:
            nodes[node].threshold, nodes[node].blank = cuts[best, 0], cuts[best, 1]
        spans[size, 0], spans[size, 1], spans[size, 2] = first, middle, node
        spans[size + 1, 0], spans[size + 1, 1], spans[size + 1, 2] = middle, end, node
        node, size, share = node + 1, size + 2, tried
    return int(size)


@inlined
def _is_above(rank: float, threshold: float, if_blank: bool) -> bool:
    return (rank > threshold) | (if_blank & (rank != rank))


@kernel
def _smooth(spans: NDArray[np.int64], counts: Floats, smoothings: Floats, rates: Floats) -> None:
    for node in range(len(rates)):
        cases, parent = np.float32(spans[node, 1] - spans[node, 0]), spans[node, 2]
        for kind in range(len(smoothings)):
            for defect in range(counts.shape[1]):
                prior = rates[parent, kind, defect] if node else counts[0, defect] / cases
                rates[node, kind, defect] = (counts[node, defect] + smoothings[kind] * prior) / (
                    cases + smoothings[kind]
                )


@kernel
def _descend(
    roots: Ints,
    nodes: NDArray[np.void],
    starts: NDArray[np.int64],
    features: Ints,
    ranks: Floats,
    has: Ints,
    going: Ints,
    leaves: Ints,
) -> None:
    """All trees take a step in turn, so that their waits for memory overlap. `has` and `going` are scratch."""
    for row in range(len(leaves)):
        for at in range(starts[row], starts[row + 1]):
            has[features[at]] = 1
        for tree in range(len(roots)):
            going[tree], leaves[row, tree] = tree, roots[tree]
        left = len(roots)
        while left:
            stepping, left = left, 0
            for at in range(stepping):
                tree = going[at]
                node = nodes[leaves[row, tree]]
                if node.test < len(has):
                    side = has[node.test] & (node.test > 0)
                else:
                    side = np.int32(_is_above(ranks[row, node.test - len(has)], node.threshold, node.blank > 0))
                leaves[row, tree], going[left] = node.next + side, tree
                left += node.test > 0
        for at in range(starts[row], starts[row + 1]):
            has[features[at]] = 0
