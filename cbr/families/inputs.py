"""The parts in scope, made ready for the algorithms, with an account of every part that is not."""

from typing import NamedTuple

import numpy as np

from cbr.families.algorithms.gower import Gower
from cbr.families.algorithms.preparation import Preparation, prepare
from cbr.families.algorithms.space import MAX_PAIRED, Space
from cbr.families.options import ComparisonOptions
from cbr.formatting import counted
from memory.designs import Designs, Floats, Ints


class ClusteringInput(NamedTuple):
    """`compared`, `scores` and `space` have a row for each of `rows`, the designs that can be compared."""

    rows: Ints
    compared: Designs
    preparation: Preparation
    scores: Floats
    space: Space
    notes: list[str]


def prepare_input(designs: Designs, options: ComparisonOptions, *, may_use_gower: bool) -> ClusteringInput:
    """Unless a distance is named, parts without any measure are compared by their features, if that may be done."""
    rows, points, scores, preparation, notes = prepare(
        designs.measures, len(designs), options.measures, transform=options.transform, pca=options.pca
    )
    by_features = not options.distance and may_use_gower and not len(rows) and len(designs) <= MAX_PAIRED
    gower = options.distance == "gower" or (by_features and len(designs.features) > 0)
    if gower:
        if by_features:
            notes.append("No part has a measure to compare, so their features were compared, by Gower's distance.")
        measured, rows = rows, np.union1d(rows, np.flatnonzero(np.diff(designs.starts)))
        points, known, scores = np.zeros((len(rows), 1)), scores, np.full((len(rows), scores.shape[1]), np.nan)
        scores[np.searchsorted(rows, measured)] = known
    if left_out := len(designs) - len(rows):
        notes.append(f"Left out, with no usable measure{' or feature' if gower else ''}: {counted(left_out, 'part')}.")
    compared = designs.select(rows)
    space = Space(points, Gower(scores, compared.feature_matrix()) if gower else None)
    return ClusteringInput(rows, compared, preparation, scores, space, notes)
