"""Small synthetic catalogues with a known answer."""

import numpy as np
import pandas as pd

KINDS = {"bolt": (40, 8, 8, 0.01), "plate": (600, 400, 6, 11), "housing": (300, 280, 260, 40)}


def three_kinds(each=20, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        [f"{kind}-{number:03}", kind.title(), kind, *(sizes * rng.lognormal(0, 0.05, 4))]
        for kind, sizes in KINDS.items()
        for number in range(each)
    ]
    return pd.DataFrame(rows, columns=["part", "name", "kind", "length", "width", "height", "weight"])


def blobs(count=300, centres=8, dimensions=3, spread=0.3, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(count) % centres
    return rng.normal(0, 3, (centres, dimensions))[truth] + rng.normal(0, spread, (count, dimensions)), truth


def groups(labels):
    """A partition, whatever its numbering."""
    labels = np.asarray(labels)
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}
