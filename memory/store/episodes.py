"""The episodes table, and how an imported row is recognised as one that is already there."""

import base64
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace

from memory.errors import ConflictError, NotFoundError
from memory.progress import stage
from memory.records import Episode, Tally, check_episode
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.parts import read_revisions, require_revision
from memory.store.recognition import recognise
from memory.vocabulary import fold

_FACTS = ("date", "defect", "cause", "cure", "outcome", "poured", "scrapped", "notes")
_WORDS = ("revision", "defect", "cause", "cure")
_FROM = "FROM episodes LEFT JOIN designs ON designs.id = design"
_SELECT = f"SELECT design, episode, part, revision, {', '.join(_FACTS)}, conditions {_FROM}"
_COLUMNS = ("design", *_FACTS, "conditions")
_UPSERT = (
    f"INSERT INTO episodes (episode, {', '.join(_COLUMNS)}) VALUES (?{', ?' * len(_COLUMNS)}) "
    f"ON CONFLICT (episode) DO UPDATE SET {', '.join(f'{column} = excluded.{column}' for column in _COLUMNS)}"
)


def read_episodes(db: Connection, parts: Iterable[str] | None = None) -> list[tuple[int | None, Episode]]:
    """Episodes in the order recorded, each with its design's id: all, or those of `parts` ("" for handbook advice)."""
    if parts is None:
        return _select(db, "ORDER BY episodes.id")
    wanted = set(parts)
    advice = "OR design IS NULL" if "" in wanted else ""
    of_parts = f"design IN (SELECT id FROM designs WHERE part IN {AMONG})"
    return _select(db, f"WHERE {of_parts} {advice} ORDER BY episodes.id", listed(wanted))


def read_episode(db: Connection, episode: str) -> Episode:
    if found := _select(db, "WHERE episode = ?", episode):
        return found[0][1]
    raise NotFoundError(f"there is no episode {episode!r}", {"episode": ["not on record"]})


def has_episodes(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM episodes LIMIT 1").fetchone())


def find_episodes(
    db: Connection, part: str | None, words: dict[str, Callable[[str], bool]], offset: int, limit: int
) -> tuple[int, list[Episode]]:
    """How many episodes are of `part` and pass the test for each column in `words`, and a page, newest first."""
    tests, parameters = ["1"], []
    if part is not None:
        tests.append("design IN (SELECT id FROM designs WHERE part = ?)")
        parameters.append(part)
    for column, passes in words.items():
        spellings = db.execute(f"SELECT DISTINCT {column} FROM episodes WHERE {column} IS NOT NULL")
        tests.append(f"{column} IN {AMONG}")
        parameters.append(listed(spelling for (spelling,) in spellings if passes(spelling)))
    where, order = f"WHERE {' AND '.join(tests)}", "ORDER BY date DESC, episodes.id DESC"
    total = db.execute(f"SELECT count(*) FROM episodes {where}", parameters).fetchone()[0]
    page = f"WHERE episodes.id IN (SELECT id FROM episodes {where} {order} LIMIT ? OFFSET ?) {order}"
    return total, [episode for _, episode in _select(db, page, *parameters, limit, offset)]


def read_defects(db: Connection, designs: Iterable[int]) -> list[tuple[int, str]]:
    """Each design's id with each defect it has had, as spelled."""
    query = f"SELECT DISTINCT design, defect FROM episodes WHERE design IN {AMONG} AND defect IS NOT NULL"
    return db.execute(query, (listed(designs),)).fetchall()


def add_episode(db: Connection, episode: Episode) -> Episode:
    """Store a new episode, even if one just like it is on record."""
    name = episode.episode or _as_id(os.urandom(10))
    if _is_taken(db, name):
        raise ConflictError(f"there is an episode {name!r} already", {"episode": ["is in use"]})
    return _store(db, [replace(episode, episode=name)])[0]


def replace_episode(db: Connection, old: Episode, new: Episode) -> Episode:
    if old.part != new.part:
        note_change(db, "episodes", [old.part or ""])
    return _store(db, [new])[0]


def delete_episode(db: Connection, episode: str) -> Episode:
    found = read_episode(db, episode)
    db.execute("DELETE FROM episodes WHERE episode = ?", (episode,))
    note_change(db, "episodes", [found.part or ""])
    return found


def import_episodes(db: Connection, rows: Sequence[Episode]) -> Tally:
    """Add the rows that are new and fill in those that are not. They have passed `check_episode`; parts must exist."""
    tally, changed, left = Tally(), [], set()
    with stage("Storing episodes"):
        for row, old in zip(rows, _recognise(db, rows), strict=True):
            new = _filled_in(old, row) if old else row
            if new == old:
                tally.unchanged += 1
                continue
            if old:
                tally.changed += 1
                left |= {old.part or ""} - {new.part or ""}
            else:
                tally.added += 1
            changed.append(check_episode(new) if old else new)
        _store(db, changed)
    note_change(db, "episodes", left)
    return tally


def _recognise(db: Connection, rows: Sequence[Episode]) -> list[Episode | None]:
    """The stored episode that each row stands for, if any. No episode is claimed twice."""
    ids = listed(row.episode for row in rows if row.episode)
    named = {old.episode: old for _, old in _select(db, f"WHERE episode IN {AMONG}", ids)}
    unnamed = [row for row in rows if not row.episode]
    stored = read_episodes(db, {row.part or "" for row in unnamed})
    recognised = iter(recognise(unnamed, (old for _, old in stored if old.episode not in named)))
    return [named.get(row.episode) if row.episode else next(recognised) for row in rows]


def _filled_in(old: Episode, row: Episode) -> Episode:
    given = {f.name: value for f in fields(row) if (value := getattr(row, f.name)) is not None}
    for name in _WORDS:
        if name in given and fold(given[name]) == fold(getattr(old, name) or ""):
            del given[name]
    if row.part and row.part != old.part:
        given["revision"] = row.revision
    given["conditions"] = old.conditions | row.conditions
    return replace(old, **given)


def _store(db: Connection, episodes: Sequence[Episode]) -> list[Episode]:
    revisions = read_revisions(db, {episode.part for episode in episodes if episode.part})
    ids = _Ids(db, {episode.episode for episode in episodes if episode.episode})
    stored, rows = [], []
    for episode in episodes:
        design = (
            require_revision(revisions.get(episode.part, []), episode.part, episode.revision) if episode.part else None
        )
        stored.append(
            replace(episode, episode=episode.episode or ids.new(episode), revision=design and design.revision)
        )
        conditions = json.dumps(episode.conditions, sort_keys=True, ensure_ascii=False) if episode.conditions else None
        rows.append(
            (stored[-1].episode, design and design.id, *(getattr(episode, name) for name in _FACTS), conditions)
        )
    db.executemany(_UPSERT, rows)
    note_change(db, "episodes", [episode.part or "" for episode in episodes])
    return stored


class _Ids:
    """Ids made from all that a row says: one file gives the same ids in any castbook, and different rows others."""

    def __init__(self, db: Connection, reserved: set[str]) -> None:
        self._db, self._reserved = db, reserved
        self._occurrences: dict[str, int] = defaultdict(int)

    def new(self, episode: Episode) -> str:
        said = json.dumps(vars(episode) | {name: fold(getattr(episode, name) or "") for name in _WORDS}, sort_keys=True)
        while True:
            self._occurrences[said] += 1
            name = _as_id(hashlib.blake2s(f"{said}{self._occurrences[said]}".encode()).digest())
            if name not in self._reserved and not _is_taken(self._db, name):
                self._reserved.add(name)
                return name


def _as_id(noise: bytes) -> str:
    return "E-" + base64.b32encode(noise[:10])[:10].decode()


def _is_taken(db: Connection, episode: str) -> bool:
    return bool(db.execute("SELECT 1 FROM episodes WHERE episode = ?", (episode,)).fetchone())


def _select(db: Connection, clauses: str, *parameters: object) -> list[tuple[int | None, Episode]]:
    return [
        (design, Episode(*facts, conditions=json.loads(conditions) if conditions else {}))  # type: ignore[misc]
        for design, *facts, conditions in db.execute(f"{_SELECT} {clauses}", parameters)
    ]
