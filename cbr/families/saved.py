"""What is saved of families: the options that users chose, the families' ids, and the latest study."""

from contextlib import suppress
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from cbr.families.clustering import Clustering, find_clustering
from cbr.families.ids import carry_ids
from cbr.families.options import FamilyOptions, StudyOptions
from cbr.families.results import Study
from cbr.scope import scope_topics
from memory.derived.cache import Cache
from memory.errors import BusyError, InputError, NotFoundError, ReadOnlyError, StoreError
from memory.store.database import Connection, Store, latest_change
from memory.store.saved import read_saved, write_saved

NOT_SAVED = "This result was not saved, so other questions do not use it."
_TEMPORARY = "Another program is writing to the castbook, so new families have temporary ids."
_MAX_CHOICES = 4
"""Ids are kept for this many sets of options, so that trying another k does not renumber the usual families."""
_ID_TIMEOUT = 1.0  # seconds that a question waits to save new ids; storing a large analysis takes about as long
_TEMPORARY_IDS = 1_000_000  # times the version of the records: far above any saved id, and never used twice


def chosen_options(db: Connection) -> FamilyOptions:
    return next(reversed(_read_choices(db)), FamilyOptions())


def choose_families(store: Store, cache: Cache, options: FamilyOptions, *, save: bool) -> Clustering:
    """Saving waits for other writers, as any write does."""
    found = find_clustering(cache, options)
    with store.reading() as db:
        is_chosen = chosen_options(db) == options
    if save:
        with suppress(ReadOnlyError), store.writing() as db:
            return _save_ids(db, options, found, choose=True)
    return chosen_families(store, cache) if is_chosen else found.with_note(NOT_SAVED)


def chosen_families(store: Store, cache: Cache) -> Clustering:
    """With the chosen options or, if the parts no longer allow those, with none."""
    with store.reading() as db:
        options = chosen = chosen_options(db)
    try:
        found = find_clustering(cache, options)
    except InputError:
        found = find_clustering(cache, options := FamilyOptions())
    with store.reading() as db:
        if options == chosen and (choice := _read_choices(db).get(options)) and choice["clustering"] == found.checksum:
            return replace(found, ids=np.array(choice["ids"], np.int64))
    # An id that anybody has seen must never name other parts, so the ids that are given out here are saved too.
    try:
        with store.writing(timeout=_ID_TIMEOUT) as db:
            return _save_ids(db, options, found, choose=chosen_options(db) == chosen)
    except BusyError:
        with store.reading() as db:
            return _with_ids(db, options, found, _TEMPORARY_IDS * store.version()).with_note(_TEMPORARY)
    except StoreError:  # the parts cannot be changed either
        with store.reading() as db:
            return _with_ids(db, options, found, _next_id(db))


def save_study(store: Store, study: Study, version: int) -> Study:
    """All of it but its labels. `version` is that of the records that were studied."""
    with suppress(ReadOnlyError), store.writing() as db:
        write_saved(db, "study", {"version": version, "study": _study_as_json(study)})
        return study
    return replace(study, notes=(*study.notes, NOT_SAVED))


def read_study(db: Connection) -> Study:
    if not (saved := read_saved(db, "study")):
        raise NotFoundError("no study has been run yet")
    topics = scope_topics(saved["study"]["options"]["recent_demand"])
    return _study_from_json(saved["study"], current=saved["version"] == latest_change(db, *topics))


def _read_choices(db: Connection) -> dict[FamilyOptions, dict[str, Any]]:
    """The present choice is last. Each has the `ids` of one `clustering`, and the `slot` that lists its members."""
    return {FamilyOptions(**choice["options"]): choice for choice in read_saved(db, "families", {}).get("choices", ())}


def _next_id(db: Connection) -> int:
    return read_saved(db, "families", {}).get("next_id", 1)


def _with_ids(db: Connection, options: FamilyOptions, found: Clustering, next_id: int) -> Clustering:
    """The ids follow those of the same options or else those of the present choice."""
    choices = _read_choices(db)
    earlier = choices.get(options) or next(reversed(choices.values()), None)
    members = read_saved(db, f"family members {earlier['slot']}", {}) if earlier else {}
    before = np.array([members.get(part, 0) for part in found.members], np.int64)
    return replace(found, ids=carry_ids(found.labels.astype(np.int64), before, next_id))


def _save_ids(db: Connection, options: FamilyOptions, found: Clustering, *, choose: bool) -> Clustering:
    choices, next_id = _read_choices(db), _next_id(db)
    choice = choices.get(options, {})
    if choice.get("clustering") == found.checksum:
        found = replace(found, ids=np.array(choice["ids"], np.int64))
    else:
        found = _with_ids(db, options, found, next_id)
        is_full = len(choices) == _MAX_CHOICES
        slot = choice["slot"] if choice else choices.pop(next(iter(choices)))["slot"] if is_full else len(choices)
        write_saved(
            db, f"family members {slot}", dict(zip(found.members, found.ids[found.labels].tolist(), strict=True))
        )
        choice = {"options": asdict(options), "slot": slot, "clustering": found.checksum, "ids": found.ids.tolist()}
    others = [each for key, each in choices.items() if key != options]
    ordered = [*others, choice] if choose else [*others[:-1], choice, *others[-1:]]
    write_saved(db, "families", {"choices": ordered, "next_id": int(found.ids.max(initial=next_id - 1)) + 1})
    return found


def _study_as_json(study: Study) -> dict[str, Any]:
    plain = {field.name: getattr(study, field.name) for field in fields(study) if field.name != "labels"}
    plain |= {name: plain[name].to_dict("list") for name in ("scores", "ranking")}
    return plain | {
        "options": asdict(study.options),
        "without_pca": study.without_pca and _study_as_json(study.without_pca),
    }


def _study_from_json(plain: dict[str, Any], current: bool) -> Study:
    import pandas as pd

    restored = {
        **{name: pd.DataFrame(plain[name]) for name in ("scores", "ranking")},
        **{name: tuple(plain[name]) for name in ("measures", "notes")},
        "options": StudyOptions(**plain["options"]),
        "without_pca": plain["without_pca"] and _study_from_json(plain["without_pca"], current),
        "current": current,
    }
    return Study(**plain | restored)
