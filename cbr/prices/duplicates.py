"""Parts under different ids that are so alike that one could serve for all."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cbr.prices.quotes import MIN_CREDIBLE, Money, carried
from cbr.record_checks.comparison import own_features, physical_measures
from cbr.record_checks.placeholders import placeholders
from memory.designs import Designs, Floats

_MIN_FACTS = 3
"""Parts of which less is known than this many measures and features are not called the same."""


def duplicate_table(
    designs: Designs, paid: pd.DataFrame, usage: Floats, slope: float | None, unit: Money, tolerance: float
) -> pd.DataFrame:
    """A row for each part that another could replace, by yearly saving."""
    measures = physical_measures(designs.measures)
    token = paid["price"] < MIN_CREDIBLE * np.exp(paid["log_expected"].astype(float))
    terms = paid[~token].set_index("row")[["price", "quantity"]].reindex(range(len(designs)))
    price, quantity = terms["price"].to_numpy(), terms["quantity"].to_numpy()
    level = price * np.nan_to_num(quantity, nan=1) ** -(slope or 0)
    preferred = np.lexsort([-np.nan_to_num(usage), level])
    values = np.column_stack([np.empty((len(designs), 0)), *measures.values()])
    sizes = np.log(np.abs(np.where(np.isnan(values) | (values == 0), 1, values)))
    representatives = _representatives(_kinds(designs, measures, values), sizes, preferred, np.log1p(tolerance))

    rows = np.flatnonzero(representatives != np.arange(len(designs)))
    kept = representatives[rows]
    instead = carried(price[kept], quantity[kept], quantity[rows], slope)
    excess = np.maximum(price[rows] - instead, 0)
    gaps = np.expm1(np.abs(sizes[rows] - sizes[kept]))
    parts, names = np.array(designs.parts, object), np.array(designs.names, object)
    table = pd.DataFrame(
        {
            "part": pd.Series(parts[rows], dtype="str"),
            "name": pd.Series(names[rows], dtype="str"),
            "keep": pd.Series(parts[kept], dtype="str"),
            "keep_name": pd.Series(names[kept], dtype="str"),
            "difference": gaps.max(axis=1, initial=0).round(5),
            "price": price[rows],
            "keep_price": instead,
            "excess": excess,
            "usage": usage[rows],
            "saving": (excess * usage[rows]).round(2),
            "reason": pd.Series(list(_reasons(gaps, list(measures))), dtype="str"),
        }
    )
    table = table.sort_values(
        ["saving", "excess", "difference"], ascending=[False, False, True], kind="stable", ignore_index=True
    )
    table.attrs = {"currency": unit.currency or None, "tolerance": tolerance, "notes": []}
    return table


def _kinds(designs: Designs, measures: Mapping[str, Floats], values: Floats) -> NDArray[np.int64]:
    """Equal for parts with the same features and the same measures given; -1 where too little can be trusted."""
    own = designs.feature_matrix()[:, own_features(designs)].sorted_indices()
    signs = np.nan_to_num(np.sign(values), nan=2).astype(np.int8)
    keys = [
        own.indices[start:stop].tobytes() + sign.tobytes()
        for start, stop, sign in zip(own.indptr[:-1].tolist(), own.indptr[1:].tolist(), signs, strict=True)
    ]
    kinds = pd.factorize(np.array(keys, object))[0]
    measured = (~np.isnan(values)).sum(axis=1)
    trusted = np.diff(own.indptr) + measured >= _MIN_FACTS
    if measures:  # where the catalogue has sizes, features alone do not make two parts the same
        trusted &= (measured > 0) & ~np.any(list(placeholders(measures).values()), axis=0)
    return np.where(trusted, kinds, -1)


def _representatives(
    kinds: NDArray[np.int64], sizes: Floats, preferred: NDArray[np.int64], reach: float
) -> NDArray[np.int64]:
    """In order of preference, each part not yet replaced stands for all others of its kind within reach of it.

    So no chain of small steps joins two parts that are far apart.
    """
    representatives = np.arange(len(kinds))
    rows = preferred[(kinds[preferred] >= 0) & (np.bincount(kinds + 1)[kinds[preferred] + 1] > 1)]
    if not len(rows):
        return representatives
    reach += 1e-12
    # Kinds lie apart on an axis of their own. Identical parts are one point, which keeps the tree shallow.
    points, first, twins = np.unique(
        np.column_stack([kinds[rows] * 10.0, sizes[rows]]), axis=0, return_index=True, return_inverse=True
    )
    tree = KDTree(points)
    crowded = tree.query(points, 2, p=np.inf, distance_upper_bound=reach)[0][:, 1] < np.inf
    leaders = np.where(crowded, -1, np.arange(len(points)))
    for point in np.flatnonzero(crowded)[np.argsort(first[crowded])].tolist():
        if leaders[point] < 0:
            near = np.array(tree.query_ball_point(points[point], reach, p=np.inf))
            leaders[near[leaders[near] < 0]] = point
    representatives[rows] = rows[first[leaders[twins]]]
    return representatives


def _reasons(gaps: Floats, names: list[str]) -> Iterator[str]:
    for gap in gaps:
        if gap.any():
            yield f"The same features, and measures that differ by at most {gap.max():.1%} (in {names[gap.argmax()]})."
        else:
            yield "The same features and measures." if names else "The same features."
