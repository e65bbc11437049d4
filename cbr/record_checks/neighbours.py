"""For every part at once, the parts most like it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.utils.extmath import randomized_svd

from cbr.record_checks.comparison import closeness
from memory.compiled import kernel
from memory.designs import Floats

NEIGHBOURS = 20
_CANDIDATES = 48  # that the k-d tree offers for each part
_N_COMPONENTS = 6  # principal components that stand for features and names in that tree
_TREE_AXES = 10  # with more, a k-d tree is hardly quicker than a scan


class Neighbours(NamedTuple):
    """For each part, the rows of those most like it and their squared distances, nearest first."""

    rows: NDArray[np.int32]
    distances: Floats

    def weights(self) -> Floats:
        return closeness(self.distances)


class NeighbourSearch:
    """Finds neighbours. The squared distance of two parts is that of their points plus that of their traits."""

    def __init__(self, traits: csr_array) -> None:
        self.traits = traits
        self._components = np.zeros((traits.shape[0], 0))
        if traits.nnz:
            left, sizes, _ = randomized_svd(traits, min(_N_COMPONENTS, *traits.shape), n_iter=2, random_state=0)
            self._components = left * sizes

    def neighbours(self, points: Floats, among: NDArray[np.int64] | None = None) -> Neighbours:
        """For each part of `among` (two or more; by default all), its nearest others there, as places in `among`.

        A k-d tree over the main axes shortlists them, and the whole distance ranks the shortlist.
        """
        among = np.arange(len(points)) if among is None else among
        rough = np.hstack([points[among], self._components[among], np.zeros((len(among), 1))])
        if rough.shape[1] > _TREE_AXES:
            rough -= rough.mean(axis=0)
            rough = rough @ np.linalg.eigh(rough.T @ rough)[1][:, -_TREE_AXES:]
        rough += np.random.default_rng(0).normal(0, 1e-6, rough.shape)  # a tree cannot split identical points
        tree = KDTree(rough, leafsize=32)
        count = min(_CANDIDATES, len(among))
        shortlist = np.empty((len(among), count), np.int32)
        shortlist[tree.indices] = tree.query(rough[tree.indices], count, eps=1.5, workers=-1)[1]

        own = self.traits[among]
        arrays = own.indptr.astype(np.int64), own.indices.astype(np.int64), own.data.astype(np.float64)
        distances = _distances(np.ascontiguousarray(points[among]), *arrays, own.shape[1], shortlist, tree.indices)
        order = np.argsort(distances, axis=1)[:, : min(NEIGHBOURS, count - 1)]
        return Neighbours(np.take_along_axis(shortlist, order, 1), np.take_along_axis(distances, order, 1))


@kernel
def _distances(
    points: Floats,
    starts: NDArray[np.int64],
    columns: NDArray[np.int64],
    weights: Floats,
    width: int,
    shortlist: NDArray[np.int32],
    order: NDArray[np.int64],
) -> Floats:
    """From each part to those on its shortlist; to itself it is infinite.

    Parts that follow each other in `order` share most of their shortlists, which are then still in the cache.
    """
    distances = np.empty(shortlist.shape)
    own = np.zeros(width)
    for row in order:
        length = 0.0
        for at in range(starts[row], starts[row + 1]):
            own[columns[at]] = weights[at]
            length += weights[at] ** 2
        for place in range(shortlist.shape[1]):
            other, total = shortlist[row, place], length
            for at in range(starts[other], starts[other + 1]):
                total += weights[at] * (weights[at] - 2 * own[columns[at]])
            for axis in range(points.shape[1]):
                total += (points[row, axis] - points[other, axis]) ** 2
            distances[row, place] = np.inf if other == row else max(total, 0.0)
        for at in range(starts[row], starts[row + 1]):
            own[columns[at]] = 0.0
    return distances
