"""The aliases table. An alias keeps the target it was given, so that removing one restores what was before it."""

from collections.abc import Mapping

from memory import defect_names
from memory.errors import InputError, NotFoundError
from memory.store.changes import note_change
from memory.store.database import Connection
from memory.store.tables import ALIASES, AliasRow
from memory.store.versions import delete_rows, put_rows
from memory.vocabulary import Kind, Vocabulary, fold


def read_vocabulary(db: Connection) -> Vocabulary:
    aliases = {
        kind: {folded: _chain(targets, folded)[-1] for folded in targets} for kind, targets in _targets(db).items()
    }
    return Vocabulary(aliases)


def read_aliases(db: Connection) -> list[tuple[Kind, str, str]]:
    """The kind, spelling and target of each."""
    return db.execute("SELECT kind, spelling, target FROM aliases ORDER BY kind, folded").fetchall()


def add_alias(db: Connection, kind: Kind, spelling: str, target: str) -> None:
    if fold(spelling) == fold(target):
        raise InputError.at("target", f"{spelling!r} and {target!r} are one word already: case and spacing never count")
    if fold(spelling) in map(fold, _chain(_targets(db).get(kind, {}), fold(target))):
        raise InputError.at("target", f"{target!r} is itself read as {spelling!r}; remove that alias first")
    _write(db, kind, spelling, target)


def remove_alias(db: Connection, kind: Kind, spelling: str) -> None:
    """Let a spelling stand for itself, even where the listed defect names would merge it."""
    target = _targets(db).get(kind, {}).get(fold(spelling))
    listed = kind == "defect" and defect_names.look_up(fold(spelling))
    if listed and (target is None or defect_names.look_up(fold(target)) == listed):
        _write(db, kind, spelling, spelling)
    elif target is None:
        raise NotFoundError(f"the {kind} {spelling!r} is not an alias", {"spelling": ["not an alias"]})
    else:
        delete_rows(db, ALIASES, ALIASES.by_key, (kind, fold(spelling)))
        _note(db, kind)


def _write(db: Connection, kind: Kind, spelling: str, target: str) -> None:
    if _targets(db).get(kind, {}).get(fold(spelling)) != target:
        put_rows(db, ALIASES, [AliasRow(kind, fold(spelling), spelling, target)])
        _note(db, kind)


def _note(db: Connection, kind: Kind) -> None:
    note_change(db, "parts" if kind == "feature" else "aliases")


def _targets(db: Connection) -> dict[str, dict[str, str]]:
    targets: dict[str, dict[str, str]] = {}
    for kind, folded, target in db.execute("SELECT kind, folded, target FROM aliases"):
        targets.setdefault(kind, {})[folded] = target
    return targets


def _chain(targets: Mapping[str, str], folded: str) -> list[str]:
    """The targets that a spelling leads to in turn. `add_alias` lets none lead back, unless straight to itself."""
    chain: list[str] = []
    while (target := targets.get(folded)) is not None and target not in chain:
        chain.append(target)
        folded = fold(target)
    return chain
