"""Reading episodes, and writing single ones."""

import base64
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from memory.errors import ConflictError, NotFoundError
from memory.records import EPISODE_FACTS, Episode
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.fields import Facts, fields_of
from memory.store.merge import edited
from memory.store.tables import ATTACHMENTS, EPISODES, EpisodeRow
from memory.store.versions import delete_rows, put_rows, read_rows

_FROM = "FROM episodes LEFT JOIN designs ON designs.id = design"
_SELECT = f"SELECT design, origin, episode, part, revision, {', '.join(EPISODE_FACTS)}, conditions {_FROM}"


class StoredEpisode(NamedTuple):
    """`origin` is the same for the episodes of one file and its newer copies, and None for those recorded by hand."""

    design: int | None
    episode: Episode
    origin: int | None = None


def read_episodes(db: Connection, parts: Iterable[str] | None = None) -> list[StoredEpisode]:
    """Episodes in the order recorded: all, or those of `parts` ("" for handbook advice)."""
    if parts is None:
        return _select(db, "ORDER BY episodes.id")
    wanted = set(parts)
    advice = "OR design IS NULL" if "" in wanted else ""
    of_parts = f"design IN (SELECT id FROM designs WHERE part IN {AMONG})"
    return _select(db, f"WHERE {of_parts} {advice} ORDER BY episodes.id", listed(wanted))


def read_episode(db: Connection, episode: str) -> Episode:
    if found := _select(db, "WHERE episode = ?", episode):
        return found[0].episode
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
    return total, [each.episode for each in _select(db, page, *parameters, limit, offset)]


def read_defects(db: Connection, designs: Iterable[int]) -> list[tuple[int, str]]:
    """Each design's id with each defect it has had, as spelled."""
    query = f"SELECT DISTINCT design, defect FROM episodes WHERE design IN {AMONG} AND defect IS NOT NULL"
    return db.execute(query, (listed(designs),)).fetchall()


def add_episode(db: Connection, episode: Episode) -> Episode:
    """Store a new episode, even if one just like it is on record."""
    name = episode.episode or as_id(os.urandom(10))
    if is_taken(db, name):
        raise ConflictError(f"there is an episode {name!r} already", {"episode": ["is in use"]})
    return _write(db, None, replace(episode, episode=name))


def replace_episode(db: Connection, old: Episode, new: Episode) -> Episode:
    if old.part != new.part:
        note_change(db, "episodes", [old.part or ""])
    return _write(db, read_rows(db, EPISODES, EPISODES.by_key, (old.episode,))[0], new)


def facts_of(episode: Episode) -> Facts:
    """Its fields, named as in `EpisodeFields`."""
    facts = {
        name: value for name in ("part", "revision", *EPISODE_FACTS) if (value := getattr(episode, name)) is not None
    }
    return facts | {f"conditions.{name}": value for name, value in episode.conditions.items()}


def _write(db: Connection, old: EpisodeRow | None, episode: Episode) -> Episode:
    fields, name = fields_of(db, EPISODES), episode.episode or ""
    new = fields.changed(
        old or EpisodeRow(None, name), dict.fromkeys(fields.of(old) if old else ()) | facts_of(episode)
    )
    if new != old:
        put_rows(db, EPISODES, [edited(fields, old, new)])
        note_change(db, "episodes", [episode.part or ""])
    return read_episode(db, name)


def delete_episode(db: Connection, episode: str) -> Episode:
    found = read_episode(db, episode)
    for table in (ATTACHMENTS, EPISODES):
        delete_rows(db, table, "episode = ?", (episode,))
    note_change(db, "episodes", [found.part or ""])
    return found


def as_id(noise: bytes) -> str:
    return "E-" + base64.b32encode(noise[:10])[:10].decode()


def is_taken(db: Connection, episode: str) -> bool:
    return bool(db.execute("SELECT 1 FROM episodes WHERE episode = ?", (episode,)).fetchone())


def _select(db: Connection, clauses: str, *parameters: object) -> list[StoredEpisode]:
    return [
        StoredEpisode(design, Episode(*facts, json.loads(conditions) if conditions else {}, run), origin)  # type: ignore[call-arg]
        for design, origin, *facts, run, conditions in db.execute(f"{_SELECT} {clauses}", parameters)
    ]
