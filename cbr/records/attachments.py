"""Photographs and drawings."""

import os
from pathlib import Path, PureWindowsPath

from cbr.base import Operations
from cbr.records.results import AttachedFile, AttachmentList
from memory import limits
from memory.errors import InputError, LimitError, NotFoundError
from memory.store import attachments
from memory.store.attachments import Attachment
from memory.store.database import Connection
from memory.store.designs import read_part
from memory.store.episodes import read_episode
from memory.store.history import changing


class AttachmentOperations(Operations):
    def attach(
        self,
        file: str | os.PathLike[str] | bytes,
        *,
        part: str | None = None,
        episode: str | None = None,
        filename: str | None = None,
    ) -> Attachment:
        """Keep a PNG, JPEG or PDF file of up to 25 MB with either a part or an episode.

        Attaching the same file again changes nothing.
        """
        from cbr.records.thumbnails import examine

        part, episode = _check_owner(part, episode)
        if not isinstance(file, bytes):
            filename = filename or Path(file).name
            with Path(file).open("rb") as stream:
                file = stream.read(limits.ATTACHMENT_BYTES + 1)
        # Some browsers send the whole path; a Windows path splits at either kind of slash.
        filename = limits.check_name("filename", PureWindowsPath(filename or "").name)
        if len(file) > limits.ATTACHMENT_BYTES:
            raise LimitError.at("file", f"{filename} is over the limit of {limits.ATTACHMENT_BYTES // 2**20} MB")
        media_type, thumbnail = examine(file, filename)
        with changing(self._store, "attach file") as db:
            _require_owner(db, part, episode)
            return attachments.add_attachment(db, part, episode, filename, media_type, thumbnail, file)

    def attachments(self, *, part: str | None = None, episode: str | None = None) -> AttachmentList:
        """The attachments of an episode, or of a part and all its episodes, oldest first."""
        part, episode = _check_owner(part, episode)
        with self._store.reading() as db:
            _require_owner(db, part, episode)
            if part:
                return AttachmentList(tuple(attachments.attachments_of_part(db, part)))
            return AttachmentList(tuple(attachments.attachments_of_episode(db, episode or "")))

    def attached_file(self, attachment: int, *, thumbnail: bool = False) -> AttachedFile:
        """An attachment exactly as it was given, or its JPEG thumbnail."""
        with self._store.reading() as db:
            found = attachments.read_attachment(db, limits.check_whole("attachment", attachment, 0))
            content = attachments.read_content(db, attachment, thumbnail=thumbnail)
        if content is None:
            raise NotFoundError(f"{found.filename} has no thumbnail, because its first page could not be drawn")
        if thumbnail:
            return AttachedFile(f"{Path(found.filename).stem}.thumbnail.jpg", "image/jpeg", content)
        return AttachedFile(found.filename, found.media_type, content)

    def delete_attachment(self, attachment: int) -> Attachment:
        """Delete an attachment. The answer is what was deleted."""
        with changing(self._store, "delete attachment") as db:
            return attachments.delete_attachment(db, limits.check_whole("attachment", attachment, 0))


def _check_owner(part: str | None, episode: str | None) -> tuple[str | None, str | None]:
    if (part is None) == (episode is None):
        raise InputError.at("part", "name either a part or an episode")
    if part is not None:
        return limits.check_name("part", part), None
    return None, limits.check_name("episode", episode or "")


def _require_owner(db: Connection, part: str | None, episode: str | None) -> None:
    if part:
        read_part(db, part)
    if episode:
        read_episode(db, episode)
