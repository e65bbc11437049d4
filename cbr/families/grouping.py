"""Finding the families, and describing them in the form in which they are stored."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cbr.families.options import FamilyOptions
from cbr.families.survey import Survey, survey
from memory.clustering.algorithms import ALGORITHMS, check_fits, cluster
from memory.clustering.default import choose_k
from memory.clustering.fcm import memberships
from memory.clustering.indices import silhouette, squared_errors
from memory.clustering.nearest import Labels
from memory.clustering.space import Partition, cluster_means
from memory.clustering.ward import ward_merges
from memory.designs import Designs, Floats
from memory.progress import stage
from memory.store.derived import Bundle

_COMMON_FEATURES = 8
_LANDMARKS = 50


def find_families(designs: Designs, options: FamilyOptions, number: Callable[[list[str], Labels], Labels]) -> Bundle:
    """The bundle that `StoredFamilies` reads. `number` gives the id of each label, from the parts and their labels."""
    found = survey(designs, options, may_use_gower=not options.algorithm or ALGORITHMS[options.algorithm].paired)
    space, notes = found.space, found.notes
    algorithm = options.algorithm or ("hierarchical" if space.gower else "ward-k")
    about: Bundle = {
        "algorithm": algorithm,
        "distance": "gower" if space.gower else "euclidean",
        "measures": found.preparation.measures,
        "families": 0,
        "silhouette": None,
        "left_out": len(designs) - len(space),
        "notes": notes,
    }
    bundle: Bundle = {"about": about, "parts": designs.parts, "names": designs.names, "rows": found.rows}
    if not len(space):
        return bundle | {name: np.zeros(0, np.int64) for name in ("ids", "labels", "sizes", "typical", "distances")}

    check_fits(space, [algorithm])
    k = options.k or choose_k(space)
    with stage(f"Finding {k:,} families by {algorithm}"):
        partition = cluster(space, algorithm, k, options.runs, options.seed)
    with stage("Describing the families"):
        ids, width = number(found.compared.parts, partition.labels), silhouette(space, partition.labels)
        about |= {"families": len(ids), "silhouette": None if np.isnan(width) else width}
        if len(ids) < k:
            reason = "only so many parts differ" if len(ids) == space.distinct else f"{algorithm} finds no closer count"
            notes.append(f"{k:,} families were sought and {len(ids):,} made: {reason}.")
        return bundle | {"ids": ids} | _describe(found, partition) | _for_placing(found)


def _describe(found: Survey, partition: Partition) -> Bundle:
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
    return {
        "labels": labels.astype(np.int32),
        "distances": distances.astype(np.float32),
        "sizes": sizes,
        "typical": typical,
        "ranges": ranges,
        "common": _common_features(designs, labels, sizes),
        "merged": merges.pairs,
        "heights": merges.heights,
        **_map(points, found),
        **({} if partition.centres is None else _fuzzy(points, labels, partition.centres)),
    }


def _common_features(designs: Designs, labels: Labels, sizes: Labels) -> list[list[str]]:
    """For each family, the features that more than half of its members have, the commonest first."""
    members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    counts = (members @ designs.feature_matrix()).tocoo()
    most = np.flatnonzero(2 * counts.data > sizes[counts.row])
    common: list[list[str]] = [[] for _ in sizes]
    for entry in most[np.lexsort((counts.col[most], -counts.data[most]))]:
        common[counts.row[entry]].append(designs.feature_names[counts.col[entry]])
    return [features[:_COMMON_FEATURES] for features in common]


def _map(points: Floats, found: Survey) -> Bundle:
    """The two principal components, each turned and named for the measure that it follows most."""
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    places = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    follows: list[str | None] = [None, None]
    for axis, pulls in enumerate(places.T @ np.nan_to_num(found.scores)):
        if np.abs(pulls).max(initial=0) > 1e-6:
            strongest = int(np.abs(pulls).argmax())
            places[:, axis] *= np.sign(pulls[strongest])
            follows[axis] = found.preparation.measures[strongest]
    return {"map": places.astype(np.float32), "map_follows": follows}


def _fuzzy(points: Floats, labels: Labels, centres: Floats) -> Bundle:
    """Each part's membership of its own family, and of its second."""
    shares, seconds = np.empty((len(points), 2)), np.empty(len(points), np.int32)
    step = max(2**21 // len(centres), 1)
    for rows in (slice(start, start + step) for start in range(0, len(points), step)):
        found = memberships(points[rows], centres)
        own = np.arange(len(found)), labels[rows]
        shares[rows, 0], found[own] = found[own], -1
        seconds[rows], shares[rows, 1] = found.argmax(axis=1), found.max(axis=1)
    return {"memberships": shares, "seconds": seconds} if len(centres) > 1 else {}


def _for_placing(found: Survey) -> Bundle:
    bundle: Bundle = {"scales": [vars(scale) for scale in found.preparation.scales], "scores": found.scores.T}
    if found.space.gower:
        bundle |= {name: getattr(found.compared, name) for name in ("feature_keys", "starts", "features")}
    return bundle
