"""The tables whose rows have a history. The last field of each row is the change that wrote it."""

from typing import Any, NamedTuple


class DesignRow(NamedTuple):
    id: int | None
    part: str
    revision: str
    latest: bool
    name: str | None = None
    status: str | None = None
    features: bytes = b""
    measures: bytes = b""
    attributes: str | None = None
    overrides: str | None = None
    change: int = 0


class EpisodeRow(NamedTuple):
    id: int | None
    episode: str
    design: int | None = None
    date: str | None = None
    defect: str | None = None
    cause: str | None = None
    cure: str | None = None
    outcome: str | None = None
    poured: int | None = None
    scrapped: int | None = None
    notes: str | None = None
    conditions: str | None = None
    run: str | None = None
    origin: int | None = None
    overrides: str | None = None
    change: int = 0


class PriceRow(NamedTuple):
    part: str
    supplier: str
    date: str
    quantity: float
    currency: str
    price: float | None = None
    per: float | None = None
    overrides: str | None = None
    change: int = 0


class DemandRow(NamedTuple):
    part: str
    grain: str
    transactions: bool
    periods: bytes = b""
    quantities: bytes = b""
    overrides: str | None = None
    change: int = 0


class ModelMeasuresRow(NamedTuple):
    design: int
    measures: str
    change: int = 0


class AliasRow(NamedTuple):
    kind: str
    folded: str
    spelling: str
    target: str
    change: int = 0


class AttachmentRow(NamedTuple):
    id: int | None
    part: str | None
    episode: str | None
    filename: str
    media_type: str
    thumbnail: bytes | None
    content: bytes
    change: int = 0


class SavedRow(NamedTuple):
    name: str
    value: str
    change: int = 0


class RecordTable(NamedTuple):
    """`label` is its name for users, and its topic in the change log. `blobs` are too large to read without need."""

    name: str
    label: str
    row: Any
    key: tuple[str, ...]
    blobs: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return "alias" if self.label == "aliases" else self.label.removesuffix("s")

    @property
    def past(self) -> str:
        return f"past_{self.name}"

    @property
    def keys(self) -> str:
        return ", ".join(self.key)

    @property
    def by_key(self) -> str:
        return " AND ".join(f"{column} = ?" for column in self.key)


DESIGNS = RecordTable("designs", "parts", DesignRow, ("id",))
MODEL_MEASURES = RecordTable("model_measures", "parts", ModelMeasuresRow, ("design",))
EPISODES = RecordTable("episodes", "episodes", EpisodeRow, ("episode",))
PRICES = RecordTable("prices", "prices", PriceRow, ("part", "supplier", "date", "quantity", "currency"))
DEMAND = RecordTable("demand", "demand", DemandRow, ("part", "grain"))
ALIASES = RecordTable("aliases", "aliases", AliasRow, ("kind", "folded"))
ATTACHMENTS = RecordTable("attachments", "attachments", AttachmentRow, ("id",), ("thumbnail", "content"))
SAVED = RecordTable("saved", "saved", SavedRow, ("name",))
RECORD_TABLES = (DESIGNS, MODEL_MEASURES, EPISODES, PRICES, DEMAND, ALIASES, ATTACHMENTS, SAVED)
"""A table comes after those that it refers to."""

PAST_SCHEMA = [
    statement
    for table in RECORD_TABLES
    for statement in (
        f"CREATE TABLE IF NOT EXISTS {table.past} AS SELECT *, CAST(0 AS INTEGER) AS until FROM {table.name} LIMIT 0",
        f"CREATE INDEX IF NOT EXISTS {table.past}_by_end ON {table.past} (until)",
    )
]
PAST_SCHEMA += [  # for the history of one part or episode
    f"CREATE INDEX IF NOT EXISTS {table.past}_by_{column} ON {table.past} ({column})"
    for table, columns in ((DESIGNS, "part id"), (EPISODES, "episode design"), (PRICES, "part"), (DEMAND, "part"))
    for column in columns.split()
]
"""A past version lasted from its `change` `until` another."""
