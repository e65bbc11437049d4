"""Which parts an analysis is about."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cbr.demand.history import YEARLY_DEMAND
from memory.derived.cache import Cache, Source
from memory.designs import Designs
from memory.errors import InputError
from memory.store.aliases import read_vocabulary
from memory.store.designs import read_designs
from memory.vocabulary import nearest_spellings

if TYPE_CHECKING:
    import pandas as pd


def scope_topics(recent_demand: bool) -> tuple[str, ...]:
    """The records on which a scope depends."""
    return ("parts", "demand") if recent_demand else ("parts",)


def read_scope(source: Source, features: Sequence[str] = (), recent_demand: bool = False) -> Designs:
    """The latest revision of the parts that have all of `features` and, if asked, demand in the last year on record."""
    designs = read_designs(source.db)
    wanted = np.ones(len(designs), bool)
    vocabulary = read_vocabulary(source.db)
    for feature in features:
        if (key := vocabulary.key("feature", feature)) not in designs.feature_keys:
            close = nearest_spellings(feature, designs.feature_names)
            raise InputError.at("features", f"no part has {feature!r}" + (f"; try {'; '.join(close)}" if close else ""))
        places = np.flatnonzero(designs.features == designs.feature_keys.index(key))
        wanted &= np.isin(np.arange(len(designs)), np.searchsorted(designs.starts, places, side="right") - 1)
    if recent_demand:
        if not (demand := source.get(YEARLY_DEMAND)):
            raise InputError.at("recent_demand", "no demand is on record; import some first")
        wanted &= np.array([demand.get(part, 0) > 0 for part in designs.parts], bool)
    return designs.select(np.flatnonzero(wanted))


def rows_in_scope(cache: Cache, table: "pd.DataFrame", features: Sequence[str], recent_demand: bool) -> "pd.DataFrame":
    """The rows of a list that are in scope, with their totals in `attrs`. Other parts still served as comparisons."""
    if features or recent_demand:
        with cache.reading() as source:
            table = table[table["part"].isin(read_scope(source, features, recent_demand).parts)].reset_index(drop=True)
    table.attrs |= {name: round(table[name].sum().item(), 2) for name in ("flagged", "saving") if name in table}
    return table
