"""The forms in which records are exported."""

from typing import Literal

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
GraphKind = Literal["history", "tree"]
GraphFormat = Literal["graphml", "json"]
