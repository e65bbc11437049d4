"""scikit-learn's trees as arrays. One prediction then needs neither its import nor its checks, which take 4 ms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.compiled import kernel


class Forest(NamedTuple):
    """A node is (input, left, right). In a leaf the input is negative, and `left` is its row of `values`."""

    roots: NDArray[np.int32]
    nodes: NDArray[np.int32]
    thresholds: NDArray[np.float64]
    values: NDArray[np.float16]  # (leaves, outputs)
    weights: NDArray[np.float32]  # by tree

    @classmethod
    def export(cls, forests: Sequence[Any], weights: NDArray) -> "Forest":
        """The weighted sum of fitted forest regressors."""
        trees = [estimator.tree_ for forest in forests for estimator in forest.estimators_]
        sizes, counts = [tree.node_count for tree in trees], np.array([len(forest.estimators_) for forest in forests])
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        nodes = np.concatenate([np.c_[tree.feature, tree.children_left, tree.children_right] for tree in trees])
        nodes[:, 1:] += roots.repeat(sizes)[:, None]
        leaves = nodes[:, 0] < 0
        nodes[leaves, 1] = np.arange(leaves.sum())
        values = np.concatenate([tree.value[tree.feature < 0, :, 0].astype(np.float16) for tree in trees])
        thresholds = np.concatenate([tree.threshold for tree in trees])
        return cls(
            roots, nodes.astype(np.int32), thresholds, values, (weights / counts).repeat(counts).astype(np.float32)
        )

    def predict(self, row: NDArray[np.float32]) -> NDArray[np.float32]:
        """`row` has all the inputs that the trees were fitted on."""
        return self.weights @ self.values[_find_leaves(self.roots, self.nodes, self.thresholds, row)].astype(np.float32)


@kernel
def _find_leaves(roots: NDArray, nodes: NDArray, thresholds: NDArray, row: NDArray) -> NDArray[np.int32]:
    leaves = np.empty_like(roots)
    for tree in range(len(roots)):
        node = roots[tree]
        while nodes[node, 0] >= 0:
            node = nodes[node, 1] if row[nodes[node, 0]] <= thresholds[node] else nodes[node, 2]
        leaves[tree] = nodes[node, 1]
    return leaves
