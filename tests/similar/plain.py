"""Slow, obvious twins of the search, and random catalogues to compare them on."""

import numpy as np

from memory.designs import Designs
from memory.index.similarity import NEUTRAL, exact_weight


def as_designs(sets, measures=None):
    keys = sorted(set().union(*sets))
    ids = {key: number for number, key in enumerate(keys)}
    return Designs(
        ids=np.arange(len(sets)),
        parts=[f"P{row:06}" for row in range(len(sets))],
        names=[None] * len(sets),
        feature_keys=keys,
        feature_names=keys,
        starts=np.cumsum([0, *map(len, sets)]),
        features=np.array([ids[key] for features in sets for key in sorted(features)], np.int32),
        measures=measures or {},
    )


def random_set(rng, vocabulary, most):
    """A few features are common and many rare, as in a real catalogue."""
    return {f"f{int(vocabulary ** rng.random())}" for _ in range(rng.integers(most + 1))}


def plain_similarity(query, features, measures, scales):
    """None where the design is filtered out or has nothing in common with the query."""
    if not set(query.require) <= features or set(query.exclude) & features:
        return None
    if not all(low <= measures.get(name, np.nan) <= high for name, (low, high) in query.ranges.items()):
        return None

    def weigh(some):
        return sum(exact_weight(query.weights.get(key, 1)) for key in some)

    asked = set(query.features)
    if not weigh(asked & features) and not query.measures.keys() & measures.keys():
        return None
    sets = weigh(asked & features) / (weigh(asked | features) or 1)
    closeness = np.float32(0)
    for name in sorted(query.measures.keys() & scales.keys()):
        gap = abs(scales[name].position(measures.get(name, np.nan)) - scales[name].position(query.measures[name]))
        closeness += np.float32(NEUTRAL) if np.isnan(gap) else 1 / (1 + gap)
    closeness = float(closeness) + NEUTRAL * len(query.measures.keys() - scales.keys())
    return query.feature_share * sets + (1 - query.feature_share) / max(len(query.measures), 1) * closeness


def plain_search(query, designs, scales, limit):
    """`designs` maps ids to (features, measures). Returns (id, similarity) pairs."""
    scored = [(key, plain_similarity(query, *design, scales)) for key, design in designs.items()]
    return sorted(((key, s) for key, s in scored if s is not None), key=lambda pair: (-pair[1], pair[0]))[:limit]
