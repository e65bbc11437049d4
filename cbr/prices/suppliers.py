"""Suppliers who are expensive throughout. A part's expected price allows for its supplier, and so hides them."""

import numpy as np
import pandas as pd

from cbr.record_checks.comparison import weighted_median
from cbr.record_checks.neighbours import Neighbours
from cbr.record_checks.regression import robust_spread
from memory.designs import Floats, Ints

_MIN_PREMIUM = 1.15  # a supplier who asks less than this times the others is not reported
_MIN_PARTS = 10
_MIN_Z_SCORE = 5.0
"""The standard errors by which a premium must exceed zero: among many suppliers, some look expensive by chance."""


def premiums(errors: Floats, parts: Ints, suppliers: Ints, near: Neighbours) -> Floats:
    """How many times the others' prices each expensive supplier asks for like parts, and NaN for every other supplier.

    `errors` are those of a line that knows no suppliers, by quote. Only parts with neighbours that are bought elsewhere
    count, so one who alone makes the bronze parts, or the smallest, is not called expensive for that.
    """
    quotes = pd.DataFrame({"part": parts, "supplier": suppliers, "error": errors})
    offers = quotes.groupby(["part", "supplier"], as_index=False).mean()
    one_a_part = offers.sample(frac=1, random_state=0).drop_duplicates("part").sort_values("part")
    offers = offers[offers["supplier"] >= 0]

    theirs = near.rows[offers["part"]]
    rivals = one_a_part["supplier"].to_numpy()[theirs]
    elsewhere = (rivals >= 0) & (rivals != offers[["supplier"]].to_numpy())
    usual = weighted_median(one_a_part["error"].to_numpy()[theirs], elsewhere.astype(float))
    offers = offers.assign(gap=offers["error"] - usual)[elsewhere.sum(axis=1) >= 3]

    return _beyond_chance(offers).reindex(range(suppliers.max() + 1)).to_numpy()


def _beyond_chance(offers: pd.DataFrame) -> "pd.Series[float]":
    gaps = offers.groupby("supplier")["gap"]
    scatter = (offers["gap"] - gaps.transform("median"))[gaps.transform("size") >= _MIN_PARTS]
    if scatter.empty:
        return scatter
    # A few gaps may lie close together by luck, so no supplier is taken to be steadier than all are.
    spread = np.maximum(scatter.groupby(offers["supplier"]).agg(robust_spread), robust_spread(scatter.to_numpy()))
    least = np.maximum(_MIN_Z_SCORE * spread / np.sqrt(gaps.size()), np.log(_MIN_PREMIUM))
    return np.exp(gaps.median().where(gaps.median() >= least)).round(2)
