"""Suppliers who are dear throughout. What is expected of a part allows for its supplier, and so would hide them."""

import numpy as np
import pandas as pd

from cbr.anomalies.likeness import weighted_median
from cbr.anomalies.neighbours import Neighbours
from cbr.anomalies.price_model import Whole
from cbr.anomalies.regression import robust_spread
from memory.designs import Floats

_LEAST_PREMIUM = 1.15
_FEWEST_PARTS = 10
_DOUBT = 4.0
"""The standard errors by which a premium must exceed chance. The comparisons share parts, so these are understated."""


def premiums(errors: Floats, parts: Whole, suppliers: Whole, near: Neighbours) -> Floats:
    """How many times the others' prices each dear supplier asks for like parts, and NaN for every other supplier.

    `errors` are those of a line that knows no suppliers, by quote. Only parts with neighbours that are bought elsewhere
    count, so one who alone makes the bronze parts, or the smallest, is not called dear for that.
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

    found = np.full(suppliers.max() + 1, np.nan)
    counts = np.bincount(offers["supplier"], minlength=len(found))
    for _, own in offers[counts[offers["supplier"]] >= _FEWEST_PARTS].groupby("supplier"):
        gaps = own["gap"].to_numpy()
        middle = np.median(gaps)
        if middle >= max(np.log(_LEAST_PREMIUM), _DOUBT * robust_spread(gaps - middle) / np.sqrt(len(gaps))):
            found[own["supplier"].iloc[0]] = np.exp(middle).round(2)
    return found
