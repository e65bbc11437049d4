"""Parts that do not fit their family: alone in it, or classed unlike the rest of it."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cbr.formatting import amount
from cbr.record_checks.comparison import SHOWN, choices, column_is, column_of, standardise, traits
from cbr.record_checks.findings import FLAGGED_ABOVE, Finding
from cbr.record_checks.neighbours import NeighbourSearch
from memory.designs import Designs, Floats

_CLASS_WORDS = (
    *("ncm", "hs", "hsn", "hts", "cn", "taric", "tariff", "commodity", "unspsc", "eclass"),
    *("class", "classification", "category", "group", "family"),
)
_N_NEIGHBOURS = 8  # nearest parts that must all share another class
_MAX_DISAGREEMENT = 0.03  # a column in which a larger share of parts differ from those is not checked


def classification_columns(designs: Designs) -> list[str]:
    return sorted({column_of(key) or "" for key in designs.feature_keys if column_is(key, _CLASS_WORDS)})


def misclassed(designs: Designs, measures: Mapping[str, Floats], column: str) -> Iterator[Finding]:
    """Parts whose nearest others all share one class, and not theirs.

    A column in which that happens often does not follow what parts are like, and gives no finding.
    """
    classes = choices(designs, column)
    if len(rows := np.flatnonzero(classes >= 0)) < 4:
        return
    standard = standardise(measures, len(designs))[1]
    near = NeighbourSearch(traits(designs, [column])).neighbours(standard / np.sqrt(max(standard.shape[1], 1)), rows)
    own, theirs = classes[rows], classes[rows][near.rows]
    unanimous = (theirs[:, :_N_NEIGHBOURS] == theirs[:, :1]).all(axis=1)
    # A part of a kind of its own has unanimous neighbours too, but they are nearer to each other than to it.
    reach = near.distances[:, :_N_NEIGHBOURS].mean(axis=1) + 0.01
    close = reach < 2.5 * np.median(reach[near.rows[:, :_N_NEIGHBOURS]], axis=1)
    disagrees = unanimous & close & (theirs[:, 0] != own)
    if disagrees.sum() > 1 + _MAX_DISAGREEMENT * unanimous.sum() or unanimous.mean() < 0.3:
        return
    for place in np.flatnonzero(disagrees & ((theirs == own[:, None]).sum(axis=1) <= 1)).tolist():
        name, _, has = designs.feature_names[own[place]].partition(":")
        usual = designs.feature_names[theirs[place, 0]].partition(":")[2]
        nearest = rows[near.rows[place, :_N_NEIGHBOURS]].tolist()
        reason = f"{name.strip()} is {has.strip()}, but the {len(nearest)} parts most like it all have {usual.strip()}."
        yield Finding(rows[place], FLAGGED_ABOVE + 0.2, "classification", column, reason, comparables=nearest[:SHOWN])


def alone(designs: Designs, measures: Mapping[str, Floats], families: NDArray[np.int64]) -> Iterator[Finding]:
    """Parts alone in their family, unusually far from all others, and with a measure twice or half the nearest's."""
    rows = np.flatnonzero(families >= 0)
    single = np.flatnonzero(np.bincount(families[rows])[families[rows]] == 1)
    if len(rows) < 4 or not len(single):
        return
    preparation, standard = standardise(measures, len(designs))
    if not preparation.scales:
        return
    points, first = np.unique(standard[rows], axis=0, return_index=True)
    tree = KDTree(points)
    usual = np.quantile(tree.query(points[:: 1 + len(points) // 2000], 2, eps=0.5)[0][:, 1], 0.9, method="lower")
    distances, places = tree.query(standard[rows[single]], 2)
    for row, distance, place in zip(rows[single].tolist(), distances[:, 1], places[:, 1], strict=True):
        if 4 * usual < distance < np.inf:
            nearest = rows[first[place]]
            furthest_first = np.argsort(-np.abs(standard[row] - standard[nearest]))
            pairs = {
                name: measures[name][[row, nearest]] for name in np.array(preparation.measures, object)[furthest_first]
            }
            if apart := {name: pair for name, pair in pairs.items() if pair.max() >= 2 * pair.min() > 0}:
                yield _alone_finding(row, nearest, designs.parts[nearest], apart)


def _alone_finding(row: int, nearest: int, its_id: str, apart: Mapping[str, Floats]) -> Finding:
    """Only where a single measure sets the part apart does the nearest part suggest a value for it."""
    gaps = [f"{name} is {amount(name, own, 6)}, not {amount(name, its, 6)}" for name, (own, its) in apart.items()]
    reason = f"It is alone in its family. Beside the nearest part, {its_id}, its {'; '.join(gaps[:3])}."
    name, (own, its) = next(iter(apart.items()))
    return Finding(row, FLAGGED_ABOVE + 0.05, "alone", name, reason, own, its if len(apart) == 1 else np.nan, [nearest])
