"""Which parts an analysis is about."""

from collections.abc import Sequence

import numpy as np

from memory.designs import Designs
from memory.errors import InputError
from memory.store.aliases import read_vocabulary
from memory.store.database import Connection
from memory.store.demand import yearly_demand
from memory.store.designs import read_designs
from memory.vocabulary import nearest_spellings


def scope_topics(recent_demand: bool) -> tuple[str, ...]:
    """The records on which a scope depends."""
    return ("parts", "demand") if recent_demand else ("parts",)


def read_scope(db: Connection, features: Sequence[str] = (), recent_demand: bool = False) -> Designs:
    """The latest revision of the parts that have all of `features` and, if asked, demand in the last year on record."""
    designs = read_designs(db)
    wanted = np.ones(len(designs), bool)
    vocabulary = read_vocabulary(db)
    for feature in features:
        if (key := vocabulary.key("feature", feature)) not in designs.feature_keys:
            close = nearest_spellings(feature, designs.feature_names)
            raise InputError.at("features", f"no part has {feature!r}" + (f"; try {'; '.join(close)}" if close else ""))
        places = np.flatnonzero(designs.features == designs.feature_keys.index(key))
        wanted &= np.isin(np.arange(len(designs)), np.searchsorted(designs.starts, places, side="right") - 1)
    if recent_demand:
        if not (demand := yearly_demand(db)):
            raise InputError.at("recent_demand", "no demand is on record; import some first")
        wanted &= np.array([demand.get(part, 0) > 0 for part in designs.parts], bool)
    return designs.select(np.flatnonzero(wanted))
