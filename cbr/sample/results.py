"""The sample's tables, and what loading it answers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class LoadedSample:
    """How many records of each kind the sample brought."""

    parts: int
    episodes: int
    prices: int
    demand: int


@dataclass(frozen=True)
class Mistake:
    """`field` is the column at fault. A duplicate names the part that it repeats as its `twin`."""

    kind: Literal["price", "record", "duplicate"]
    part: str
    field: str
    story: str
    twin: str | None = None


@dataclass(frozen=True)
class Sample:
    """The four tables, ready to import, and the mistakes that were planted in them."""

    parts: "pd.DataFrame"
    episodes: "pd.DataFrame"
    prices: "pd.DataFrame"
    demand: "pd.DataFrame"
    mistakes: tuple[Mistake, ...]

    def planted(self, kind: str) -> list[str]:
        """The parts with a planted `price`, `record` or `duplicate` mistake."""
        return [mistake.part for mistake in self.mistakes if mistake.kind == kind]
