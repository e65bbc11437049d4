"""The parts sorted into families, and the answers read from that. None loads numba, and only tables load pandas."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cbr.families.algorithms.gower import Gower
from cbr.families.algorithms.preparation import Standardiser
from cbr.families.options import FamilyOptions
from cbr.families.results import Family, FamilyMember, MeasureRange, Placement
from cbr.scope import read_scope, scope_topics
from memory.derived.cache import Cache, Derived, Source
from memory.designs import Floats, Ints, with_derived
from memory.errors import InputError, NotFoundError
from memory.texts import position

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

_NEIGHBOURS = 10
"""The members listed with a placement."""


def _empty() -> NDArray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Clustering:
    """`parts` are all in scope, and `rows` those of them that are in a family. `about` becomes a table's `attrs`."""

    about: dict[str, Any]
    parts: Sequence[str]
    names: Sequence[str | None]
    rows: Ints
    checksum: int = 0
    """Differs whenever the members or their labels do."""
    # By row.
    labels: NDArray[np.int32] = field(default_factory=_empty)
    distances: NDArray[np.float32] = field(default_factory=_empty)
    map: NDArray[np.float32] = field(default_factory=_empty)
    scores: Floats = field(default_factory=_empty)  # (measures, rows)
    features: "tuple[list[str], csr_array] | None" = None  # the keys and the matrix, for Gower's distance
    fuzzy: tuple[Floats, NDArray[np.int32]] | None = None  # the first two memberships, and the second label
    # By label.
    ids: Ints = field(default_factory=_empty)
    sizes: Ints = field(default_factory=_empty)
    typical: Ints = field(default_factory=_empty)  # the representative's place in `rows`
    ranges: Floats = field(default_factory=_empty)
    common: Sequence[list[str]] = ()
    # Of the whole.
    merges: tuple[Ints, Floats] | None = None
    map_follows: Sequence[str | None] = ()
    scales: Sequence[Standardiser] = ()

    @property
    def measures(self) -> list[str]:
        return self.about["measures"]

    @property
    def members(self) -> list[str]:
        return [self.parts[row] for row in self.rows.tolist()]

    def with_note(self, note: str) -> "Clustering":
        return replace(self, about=self.about | {"notes": [*self.about["notes"], note]})

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        parts = pd.array(self.parts, "str")
        columns = {
            "family": pd.array(self.ids[self.labels], "Int64"),
            "representative": parts.take(self.rows[self.typical][self.labels]),
            "distance": self.distances.astype(np.float64).round(4),
        }
        if self.fuzzy:
            first, second = self.fuzzy[0].T
            seconds = pd.array(self.ids[self.fuzzy[1]], "Int64")
            columns |= {"membership": first, "second_family": seconds, "second_membership": second}
        table = pd.DataFrame({"part": parts, "name": pd.array(self.names, "str")})
        return self._with_about(table.join(pd.DataFrame(columns, index=self.rows)))

    def summary(self) -> "pd.DataFrame":
        import pandas as pd

        typical = self.rows[self.typical].tolist()
        columns = {
            "family": self.ids,
            "size": self.sizes,
            "representative": pd.array([self.parts[row] for row in typical], "str"),
            "name": pd.array([self.names[row] for row in typical], "str"),
            "features": pd.array(["; ".join(features) for features in self.common], "str"),
        }
        for column, measure in enumerate(self.measures):
            for place, end in enumerate(("low", "median", "high")):
                columns[f"{measure}_{end}"] = self.ranges[:, column, place]
        table = pd.DataFrame(columns).sort_values(["size", "family"], ascending=[False, True], ignore_index=True)
        return self._with_about(table)

    def label_of(self, family: int) -> int:
        if not len(labels := np.flatnonzero(self.ids == family)):
            raise NotFoundError(f"there is no family {family}")
        return int(labels[0])

    def place_of(self, part: str) -> int | None:
        """Where a part stands in `rows`, if it is in a family."""
        row = position(self.parts, part)
        return None if row is None else position(self.rows, row)

    def family(self, label: int, offset: int = 0, limit: int = _NEIGHBOURS) -> Family:
        places = np.flatnonzero(self.labels == label)
        page = places[np.argsort(self.distances[places], kind="stable")][offset : offset + limit]
        ranges = zip(self.measures, self.ranges[label].tolist(), strict=True)
        return Family(
            int(self.ids[label]),
            len(places),
            self.member(self.typical[label]),
            tuple(MeasureRange(measure, *ends) for measure, ends in ranges if not np.isnan(ends[0])),
            tuple(self.common[label]),
            offset,
            tuple(map(self.member, page)),
        )

    def member(self, place: int, distance: float | None = None) -> FamilyMember:
        row = self.rows[place]
        distance = self.distances[place] if distance is None else distance
        return FamilyMember(self.parts[row], self.names[row], round(float(distance), 4))

    def family_of(self, part: str) -> Placement:
        if (place := self.place_of(part)) is not None:
            return Placement(self.family(self.labels[place]))
        if position(self.parts, part) is None:
            return Placement(None, notes=(f"{part} is not among the parts to which the families are limited.",))
        return Placement(None, notes=(f"{part} has no usable measure, so it is in no family.",))

    def place(self, feature_keys: set[str], measures: Mapping[str, float]) -> Placement:
        """Compare on the measures given, so that a design need not be complete."""
        if not len(self.ids):
            return Placement(None, notes=("There are no families, since no part has a usable measure.",))
        given, gower = with_derived(measures), self.features
        scores = np.array([scale.scores(np.array(given.get(scale.measure, np.nan))) for scale in self.scales])
        used = [measure for measure, score in zip(self.measures, scores, strict=True) if np.isfinite(score)]
        if self.measures and not used and not (gower and feature_keys):
            raise InputError.at("measures", f"give a usable value for at least one of {', '.join(self.measures)}")
        if gower and not used and not feature_keys:
            raise InputError.at("features", "give at least one, since the families rest on features alone")

        scores[~np.isfinite(scores)] = np.nan
        squares = self._gower_from(*gower, feature_keys, scores) if gower else self._squares_from(scores)
        nearest = int(squares.argmin())
        family = self.family(self.labels[nearest])
        outside = [r.measure for r in family.ranges if r.measure in used and not r.low <= given[r.measure] <= r.high]
        unused = [name for name in measures if name not in used] + (["features"] if feature_keys and not gower else [])
        notes = (f"Not used for the placing: {', '.join(unused)}.",) if unused else ()
        return Placement(family, self.member(nearest, squares[nearest] ** 0.5), tuple(outside), notes)

    def _squares_from(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        squares = np.zeros(len(self.rows))
        for score, column in zip(np.clip(scores, -1e100, 1e100), self.scores, strict=True):
            if not np.isnan(score):
                # A part that lacks the measure is as far off as parts are on average, so a blank is never near.
                squares += np.where(np.isnan(column), score**2 + 1, (column - score) ** 2)
        return squares

    def _gower_from(self, keys: list[str], matrix: "csr_array", given: set[str], scores: Floats) -> Floats:
        shared = matrix @ np.array([key in given for key in keys], np.float64)
        return Gower(self.scores.T, matrix).to(scores[None], shared[None], np.array([len(given)]))[0]

    def _with_about(self, table: "pd.DataFrame") -> "pd.DataFrame":
        table.attrs = deepcopy(self.about)
        return table


def _build(source: Source, *, options: FamilyOptions) -> Clustering:
    from cbr.families.grouping import group_into_families

    return group_into_families(read_scope(source, options.features, options.recent_demand), options)


FAMILIES = {
    False: Derived("families", scope_topics(recent_demand=False), _build),
    True: Derived("families with recent demand", scope_topics(recent_demand=True), _build),
}
"""By `recent_demand`."""


def find_clustering(cache: Cache, options: FamilyOptions) -> Clustering:
    """Its ids count from 1, the largest family first."""
    return cache.get(FAMILIES[options.recent_demand], options=options)
