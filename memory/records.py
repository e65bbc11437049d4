"""The records a castbook holds, one at a time and in the batches that an import brings."""

import datetime
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from memory import limits
from memory.errors import InputError, StaleError
from memory.vocabulary import measure_name

Status = Literal["cast", "design"]
Outcome = Literal["worked", "failed"]
Grain = Literal["day", "week", "month"]

FIRST_REVISION = "-"
"""The revision of a part that was given none, as on a drawing."""
LISTED = "features"
"""The source of features that came in a plain list rather than from a column of their own."""
EPISODE_FACTS = ("date", "defect", "cause", "cure", "outcome", "poured", "scrapped", "notes", "run")
"""What an episode says, apart from its id, its design and its conditions."""


class Tagged:
    @property
    def etag(self) -> str:
        """Changes whenever the record does. Give it as `if_match` to write only if nobody else has meanwhile."""
        return hashlib.blake2s(json.dumps(self, default=vars, sort_keys=True).encode(), digest_size=12).hexdigest()

    def require_etag(self, if_match: str | None) -> None:
        if if_match is not None and if_match != self.etag:
            raise StaleError("somebody has changed this record since you read it; read it again")


@dataclass(frozen=True)
class Part(Tagged):
    """One revision of a part. `revisions` lists all of them, oldest first."""

    part: str
    revision: str
    name: str | None
    status: Status | None
    features: tuple[str, ...]
    measures: dict[str, float]
    attributes: dict[str, str]
    revisions: tuple[str, ...]


@dataclass(frozen=True)
class Episode(Tagged):
    """What happened when a part was cast. Without a part it is handbook advice.

    Without a defect it is a sound run or, if pieces were scrapped, unexplained scrap. Episodes of one `run` share their
    pieces poured.
    """

    episode: str | None = None
    part: str | None = None
    revision: str | None = None
    date: str | None = None
    defect: str | None = None
    cause: str | None = None
    cure: str | None = None
    outcome: Outcome | None = None
    poured: int | None = None
    scrapped: int | None = None
    notes: str | None = None
    conditions: dict[str, float | str] = field(default_factory=dict)
    run: str | None = None


@dataclass(frozen=True)
class Price:
    """A quote: `price` buys `per` pieces. Part, supplier, date, quantity and currency identify it."""

    part: str
    price: float
    supplier: str | None = None
    date: str | None = None
    quantity: float | None = None
    currency: str | None = None
    per: float = 1.0


@dataclass(frozen=True)
class PartBatch:
    """Parts in columns of equal length, one row for each part and revision. None and NaN keep what is stored.

    `features` maps a source column to its cells. A cell holds whole features joined by ";", such as
    "material: GJS-400", and replaces those that came from that source before; "" removes them.
    """

    parts: Sequence[str]
    revisions: Sequence[str | None] | None = None
    names: Sequence[str | None] | None = None
    statuses: Sequence[str | None] | None = None
    features: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    measures: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    attributes: Mapping[str, Sequence[str | None]] = field(default_factory=dict)


@dataclass(frozen=True)
class DemandColumn:
    dates: NDArray[np.datetime64]
    quantities: NDArray[np.float64]


@dataclass(frozen=True)
class DemandBatch:
    """Each of `columns` says that `parts[rows[i]]` had demand `quantities[i]` in the period that starts on `dates[i]`.

    A list has one column. A wide table has one for each period, whose one date stands for all rows.
    Entries for one part and period add up. In a list of `transactions`, a period without an entry had no demand;
    otherwise it is unknown.
    """

    parts: Sequence[str]
    rows: NDArray[np.int64]
    columns: Sequence[DemandColumn]
    grain: Grain
    transactions: bool


@dataclass
class Tally:
    """What a write did to the records it named."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0

    def count(self, *, changed: bool) -> None:
        self.changed += changed
        self.unchanged += not changed


def revision_order(revision: str) -> tuple[tuple[int, int, str], ...]:
    """Sorts revisions oldest first: "-", then 1, 2, 10, then A, B, Z, AA."""
    runs = re.findall(r"[0-9]+|[^\W0-9_]+", revision.casefold())
    return tuple((0, int(run), "") if run.isascii() and run.isdigit() else (1, len(run), run) for run in runs)


def check_features(features: Iterable[str] | None, field: str = "features") -> list[str]:
    """Features one by one, however they were grouped by ";"."""
    if features is None:
        return []
    try:
        listed = features if isinstance(features, str) else ";".join(features)
    except TypeError:
        raise InputError.at(field, "must be a list of text") from None
    names = [name for piece in listed.split(";") if (name := piece.strip())]
    limits.check_count(field, names, limits.FEATURES_PER_PART)
    if len(listed) > limits.NAME_LENGTH or not listed.isprintable():
        return [limits.check_name(field, " ".join(name.split())) for name in names]
    return names


def check_measures(measures: Mapping[str, float] | None, field: str = "measures") -> dict[str, float]:
    """Finite values under their stored names."""
    if measures is None:
        return {}
    if not isinstance(measures, Mapping):
        raise InputError.at(field, "must map names to numbers")
    limits.check_count(field, measures, limits.MEASURES)
    checked = {
        limits.check_name(field, measure_name(limits.check_name(field, name))): limits.check_number(
            f"{field}.{name}", value
        )
        for name, value in measures.items()
    }
    if len(checked) < len(measures):
        raise InputError.at(field, "one measure is given twice, in two spellings")
    return checked


def check_date(date: str | datetime.date | None) -> str | None:
    if not date:
        return None
    try:
        return datetime.datetime.fromisoformat(str(date).strip()).date().isoformat()
    except ValueError:
        raise InputError.at("date", f"must be written as YYYY-MM-DD, not {date!r}") from None


def check_episode(episode: Episode) -> Episode:
    """The episode as it is stored: blanks are None, and nothing contradicts itself."""

    def name(field: str) -> str | None:
        text = limits.check_text(field, getattr(episode, field))
        return text and limits.check_name(field, text)

    def count(field: str) -> int | None:
        value = getattr(episode, field)
        return None if value in (None, "") else limits.check_whole(field, value, 0)

    limits.check_count("conditions", episode.conditions, limits.MEASURES)
    checked = Episode(
        episode=name("episode"),
        part=name("part"),
        revision=name("revision"),
        date=check_date(episode.date),
        defect=limits.check_text("defect", episode.defect),
        cause=limits.check_text("cause", episode.cause),
        cure=limits.check_text("cure", episode.cure),
        outcome=episode.outcome or None,
        poured=count("poured"),
        scrapped=count("scrapped"),
        notes=limits.check_text("notes", episode.notes),
        conditions=check_conditions(episode.conditions),
        run=name("run"),
    )
    if checked.outcome:
        limits.check_choice("outcome", checked.outcome, get_args(Outcome))
    if not checked.part and not checked.defect:
        raise InputError.at("defect", "an episode needs a part, a defect or both")
    if checked.poured is not None and (checked.scrapped or 0) > checked.poured:
        raise InputError.at("scrapped", f"{checked.scrapped} is more than the {checked.poured} poured")
    return checked


def check_conditions(conditions: Mapping[str, float | str]) -> dict[str, float | str]:
    checked: dict[str, float | str] = {}
    for name, value in conditions.items():
        field, key = f"conditions.{name}", measure_name(limits.check_name("conditions", name))
        if not isinstance(value, str):
            checked[key] = limits.check_number(field, value)
        elif text := limits.check_text(field, value):
            checked[key] = text
    return checked


def check_price(price: Price) -> Price:
    """The quote as it is stored. A price of zero is kept: it is a placeholder that a buyer wants to hear of."""
    amount, per = limits.check_number("price", price.price), limits.check_number("per", price.per)
    quantity = None if price.quantity is None else limits.check_number("quantity", price.quantity)
    for name, value in (("price", amount), ("quantity", quantity or 0)):
        if value < 0:
            raise InputError.at(name, f"must not be negative, not {value:g}")
    if per <= 0:
        raise InputError.at("per", f"must be above zero, not {per:g}")
    currency = limits.check_text("currency", price.currency)
    return Price(
        price=amount,
        quantity=quantity,
        per=per,
        part=limits.check_name("part", price.part),
        supplier=limits.check_text("supplier", price.supplier),
        date=check_date(price.date),
        currency=currency and currency.upper(),
    )


@dataclass(frozen=True)
class DemandBlock:
    """All entries of one grain and kind: part `rows[i]` has entries `bounds[i]` to `bounds[i + 1]`, oldest first.

    A NaN quantity says that the period is unknown. A period without an entry is unknown too, but in a block of
    `transactions` it had no demand if it lies between the block's first and last entry, of whichever part.
    """

    grain: Grain
    transactions: bool
    rows: NDArray[np.int64]
    bounds: NDArray[np.int64]
    periods: NDArray[np.int32]
    quantities: NDArray[np.float64]

    @cached_property
    def span(self) -> range:
        return range(self.periods[self.bounds[:-1]].min(), self.periods[self.bounds[1:] - 1].max() + 1)
