"""The revisions of a part."""

from collections.abc import Collection, Iterable, Sequence

from memory import limits
from memory.errors import NotFoundError
from memory.records import FIRST_REVISION, revision_order
from memory.store.database import AMONG, Connection, listed
from memory.store.tables import DESIGNS, DesignRow
from memory.store.versions import put_rows
from memory.vocabulary import fold


def read_revisions(db: Connection, parts: Iterable[str]) -> dict[str, list[DesignRow]]:
    """The stored revisions of each part that exists, oldest first."""
    found: dict[str, list[DesignRow]] = {}
    for row in db.execute(f"SELECT * FROM designs WHERE part IN {AMONG}", (listed(parts),)):
        found.setdefault(row[1], []).append(DesignRow._make(row))
    for revisions in found.values():
        if len(revisions) > 1:
            revisions.sort(key=_age)
    return found


def find_revision(revisions: Sequence[DesignRow], revision: str | None) -> DesignRow | None:
    """The named revision, or by default the latest."""
    if revision is None:
        return revisions[-1] if revisions else None
    wanted = fold(limits.check_name("revision", revision))
    return next((row for row in revisions if fold(row.revision) == wanted), None)


def require_revision(revisions: Sequence[DesignRow], part: str, revision: str | None) -> DesignRow:
    if found := find_revision(revisions, revision):
        return found
    if revisions:
        known = ", ".join(row.revision for row in revisions)
        raise NotFoundError(
            f"part {part!r} has no revision {revision!r}, only {known}", {"revision": ["not on record"]}
        )
    raise NotFoundError(f"there is no part {part!r}", {"part": ["not on record"]})


def new_revision(part: str, revision: str | None, revisions: Sequence[DesignRow]) -> DesignRow:
    """A new revision starts as the one before it, but has not been cast yet; a design stays one."""
    revision = revision or FIRST_REVISION
    earlier = revisions and [row for row in revisions if revision_order(row.revision) < revision_order(revision)]
    return (
        earlier[-1]._replace(id=None, revision=revision, status="design" if earlier[-1].status == "design" else None)
        if earlier
        else DesignRow(None, part, revision, True)
    )


def mark_latest(db: Connection, parts: Collection[str]) -> None:
    wrong = [
        row._replace(latest=not row.latest)
        for revisions in read_revisions(db, parts).values()
        for row in revisions
        if row.latest != (row is revisions[-1])
    ]
    put_rows(db, DESIGNS, wrong)


def _age(row: DesignRow) -> tuple[object, ...]:
    return revision_order(row.revision), row.revision
