"""Part families by their measures, and the study that compares algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cbr.base import Operations
from cbr.families import saved
from cbr.families.algorithms.names import Distance, Name, Transform
from cbr.families.clustering import FAMILIES, Clustering
from cbr.families.options import FamilyOptions, StudyOptions
from cbr.families.results import FamiliesStatus, Family, Placement, Study
from cbr.question import asked_design
from cbr.scope import read_scope, scope_topics
from memory import limits
from memory.store.aliases import read_vocabulary
from memory.store.database import latest_change
from memory.store.designs import read_part
from memory.store.saved import read_saved

if TYPE_CHECKING:
    import pandas as pd


class FamilyOperations(Operations):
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
        save: bool = True,
    ) -> "pd.DataFrame":
        """Sort the parts into k families by their `measures`, and `save` them. With no options, all is chosen.

        `features` and `recent_demand` limit the parts. The table has a row for each, with an empty `family` if it has
        no usable measure. The other questions about families use the options that were last saved here.
        """
        options = FamilyOptions.given(locals())
        return saved.choose_families(self._store, self._cache, options, save=save).table()

    def families_status(self) -> FamiliesStatus:
        """Whether families are stored for the present parts. If not, the next question about them finds them first."""
        with self._store.reading() as db:
            options, studied = saved.chosen_options(db), read_saved(db, "study") is not None
        return FamiliesStatus(self._cache.is_ready(FAMILIES[options.recent_demand], options=options), options, studied)

    def family_summary(self) -> "pd.DataFrame":
        """A row for each family, the largest first: its size, representative part, common features and ranges."""
        return self._families().summary()

    def family(self, family: int, *, offset: int = 0, limit: int = 100) -> Family:
        """One family, with a page of its members."""
        family, offset = limits.check_whole("family", family, 0), limits.check_whole("offset", offset, 0)
        limit = limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        families = self._families()
        return families.family(families.label_of(family), offset, limit)

    def family_of(self, part: str) -> Placement:
        """The family of a stored part."""
        part = self._stored_part(part)
        return self._families().family_of(part)

    def place(self, features: Sequence[str] | None = None, measures: Mapping[str, float] | None = None) -> Placement:
        """The family of a new design: that of the nearest part, on the measures given."""
        design = asked_design(self._store, features, measures)
        with self._store.reading() as db:
            vocabulary = read_vocabulary(db)
        keys = {vocabulary.key("feature", feature) for feature in design.features}
        return self._families().place(keys, design.measures)

    def family_map(self, *, family: int | None = None, part: str | None = None) -> str:
        """A map of the parts as SVG, coloured by family, or with one `family` or one `part` and its family marked."""
        from cbr.families.plots import family_map

        part = None if part is None else self._stored_part(part)
        families = self._families()
        place = None if part is None else families.place_of(part)
        if family is not None:
            return family_map(families, families.label_of(limits.check_whole("family", family, 0)), place)
        return family_map(families, None if place is None else families.labels[place], place)

    def family_dendrogram(self) -> str:
        """How the families join into larger groups, as SVG."""
        from cbr.families.plots import dendrogram

        return dendrogram(self._families())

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
        save: bool = True,
    ) -> Study:
        """Compare `algorithms`, by default the paper's nine, at each of `ks`, by the best of `runs` runs.

        Without `ks`, nine values suit the catalogue's size, or lie `between` the counts of two classifications.
        `compare_pca` adds the same study without PCA. Of a larger catalogue, `sample` parts are studied. With
        `save`, it becomes the latest study.
        """
        from cbr.families.study import run_study

        options = StudyOptions.given(locals())
        with self._cache.reading() as source:
            version = latest_change(source.db, *scope_topics(options.recent_demand))
            designs = read_scope(source, options.features, options.recent_demand)
        study = run_study(designs, options, None if scheduler is None else limits.check_name("scheduler", scheduler))
        return (
            saved.save_study(self._store, study, version)
            if save
            else replace(study, notes=(*study.notes, saved.NOT_SAVED))
        )

    def latest_study(self) -> Study:
        """The study that was run last, without its labels."""
        with self._store.reading() as db:
            return saved.read_study(db)

    def _stored_part(self, part: str) -> str:
        with self._store.reading() as db:
            return read_part(db, limits.check_name("part", part)).part

    def _families(self) -> Clustering:
        return saved.chosen_families(self._store, self._cache)
