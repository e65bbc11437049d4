"""Uploads that wait, in memory, between their dry run and their import."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from cbr import NotFoundError
from cbr.importing.results import TableName, Upload

MAX_KEPT = 4


@dataclass
class Draft:
    """`job` is the latest dry run, which was made with `options`."""

    table: TableName
    uploads: list[Upload]
    options: dict[str, Any] = field(default_factory=dict)
    job: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(12))


class Drafts:
    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}

    def add(self, draft: Draft) -> None:
        self._drafts[draft.id] = draft
        for old in list(self._drafts)[:-MAX_KEPT]:
            self.drop(old)

    def get(self, draft: str) -> Draft:
        if found := self._drafts.get(draft):
            return found
        raise NotFoundError("this upload has been imported, or is no longer kept; upload the file again if need be")

    def drop(self, draft: str) -> None:
        self._drafts.pop(draft, None)
