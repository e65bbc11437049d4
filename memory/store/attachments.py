"""The attachments table."""

from dataclasses import dataclass

from memory.errors import NotFoundError
from memory.store.changes import note_change
from memory.store.database import Connection
from memory.store.tables import ATTACHMENTS, AttachmentRow
from memory.store.versions import add_rows, delete_rows

_SELECT = "SELECT id, part, episode, filename, media_type, length(content), length(thumbnail) FROM attachments"


@dataclass(frozen=True)
class Attachment:
    """A photograph or drawing of either a part or an episode. `size` is in bytes."""

    attachment: int
    part: str | None
    episode: str | None
    filename: str
    media_type: str
    size: int
    has_thumbnail: bool


def add_attachment(
    db: Connection,
    part: str | None,
    episode: str | None,
    filename: str,
    media_type: str,
    thumbnail: bytes | None,
    content: bytes,
) -> Attachment:
    """Store a file, unless the part or episode has it already under this name."""
    same = "part IS ? AND episode IS ? AND filename = ? AND content = ?"
    if found := _select(db, same, part, episode, filename, content):
        return found[0]
    add_rows(db, ATTACHMENTS, [AttachmentRow(None, part, episode, filename, media_type, thumbnail, content)])
    note_change(db, "attachments", [part or ""])
    return _select(db, "id = (SELECT max(id) FROM attachments)")[0]


def read_attachment(db: Connection, attachment: int) -> Attachment:
    if found := _select(db, "id = ?", attachment):
        return found[0]
    raise NotFoundError(f"there is no attachment {attachment}", {"attachment": ["not on record"]})


def attachments_of_part(db: Connection, part: str) -> list[Attachment]:
    """The part's own, and those of its episodes."""
    episodes = "SELECT episode FROM episodes WHERE design IN (SELECT id FROM designs WHERE part = ?)"
    return _select(db, f"part = ? OR episode IN ({episodes})", part, part)


def attachments_of_episode(db: Connection, episode: str) -> list[Attachment]:
    return _select(db, "episode = ?", episode)


def read_content(db: Connection, attachment: int, *, thumbnail: bool) -> bytes | None:
    column = "thumbnail" if thumbnail else "content"
    return db.execute(f"SELECT {column} FROM attachments WHERE id = ?", (attachment,)).fetchone()[0]


def delete_attachment(db: Connection, attachment: int) -> Attachment:
    found = read_attachment(db, attachment)
    delete_rows(db, ATTACHMENTS, ATTACHMENTS.by_key, (attachment,))
    note_change(db, "attachments", [found.part or ""])
    return found


def _select(db: Connection, test: str, *parameters: object) -> list[Attachment]:
    rows = db.execute(f"{_SELECT} WHERE {test} ORDER BY id", parameters)
    return [Attachment(*facts, bool(thumbnail)) for *facts, thumbnail in rows]  # type: ignore[call-arg]
