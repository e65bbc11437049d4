"""What parts are compared by: their standardised measures, and their features and names as traits."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from cbr.families.algorithms.preparation import Preparation, prepare
from memory.designs import Designs, Floats, is_commercial, with_derived

SHOWN = 5
"""How many comparable parts an answer names."""
SUPPLIER_WORDS = ("supplier", "vendor")
_N_INFORMATIVE = 32  # features that a model sees one by one
_WORD = re.compile(r"[^\W\d_]{3,}")


def physical_measures(measures: Mapping[str, Floats]) -> dict[str, Floats]:
    """The measures that say what a part is like, less `volume` and `density` where they only restate others."""
    kept = {name: values for name, values in measures.items() if not is_commercial(name)}
    for name in ("density", "volume"):
        restated = with_derived({other: values for other, values in kept.items() if other != name}).get(name)
        if name in kept and restated is not None:
            kept[name] = np.where(np.isclose(kept[name], restated, atol=0), np.nan, kept[name])
    return {name: values for name, values in kept.items() if not np.isnan(values).all()}


def standardise(measures: Mapping[str, Floats], count: int) -> tuple[Preparation, Floats]:
    """Logarithmic z-scores of shape (count, measures that vary), with the gaps estimated."""
    fullest_first = sorted(measures, key=lambda name: np.isnan(measures[name]).sum())
    preparation = prepare(measures, count, fullest_first, pca=False).preparation
    return preparation, fill_gaps(preparation, preparation.scores(measures, count))


def fill_gaps(preparation: Preparation, scores: Floats) -> Floats:
    return preparation.points(scores) + preparation.origin if preparation.scales else scores


def relevance(standard: Floats, target: Floats) -> Floats:
    """A weight for each measure: those that move with `target` count for most in choosing comparable parts."""
    tame, centred = np.clip(standard, -3, 3), target - target.mean()
    tame = tame - tame.mean(axis=0)
    weights = 0.15 + np.abs(centred @ tame) / (np.linalg.norm(tame, axis=0) * np.linalg.norm(centred) + 1e-12)
    return weights / np.linalg.norm(weights)


def column_of(feature_key: str) -> str | None:
    """The column that a feature such as `material: gjs-400` came from."""
    column, colon, _ = feature_key.partition(":")
    return column if colon else None


def column_is(feature_key: str, words: Collection[str]) -> bool:
    """Whether the feature's column has one of `words` in its name."""
    return any(word in words for word in re.split(r"[\W_]+", column_of(feature_key) or ""))


def own_features(designs: Designs, without: Collection[str] = ()) -> NDArray[np.int64]:
    """The features that tell what a part is like, not from whom it is bought, and are of no column in `without`."""
    keys = designs.feature_keys
    return np.flatnonzero([not column_is(key, SUPPLIER_WORDS) and column_of(key) not in without for key in keys])


def choices(designs: Designs, column: str) -> NDArray[np.int64]:
    """Each part's feature from `column`, or -1 where it has none."""
    of_column = np.array([column_of(key) == column for key in designs.feature_keys], bool)
    places = np.flatnonzero(of_column[designs.features])
    chosen = np.full(len(designs), -1)
    chosen[np.searchsorted(designs.starts, places, side="right") - 1] = designs.features[places]
    return chosen


def traits(designs: Designs, without: Collection[str] = ()) -> csr_array:
    """Features and the words of names, as rows of length one in which rare ones count for more.

    Those of the columns `without`, and those that no two parts share, are left out.
    """
    matrix = hstack([designs.feature_matrix()[:, own_features(designs, without)], _words(designs.names)], format="csr")
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return unit_rows(matrix, idf_weights(counts, len(designs)))


def most_informative(matrix: csr_array) -> NDArray[np.int64]:
    """The few columns that split the rows most evenly."""
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.argsort(-np.minimum(counts, matrix.shape[0] - counts), kind="stable")[:_N_INFORMATIVE]


def idf_weights(counts: NDArray[np.int64], parts: int) -> Floats:
    return np.where(counts > 1, np.log((parts + 1) / np.maximum(counts, 1)), 0.0)


def unit_rows(matrix: csr_array, weights: Floats) -> csr_array:
    """Weigh the columns of ones and zeros, and give each row that is not empty a length of one."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    data = weights[matrix.indices]
    lengths = np.sqrt(np.bincount(rows, data**2, matrix.shape[0]))
    unit = csr_array(
        (data / np.maximum(lengths[rows], 1e-12), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
    )
    unit.eliminate_zeros()
    return unit


def closeness(distances: Floats) -> Floats:
    """Shares that sum to one along each row of ascending distances. A few close parts outweigh many distant ones."""
    second = distances[:, min(1, distances.shape[1] - 1), None]
    weights = (np.maximum(distances, second) + second + 0.01) ** -2.0  # no one part has a majority: it may be wrong
    return weights / weights.sum(axis=1, keepdims=True)


def weighted_median(values: NDArray, weights: NDArray) -> NDArray:
    """Of each row."""
    order = np.argsort(values, axis=1)
    running = np.take_along_axis(weights, order, 1).cumsum(axis=1)
    middle = (running < running[:, -1:] / 2).sum(axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, 1), 1)[:, 0]


def _words(names: Sequence[str | None]) -> csr_array:
    words = {name: sorted(set(_WORD.findall(name.casefold()))) if name else [] for name in set(names)}
    places = {word: place for place, word in enumerate(sorted(set().union(*words.values())))}
    columns = np.array([places[word] for name in names for word in words[name]], np.int32)
    starts = np.cumsum([0, *(len(words[name]) for name in names)])
    return csr_array((np.ones(len(columns)), columns, starts), (len(names), len(places)))
