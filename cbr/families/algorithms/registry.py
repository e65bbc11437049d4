"""Every algorithm behind one function, `cluster`."""

import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from cbr.families.algorithms.dbscan import dbscan
from cbr.families.algorithms.de import de
from cbr.families.algorithms.fcm import fcm
from cbr.families.algorithms.ga import ga
from cbr.families.algorithms.hierarchical import agglomerative, divisive
from cbr.families.algorithms.indices import squared_errors
from cbr.families.algorithms.kmeans import kmeans, refine
from cbr.families.algorithms.kmedoids import kmedoids
from cbr.families.algorithms.names import Name
from cbr.families.algorithms.pso import pso
from cbr.families.algorithms.som import som
from cbr.families.algorithms.space import MAX_PAIRED, Partition, Space
from cbr.families.algorithms.ward_kmeans import ward_then_kmeans
from memory.errors import InputError, LimitError

Fit = Callable[[Space, int, np.random.Generator], Partition]
_MAX_CHAINED = 100_000  # points for Ward's chain, whose time is quadratic


class Algorithm(NamedTuple):
    """`fit` is given a k of at most the number of distinct points. `paired` ones use the distance of each pair."""

    fit: Fit
    random: bool = True
    paired: bool = False


def _refined(fit: Fit) -> Fit:
    return lambda space, k, rng: Partition(refine(space, fit(space, k, rng).labels))


ALGORITHMS: dict[Name, Algorithm] = {
    "kmeans": Algorithm(kmeans),
    "kmedoids": Algorithm(kmedoids, paired=True),
    "fcm": Algorithm(fcm),
    "hierarchical": Algorithm(agglomerative, random=False, paired=True),
    "dbscan": Algorithm(dbscan, random=False, paired=True),
    "som": Algorithm(som),
    "pso": Algorithm(pso),
    "ga": Algorithm(ga),
    "de": Algorithm(de),
    "average": Algorithm(partial(agglomerative, linkage="average"), random=False, paired=True),
    "complete": Algorithm(partial(agglomerative, linkage="complete"), random=False, paired=True),
    "single": Algorithm(partial(agglomerative, linkage="single"), random=False, paired=True),
    "divisive": Algorithm(divisive, random=False),
    "ward-k": Algorithm(ward_then_kmeans, random=False),
    "pso-k": Algorithm(_refined(pso)),
    "ga-k": Algorithm(_refined(ga)),
    "de-k": Algorithm(_refined(de)),
}


def cluster(space: Space, name: Name, k: int, runs: int = 1, seed: int = 0) -> Partition:
    """The run of least SSE, with k clusters or, where DBSCAN or the distinct points allow no more, fewer.

    Each run has a random stream of its own, so that the result does not depend on where or when it is made.
    """
    check_fits(space, [name])
    algorithm, k = ALGORITHMS[name], min(k, space.distinct)
    if len(space) == 1:
        return Partition(np.zeros(1, np.int64))
    streams = (np.random.default_rng([seed, zlib.crc32(name.encode()), k, run]) for run in range(runs))
    if runs == 1 or not algorithm.random:
        return algorithm.fit(space, k, next(streams))
    found = (algorithm.fit(space, k, rng) for rng in streams)
    return min(found, key=lambda partition: squared_errors(space, partition.labels).sum())


def check_fits(space: Space, names: Iterable[Name]) -> None:
    """Refuse, before anything is allocated, an algorithm that cannot take these points."""
    for name in names:
        if space.gower and not ALGORITHMS[name].paired:
            able = ", ".join(name for name, algorithm in ALGORITHMS.items() if algorithm.paired)
            raise InputError.at("distance", f"{name} moves centres, and cannot use Gower's distance; these can: {able}")
        most = _MAX_CHAINED if name == "hierarchical" and not space.gower else MAX_PAIRED
        if ALGORITHMS[name].paired and len(space) > most:
            raise LimitError.at(
                "algorithm",
                f"{name} compares every pair of parts, and {len(space):,} parts are over its limit of {most:,}; "
                "take fewer parts, or the default algorithm and distance",
            )
