"""Answers from the stored families. None of them loads a compiler, and only tables load pandas."""

from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cbr.families.answers import Family, FamilyMember, MeasureRange, Placement
from memory.clustering.preparation import Scale
from memory.designs import with_derived
from memory.errors import InputError, NotFoundError
from memory.store.derived import Bundle
from memory.texts import position

if TYPE_CHECKING:
    import pandas as pd

_NEIGHBOURS = 10
"""The members listed with a placement."""


class StoredFamilies:
    """`parts` are all in scope, and `rows` those of them that are in a family.

    `labels`, `distances`, `map` and the columns of `scores` follow `rows`. `ids`, `sizes`, `ranges`, `common` and
    `typical` (the representative's place in `rows`) go by label.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.ids, self.labels, self.rows = bundle["ids"], bundle["labels"], bundle["rows"]
        self.measures: list[str] = bundle["about"]["measures"]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        bundle, parts = self.bundle, pd.array(self.bundle["parts"], "str")
        columns = {
            "family": pd.array(self.ids[self.labels], "Int64"),
            "representative": parts.take(self.rows[bundle["typical"]][self.labels]),
            "distance": bundle["distances"].astype(np.float64).round(4),
        }
        if "memberships" in bundle:
            first, second = bundle["memberships"].T
            seconds = pd.array(self.ids[bundle["seconds"]], "Int64")
            columns |= {"membership": first, "second_family": seconds, "second_membership": second}
        table = pd.DataFrame({"part": parts, "name": pd.array(bundle["names"], "str")})
        return self._with_about(table.join(pd.DataFrame(columns, index=self.rows)))

    def summary(self) -> "pd.DataFrame":
        import pandas as pd

        bundle, typical = self.bundle, self.rows[self.bundle["typical"]].tolist()
        columns = {
            "family": self.ids,
            "size": bundle["sizes"],
            "representative": pd.array([bundle["parts"][row] for row in typical], "str"),
            "name": pd.array([bundle["names"][row] for row in typical], "str"),
            "features": pd.array(["; ".join(features) for features in bundle.get("common", [])], "str"),
        }
        for column, measure in enumerate(self.measures):
            for place, end in enumerate(("low", "median", "high")):
                columns[f"{measure}_{end}"] = bundle["ranges"][:, column, place]
        table = pd.DataFrame(columns).sort_values(["size", "family"], ascending=[False, True], ignore_index=True)
        return self._with_about(table)

    def label_of(self, family: int) -> int:
        if not len(labels := np.flatnonzero(self.ids == family)):
            raise NotFoundError(f"there is no family {family}")
        return int(labels[0])

    def place_of(self, part: str) -> int | None:
        """Where a part stands in `rows`, if it is in a family."""
        row = position(self.bundle["parts"], part)
        return None if row is None else position(self.rows, row)

    def family(self, label: int, offset: int = 0, limit: int = _NEIGHBOURS) -> Family:
        bundle, places = self.bundle, np.flatnonzero(self.labels == label)
        page = places[np.argsort(bundle["distances"][places], kind="stable")][offset : offset + limit]
        ranges = zip(self.measures, bundle["ranges"][label].tolist(), strict=True)
        return Family(
            int(self.ids[label]),
            len(places),
            self.member(bundle["typical"][label]),
            tuple(MeasureRange(measure, *ends) for measure, ends in ranges if not np.isnan(ends[0])),
            tuple(bundle["common"][label]),
            offset,
            tuple(map(self.member, page)),
        )

    def member(self, place: int, distance: float | None = None) -> FamilyMember:
        row = self.rows[place]
        distance = self.bundle["distances"][place] if distance is None else distance
        return FamilyMember(self.bundle["parts"][row], self.bundle["names"][row], round(float(distance), 4))

    def family_of(self, part: str) -> Placement:
        if (place := self.place_of(part)) is not None:
            return Placement(self.family(self.labels[place]))
        if position(self.bundle["parts"], part) is None:
            return Placement(None, notes=(f"{part} is not among the parts to which the families are limited.",))
        return Placement(None, notes=(f"{part} has no usable measure, so it is in no family.",))

    def place(self, feature_keys: set[str], measures: Mapping[str, float]) -> Placement:
        """Compare on the measures given, so that a design need not be complete."""
        if not len(self.ids):
            return Placement(None, notes=("There are no families, since no part has a usable measure.",))
        given, gower = with_derived(measures), "feature_keys" in self.bundle
        scales = [Scale(**scale) for scale in self.bundle["scales"]]
        scores = np.array([scale.scores(np.array(given.get(scale.measure, np.nan))) for scale in scales])
        used = [measure for measure, score in zip(self.measures, scores, strict=True) if np.isfinite(score)]
        if self.measures and not used and not (gower and feature_keys):
            raise InputError.at("measures", f"give a usable value for at least one of {', '.join(self.measures)}")
        if gower and not used and not feature_keys:
            raise InputError.at("features", "give at least one, since the families rest on features alone")

        scores[~np.isfinite(scores)] = np.nan
        squares = self._gower_from(feature_keys, scores) if gower else self._squares_from(scores)
        nearest = int(squares.argmin())
        family = self.family(self.labels[nearest])
        outside = [r.measure for r in family.ranges if r.measure in used and not r.low <= given[r.measure] <= r.high]
        unused = [name for name in measures if name not in used] + (["features"] if feature_keys and not gower else [])
        notes = (f"Not used for the placing: {', '.join(unused)}.",) if unused else ()
        return Placement(family, self.member(nearest, squares[nearest] ** 0.5), tuple(outside), notes)

    def _squares_from(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        squares = np.zeros(len(self.rows))
        for score, column in zip(np.clip(scores, -1e100, 1e100), self.bundle["scores"], strict=True):
            if not np.isnan(score):
                # A part that lacks the measure is as far off as parts are on average, so a blank is never near.
                squares += np.where(np.isnan(column), score**2 + 1, (column - score) ** 2)
        return squares

    def _gower_from(self, feature_keys: set[str], scores: NDArray[np.float64]) -> NDArray[np.float64]:
        from scipy.sparse import csr_array

        from memory.clustering.gower import Gower

        keys, features = self.bundle["feature_keys"], self.bundle["features"]
        matrix = csr_array((np.ones(len(features)), features, self.bundle["starts"]), (len(self.rows), len(keys)))
        shared = matrix @ np.array([key in feature_keys for key in keys], np.float64)
        return Gower(self.bundle["scores"].T, matrix).to(scores[None], shared[None], np.array([len(feature_keys)]))[0]

    def _with_about(self, table: "pd.DataFrame") -> "pd.DataFrame":
        table.attrs = deepcopy(self.bundle["about"])
        return table
