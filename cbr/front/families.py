"""Part families by their measures, and the study that compares algorithms."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cbr.families.answers import FamiliesStatus, Family, Placement, Study
from cbr.families.choices import Distance, Name, Transform
from cbr.families.options import FamilyOptions, StudyOptions
from cbr.front.base import Front
from cbr.question import asked_design
from memory import limits
from memory.store.aliases import read_vocabulary
from memory.store.designs import read_part

if TYPE_CHECKING:
    import pandas as pd

    from cbr.families.keeper import Keeper


class Families(Front):
    def families(
        self,
        k: int | None = None,
        *,
        algorithm: Name | None = None,
        distance: Distance | None = None,
        measures: Sequence[str] | None = None,
        transform: Transform = "log",
        pca: bool = True,
        features: Sequence[str] | None = None,
        recent_demand: bool = False,
        runs: int = 5,
        seed: int = 0,
    ) -> "pd.DataFrame":
        """Sort the parts into k families by their `measures`, and store them. With no options, all is chosen.

        `features` and `recent_demand` limit the parts. The table has a row for each, with an empty `family` if it has
        no usable measure. The other questions about families use the options that were last given here.
        """
        options = FamilyOptions(
            k=k,
            algorithm=algorithm,
            distance=distance,
            measures=() if measures is None else measures,
            transform=transform,
            pca=pca,
            features=() if features is None else features,
            recent_demand=recent_demand,
            runs=runs,
            seed=seed,
        )
        return self._family_keeper.families(options).table()

    def families_status(self) -> FamiliesStatus:
        """Whether families are stored for the present parts. If not, the next question about them finds them first."""
        return self._family_keeper.status()

    def family_summary(self) -> "pd.DataFrame":
        """A row for each family, the largest first: its size, representative part, common features and ranges."""
        return self._family_keeper.latest().summary()

    def family(self, family: int, *, offset: int = 0, limit: int = 100) -> Family:
        """One family, with a page of its members."""
        family, offset = limits.check_whole("family", family, 0), limits.check_whole("offset", offset, 0)
        limit = limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        families = self._family_keeper.latest()
        return families.family(families.label_of(family), offset, limit)

    def family_of(self, part: str) -> Placement:
        """The family of a stored part."""
        part = self._stored_part(part)
        return self._family_keeper.latest().family_of(part)

    def place(self, features: Sequence[str] | None = None, measures: Mapping[str, float] | None = None) -> Placement:
        """The family of a new design: that of the nearest part, on the measures given."""
        design = asked_design(self._store, features, measures)
        with self._store.reading() as db:
            vocabulary = read_vocabulary(db)
        keys = {vocabulary.key("feature", feature) for feature in design.features}
        return self._family_keeper.latest().place(keys, design.measures)

    def family_map(self, *, family: int | None = None, part: str | None = None) -> str:
        """A map of the parts as SVG, coloured by family, or with one `family` or one `part` and its family marked."""
        from cbr.plots.families import family_map

        part = None if part is None else self._stored_part(part)
        families = self._family_keeper.latest()
        place = None if part is None else families.place_of(part)
        if family is not None:
            return family_map(families, families.label_of(limits.check_whole("family", family, 0)), place)
        return family_map(families, None if place is None else families.labels[place], place)

    def family_dendrogram(self) -> str:
        """How the families join into larger groups, as SVG."""
        from cbr.plots.families import dendrogram

        return dendrogram(self._family_keeper.latest())

    def study(
        self,
        ks: Sequence[int] | None = None,
        runs: int = 30,
        *,
        algorithms: Sequence[Name] | None = None,
        between: Sequence[str] | None = None,
        compare_pca: bool = False,
        distance: Distance | None = None,
        measures: Sequence[str] | None = None,
        transform: Transform = "log",
        pca: bool = True,
        features: Sequence[str] | None = None,
        recent_demand: bool = False,
        sample: int = 5_000,
        seed: int = 0,
        scheduler: str | None = None,
    ) -> Study:
        """Compare `algorithms`, by default the paper's nine, at each of `ks`, by the best of `runs` runs.

        Without `ks`, nine values suit the catalogue's size, or lie `between` the counts of two classifications.
        `compare_pca` adds the same study without PCA. Of a larger catalogue, `sample` parts are studied.
        """
        options = StudyOptions(
            ks=() if ks is None else ks,
            runs=runs,
            algorithms=() if algorithms is None else algorithms,
            between=() if between is None else between,
            compare_pca=compare_pca,
            distance=distance,
            measures=() if measures is None else measures,
            transform=transform,
            pca=pca,
            features=() if features is None else features,
            recent_demand=recent_demand,
            sample=sample,
            seed=seed,
        )
        return self._family_keeper.study(
            options, None if scheduler is None else limits.check_name("scheduler", scheduler)
        )

    def latest_study(self) -> Study:
        """The study that was run last, without its labels."""
        return self._family_keeper.latest_study()

    def _stored_part(self, part: str) -> str:
        with self._store.reading() as db:
            return read_part(db, limits.check_name("part", part)).part

    @cached_property
    def _family_keeper(self) -> "Keeper":
        from cbr.families.keeper import Keeper

        return Keeper(self._store, self._shelf)
