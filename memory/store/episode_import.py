"""Merging the rows of a log into the stored episodes."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from memory.progress import stage
from memory.records import EPISODE_FACTS, Episode, Tally, check_episode
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.episodes import as_id, facts_of, is_taken
from memory.store.fields import Facts, as_json, as_text, differing, fields_of
from memory.store.merge import Conflict, Merge, digest, overrides_of
from memory.store.recognition import Candidate, Recognition
from memory.store.revisions import read_revisions, require_revision
from memory.store.tables import EPISODES, EpisodeRow
from memory.store.versions import add_rows, deleted_rows, put_rows, read_rows
from memory.vocabulary import fold

_WORDS = ("revision", "defect", "cause", "cure")
CLEARED = ""
"""In a row, for a field of which the file says that it has no value, such as the outcome `pending`."""


def import_episodes(merge: Merge, rows: Sequence[Episode], where: Callable[[int], str] = str) -> Tally:
    """Add the rows that are new and merge the others. Their parts must exist. `where` names a row by its place."""
    with stage("Storing episodes"):
        return _EpisodeImport(merge, rows, where).store()


class _EpisodeImport:
    def __init__(self, merge: Merge, rows: Sequence[Episode], where: Callable[[int], str]) -> None:
        self.db, self.merge, self.rows, self.where = merge.db, merge, rows, where
        self.fields, self._fold = fields_of(self.db, EPISODES), cache(fold)
        self.deleted = {row.episode: row for row in deleted_rows(self.db, EPISODES, "delete episode")}
        self.stored: dict[str, EpisodeRow] = {}
        self.origin = self.db.change
        self._said = cache(self._values_by_digest)

    def store(self) -> Tally:
        tally, added, changed, parts = Tally(), [], [], []
        for row, old in zip(self.rows, self._recognise(), strict=True):
            if old and old.episode not in self.deleted:
                new = self._merged(old, row)
                tally.count(changed=new[:-3] != old[:-3])
                if new != old:
                    changed.append(new)
                    parts += [self.fields.part(old), self.fields.part(new)]
            elif old and self.merge.stays_deleted(self.fields, old, self._given(old, row)):
                tally.unchanged += 1
            else:
                added.append(replace(row, episode=old.episode) if old else row)
        put_rows(self.db, EPISODES, changed)
        tally.added = add_rows(self.db, EPISODES, self._new_rows(added))
        note_change(self.db, "episodes", {part or "" for part in [*parts, *(row.part for row in added)]})
        return tally

    def _recognise(self) -> list[EpisodeRow | None]:
        """The stored episode that each row stands for, if any. No episode is claimed twice."""
        ids = {row.episode for row in self.rows if row.episode}
        self.stored = self.deleted | {row.episode: row for row in self._read(f"episode IN {AMONG}", listed(ids))}
        found = [self.stored.get(row.episode or "") for row in self.rows]
        unnamed = {place: row for place, row in enumerate(self.rows) if not row.episode}

        def candidates(rows: Iterable[EpisodeRow]) -> list[Candidate]:
            return [self._candidate(row) for row in rows if row.episode not in ids]

        near = self._read(
            f"(design IS NULL OR design IN (SELECT id FROM designs WHERE part IN {AMONG})) "
            f"AND (date IS NULL OR date IN {AMONG}) OR (overrides IS NOT NULL AND origin IS NOT NULL)",
            listed({row.part or "" for row in unnamed.values()}),
            listed({row.date or "" for row in unnamed.values()}),
        )
        if not unnamed or not (near or self.deleted):
            return found
        recognition = Recognition({place: self._comparable(facts_of(row)) for place, row in unnamed.items()})
        recognition.match(candidates([*near, *self.deleted.values()]))
        recognition.match_corrections(lambda origins: candidates(self._read(f"origin IN {AMONG}", listed(origins))))
        self.origin = self.origin if recognition.origin is None else recognition.origin
        for place, episode in recognition.same.items():
            found[place] = self.stored[episode]
        for place, episode in recognition.unclear.items():
            if episode not in self.deleted and self.merge.repeats != "add":
                found[place] = self.stored[episode]
                if not self.merge.repeats:
                    self._ask(place, self.stored[episode])
        return found

    def _read(self, where: str, *parameters: str) -> list[EpisodeRow]:
        return read_rows(self.db, EPISODES, f"{where} ORDER BY id", parameters)

    def _candidate(self, row: EpisodeRow) -> Candidate:
        """An imported episode is compared as its file gave it, whatever a person has changed since."""
        self.stored[row.episode], facts = row, self.fields.of(row)
        for name, override in overrides_of(row).items() if row.origin is not None else ():
            if override.by is None:
                facts[name] = self._said(name).get(override.said[0], facts.get(name))
        return Candidate(row.episode, self._comparable(facts), row.origin)

    def _values_by_digest(self, field: str) -> dict[int, object]:
        column, _, name = field.partition(".")
        values = {row.conditions.get(name) if name else getattr(row, column) for row in self.rows}
        return {digest(value): value for value in values | {None}}

    def _comparable(self, facts: Facts) -> Facts:
        return {
            name: self._fold(value) if name in _WORDS else value
            for name, value in facts.items()
            if value not in (None, CLEARED) and name not in self.merge.dropped
        }

    def _ask(self, place: int, old: EpisodeRow) -> None:
        stored, given = self.fields.of(old), self._given(old, self.rows[place])
        names = differing(stored, stored | given)
        texts = ["; ".join(as_text(facts.get(name)) or "nothing" for name in names) for facts in (stored, given)]
        record = f"{self.where(place)} and episode {old.episode}"
        self.merge.conflicts.append(Conflict(record, "; ".join(names), texts[0], texts[1], "repeats"))

    def _given(self, old: EpisodeRow, row: Episode) -> Facts:
        given = dict.fromkeys(self.merge.dropped) | {k: None if v == CLEARED else v for k, v in facts_of(row).items()}
        stored = self.fields.of(old)
        for name in _WORDS:
            if given.get(name) and self._fold(given[name]) == self._fold(stored.get(name, "")):
                given[name] = stored[name]
        return given

    def _merged(self, old: EpisodeRow, row: Episode) -> EpisodeRow:
        given = self._given(old, row)
        moved = row.part and row.part != self.fields.part(old) and "part" not in overrides_of(old)
        new = self.merge.row(self.fields, old, ({"revision": None} if moved else {}) | given)
        if new != old:
            facts = self.fields.of(new)
            check_episode(Episode(**{name: facts.get(name) for name in ("part", *EPISODE_FACTS)}))  # type: ignore[arg-type]
        return new._replace(origin=self.origin) if old.origin is None and not row.episode else new

    def _new_rows(self, episodes: Sequence[Episode]) -> list[EpisodeRow]:
        revisions = read_revisions(self.db, {episode.part for episode in episodes if episode.part})
        ids, rows = _Ids(self.db, {each.episode for each in episodes if each.episode} | self.deleted.keys()), []
        for each in episodes:
            if CLEARED in (each.defect, each.outcome):
                each = replace(each, defect=each.defect or None, outcome=each.outcome or None)
            design = require_revision(revisions.get(each.part, []), each.part, each.revision).id if each.part else None
            *facts, run = (getattr(each, name) for name in EPISODE_FACTS)
            name = each.episode or ids.new(each)
            rows.append(
                EpisodeRow._make([None, name, design, *facts, as_json(each.conditions), run, self.origin, None, 0])
            )
        return rows


class _Ids:
    """Ids made from all that a row says: one file gives the same ids in any castbook, and different rows others."""

    def __init__(self, db: Connection, reserved: set[str]) -> None:
        self._db, self._reserved = db, reserved
        self._occurrences: dict[str, int] = defaultdict(int)

    def new(self, episode: Episode) -> str:
        facts = vars(episode) | {name: fold(getattr(episode, name) or "") for name in _WORDS}
        said = json.dumps({name: value for name, value in facts.items() if value or name != "run"}, sort_keys=True)
        while True:
            self._occurrences[said] += 1
            name = as_id(hashlib.blake2s(f"{said}{self._occurrences[said]}".encode()).digest())
            if name not in self._reserved and not is_taken(self._db, name):
                self._reserved.add(name)
                return name
