"""Answers about single records."""

from dataclasses import dataclass
from typing import Literal

from memory.records import Episode as Episode
from memory.records import Part as Part
from memory.records import Price as Price
from memory.records import Tagged
from memory.store.attachments import Attachment as Attachment
from memory.vocabulary import Kind


@dataclass(frozen=True)
class PartList:
    total: int
    offset: int
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class EpisodeList:
    total: int
    offset: int
    episodes: tuple[Episode, ...]


@dataclass(frozen=True)
class PriceList(Tagged):
    part: str
    prices: tuple[Price, ...]


@dataclass(frozen=True)
class DeletedPart:
    """`episodes` counts those that were deleted with it."""

    part: str
    revision: str | None
    episodes: int


WordKind = Literal["defect", "cause", "cure"]


@dataclass(frozen=True)
class Word:
    word: str
    episodes: int


@dataclass(frozen=True)
class WordList:
    total: int
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Link:
    """A defect, cause and cure that episodes name together, and how the cure turned out."""

    defect: str | None
    cause: str | None
    cure: str | None
    episodes: int
    worked: int
    failed: int
    unverified: int


@dataclass(frozen=True)
class LinkList:
    links: tuple[Link, ...]


@dataclass(frozen=True)
class Alias:
    """`spelling` is read as `target`."""

    kind: Kind
    spelling: str
    target: str


@dataclass(frozen=True)
class AliasList:
    aliases: tuple[Alias, ...]


@dataclass(frozen=True)
class AttachmentList:
    attachments: tuple[Attachment, ...]


@dataclass(frozen=True)
class AttachedFile:
    filename: str
    media_type: str
    content: bytes
