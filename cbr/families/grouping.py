"""Finding the families, and describing them."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cbr.families.algorithms.default import choose_k
from cbr.families.algorithms.fcm import memberships
from cbr.families.algorithms.indices import silhouette, squared_errors
from cbr.families.algorithms.registry import ALGORITHMS, check_fits, cluster
from cbr.families.algorithms.space import Partition, cluster_means
from cbr.families.algorithms.ward import ward_merges
from cbr.families.clustering import Clustering
from cbr.families.ids import carry_ids
from cbr.families.inputs import ClusteringInput, prepare_input
from cbr.families.options import FamilyOptions
from memory.designs import Designs, Floats, Ints
from memory.progress import stage

_COMMON_FEATURES = 8
_LANDMARKS = 50  # parts whose Gower distances serve as coordinates for the map


def group_into_families(designs: Designs, options: FamilyOptions) -> Clustering:
    found = prepare_input(designs, options, may_use_gower=not options.algorithm or ALGORITHMS[options.algorithm].paired)
    space, notes = found.space, found.notes
    algorithm = options.algorithm or ("hierarchical" if space.gower else "ward-k")
    about: dict[str, Any] = {
        "algorithm": algorithm,
        "distance": "gower" if space.gower else "euclidean",
        "measures": found.preparation.measures,
        "families": 0,
        "silhouette": None,
        "left_out": len(designs) - len(space),
        "notes": notes,
    }
    clustering = Clustering(about, designs.parts, designs.names, found.rows)
    if not len(space):
        return clustering

    check_fits(space, [algorithm])
    k = options.k or choose_k(space)
    with stage(f"Finding {k:,} families by {algorithm}"):
        partition = cluster(space, algorithm, k, options.runs, options.seed)
    with stage("Describing the families"):
        ids, width = (
            carry_ids(partition.labels, np.zeros_like(partition.labels), 1),
            silhouette(space, partition.labels),
        )
        about |= {"families": len(ids), "silhouette": None if np.isnan(width) else width}
        if len(ids) < k:
            reason = "only so many parts differ" if len(ids) == space.distinct else f"{algorithm} finds no closer count"
            notes.append(f"{k:,} families were sought and {len(ids):,} made: {reason}.")
        return _describe(replace(clustering, ids=ids), found, partition)


def _describe(clustering: Clustering, found: ClusteringInput, partition: Partition) -> Clustering:
    labels, designs = partition.labels, found.compared
    sizes, distances = np.bincount(labels), np.sqrt(squared_errors(found.space, labels))
    # A part whose record has gaps sits near the middle only by estimate, and is a poor example.
    typical = np.lexsort((distances.round(9), np.isnan(found.scores).sum(axis=1), labels))[np.cumsum(sizes) - sizes]
    ranges = np.empty((len(sizes), found.scores.shape[1], 3))
    for column, measure in enumerate(found.preparation.measures):
        usable = pd.Series(designs.measures[measure]).mask(np.isnan(found.scores[:, column]))
        ranges[:, column] = usable.groupby(labels).agg(["min", "median", "max"])
    points = found.space.points
    if found.space.gower:  # it has no coordinates, but distances from a few parts serve to draw it
        points = found.space.distances[typical[np.argsort(-sizes)[:_LANDMARKS]]].T.astype(np.float64)
    merges = partition.merges or ward_merges(*cluster_means(points, labels))
    places, follows = _map(points, found)
    return replace(
        clustering,
        checksum=zlib.crc32(labels.tobytes(), zlib.crc32("\n".join(designs.parts).encode())),
        labels=labels.astype(np.int32),
        distances=distances.astype(np.float32),
        map=places,
        scores=found.scores.T,
        features=(designs.feature_keys, designs.feature_matrix()) if found.space.gower else None,
        fuzzy=_fuzzy(points, labels, partition.centres) if partition.centres is not None and len(sizes) > 1 else None,
        sizes=sizes,
        typical=typical,
        ranges=ranges,
        common=_common_features(designs, labels, sizes),
        merges=(merges.pairs, merges.heights),
        map_follows=follows,
        scales=found.preparation.scales,
    )


def _common_features(designs: Designs, labels: Ints, sizes: Ints) -> list[list[str]]:
    """For each family, the features that more than half of its members have, the commonest first."""
    members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    counts = (members @ designs.feature_matrix()).tocoo()
    most = np.flatnonzero(2 * counts.data > sizes[counts.row])
    common: list[list[str]] = [[] for _ in sizes]
    for entry in most[np.lexsort((counts.col[most], -counts.data[most]))]:
        common[counts.row[entry]].append(designs.feature_names[counts.col[entry]])
    return [features[:_COMMON_FEATURES] for features in common]


def _map(points: Floats, found: ClusteringInput) -> tuple[NDArray[np.float32], list[str | None]]:
    """The two principal components, each turned and named for the measure that it follows most."""
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    places = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    follows: list[str | None] = [None, None]
    for axis, pulls in enumerate(places.T @ np.nan_to_num(found.scores)):
        if np.abs(pulls).max(initial=0) > 1e-6:
            strongest = int(np.abs(pulls).argmax())
            places[:, axis] *= np.sign(pulls[strongest])
            follows[axis] = found.preparation.measures[strongest]
    return places.astype(np.float32), follows


def _fuzzy(points: Floats, labels: Ints, centres: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """Each part's membership of its own family, and of its second."""
    shares, seconds = np.empty((len(points), 2)), np.empty(len(points), np.int32)
    step = max(2**21 // len(centres), 1)
    for rows in (slice(start, start + step) for start in range(0, len(points), step)):
        found = memberships(points[rows], centres)
        own = np.arange(len(found)), labels[rows]
        shares[rows, 0], found[own] = found[own], -1
        seconds[rows], shares[rows, 1] = found.argmax(axis=1), found.max(axis=1)
    return shares, seconds
