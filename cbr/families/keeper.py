"""The stored families and study, and what must outlast a rebuild: the options last used, and the families' ids."""

from dataclasses import asdict, fields
from functools import partial

import numpy as np

from cbr.families.answers import FamiliesStatus, Study
from cbr.families.identity import Numbers, carry_ids
from cbr.families.options import FamilyOptions, StudyOptions
from cbr.families.stored import StoredFamilies
from cbr.scope import read_scope, scope_topics
from memory.errors import InputError, NotFoundError
from memory.shelf import Shelf
from memory.store.database import Connection, Store, latest_change
from memory.store.derived import KEPT, Bundle, derived_versions, load_derived

_STUDY = f"{KEPT}study"
_FAMILIES, _RECENT, _IDS = "families", f"{KEPT}family options", KEPT + "family ids {}"
_SLOTS = 4
"""Ids are kept for this many sets of options, so that trying another k does not renumber the usual families."""

Recent = dict[FamilyOptions, int]
"""The slot that holds the ids for each set of options, the latest last."""


class Keeper:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self._asked: tuple[Recent, FamilyOptions] | None = None

    def families(self, options: FamilyOptions) -> StoredFamilies:
        """The families of the present parts. They become the latest."""
        found = self._load(options)
        self._remember(options)
        self._asked = self._recent(), options
        return found

    def latest(self) -> StoredFamilies:
        """With the options last asked for or, if the parts no longer allow those, with none."""
        try:
            return self._load(self._latest_options())
        except InputError:
            return self.families(FamilyOptions())

    def study(self, options: StudyOptions, scheduler: str | None) -> Study:
        """Run a study, and keep all of it but its labels as the latest."""
        from cbr.families.study import run_study

        topics = scope_topics(options.recent_demand)
        with self._store.reading() as db:
            version = latest_change(db, *topics)
            designs = read_scope(db, options.features, options.recent_demand)
        study = run_study(designs, options, scheduler)
        self._shelf.offer(_STUDY, version, _pack_study(study), topics=topics)
        return study

    def latest_study(self) -> Study:
        with self._store.reading() as db:
            if not (kept := load_derived(db, _STUDY)):
                raise NotFoundError("no study has been run yet")
            version = latest_change(db, *scope_topics(kept.bundle["options"]["recent_demand"]))
        return _unpack_study(kept.bundle, current=kept.version == version)

    def status(self) -> FamiliesStatus:
        options = self._latest_options()
        with self._store.reading() as db:
            studied = _STUDY in derived_versions(db)
        return FamiliesStatus(self._shelf.has(_FAMILIES, scope_topics(options.recent_demand)), options, studied)

    def _latest_options(self) -> FamilyOptions:
        recent = self._recent()
        if self._asked and [*self._asked[0]] == [*recent]:  # they differ from the last only if it could not be written
            return self._asked[1]
        return next(reversed(recent), FamilyOptions())

    def _load(self, options: FamilyOptions) -> StoredFamilies:
        topics = scope_topics(options.recent_demand)
        return StoredFamilies(self._shelf.bundle(_FAMILIES, topics, asdict(options), partial(self._build, options)))

    def _build(self, options: FamilyOptions, db: Connection) -> Bundle:
        from cbr.families.grouping import find_families

        designs = read_scope(db, options.features, options.recent_demand)
        return find_families(designs, options, partial(self._number, db, options))

    def _number(self, db: Connection, options: FamilyOptions, parts: list[str], labels: Numbers) -> Numbers:
        recent = self._recent()
        kept = load_derived(db, _IDS.format(recent.get(options, next(reversed(recent.values()), 0))))
        before = dict(zip(kept.bundle["parts"], kept.bundle["ids"].tolist(), strict=True)) if kept else {}
        unused = kept.bundle["unused"] if kept else 1
        ids = carry_ids(labels, np.array([before.get(part, 0) for part in parts], np.int64), unused)
        now = {"parts": parts, "ids": ids[labels], "unused": max(unused, int(ids.max()) + 1)}
        self._shelf.offer(_IDS.format(self._remember(options)), 0, now, topics=())
        return ids

    def _recent(self) -> Recent:
        with self._store.reading() as db:
            kept = load_derived(db, _RECENT)
        return {FamilyOptions(**options): slot for options, slot in kept.bundle["recent"]} if kept else {}

    def _remember(self, options: FamilyOptions) -> int:
        """Make these options the latest, and give their slot."""
        recent = self._recent()
        if options != next(reversed(recent), None):
            if options in recent or len(recent) == _SLOTS:
                slot = recent.pop(options if options in recent else next(iter(recent)))
            else:
                slot = len(recent)
            recent[options] = slot
            self._shelf.offer(
                _RECENT, 0, {"recent": [[asdict(each), slot] for each, slot in recent.items()]}, topics=()
            )
        return recent[options]


def _pack_study(study: Study) -> Bundle:
    packed = {field.name: getattr(study, field.name) for field in fields(study) if field.name != "labels"}
    packed |= {name: packed[name].to_dict("list") for name in ("scores", "ranking")}
    return packed | {
        "options": asdict(study.options),
        "without_pca": study.without_pca and _pack_study(study.without_pca),
    }


def _unpack_study(packed: Bundle, current: bool) -> Study:
    import pandas as pd

    restored = {
        **{name: pd.DataFrame(packed[name]) for name in ("scores", "ranking")},
        **{name: tuple(packed[name]) for name in ("measures", "notes")},
        "options": StudyOptions(**packed["options"]),
        "without_pca": packed["without_pca"] and _unpack_study(packed["without_pca"], current),
        "current": current,
    }
    return Study(**packed | restored)
