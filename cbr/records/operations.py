"""Single records: add, read, change, delete."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_args

from cbr.question import given_measures
from cbr.records.attachments import AttachmentOperations
from cbr.records.results import DeletedPart, EpisodeList, PartList, PriceList
from cbr.records.words import WordOperations
from memory import limits
from memory.errors import InputError, StaleError
from memory.records import (
    Episode,
    Outcome,
    Part,
    PartBatch,
    Price,
    Status,
    check_episode,
    check_features,
    check_price,
)
from memory.store import designs, episodes, parts, prices
from memory.store.aliases import read_vocabulary
from memory.store.database import Connection
from memory.store.history import changing
from memory.store.part_import import import_parts
from memory.store.revisions import find_revision, read_revisions
from memory.vocabulary import Kind


class RecordOperations(WordOperations, AttachmentOperations):
    def part(self, part: str, *, revision: str | None = None) -> Part:
        """One part, by default at its latest revision."""
        with self._store.reading() as db:
            return designs.read_part(db, limits.check_name("part", part), revision)

    def parts(self, search: str = "", *, offset: int = 0, limit: int = 100) -> PartList:
        """Parts in order of id: all, or those with every word of `search` in their id or name."""
        offset, limit = limits.check_page(offset, limit)
        words = (limits.check_text("search", search) or "").split()
        limits.check_count("search", words, 20)
        with self._store.reading() as db:
            total, page = designs.find_parts(db, [limits.check_name("search", word) for word in words], offset, limit)
            return PartList(total, offset, tuple(designs.read_parts(db, page)))

    def put_part(
        self,
        part: str,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        name: str | None = None,
        status: Status | None = None,
        revision: str | None = None,
        attributes: Mapping[str, str] | None = None,
        price: float | None = None,
        if_match: str | None = None,
    ) -> Part:
        """Add a part, correct it, or give it a new `revision`.

        What is left out stays as stored; `features`, `measures` and `attributes` each replace the whole stored set.
        With `if_match`, the `etag` of the part as it was read, the write is refused if the part has changed since.
        """
        part = limits.check_name("part", part)
        revision = limits.check_name("revision", revision) if revision else None
        if status:
            limits.check_choice("status", status, get_args(Status))
        if attributes:
            limits.check_count("attributes", attributes, limits.MEASURES)
            texts = {
                limits.check_name("attributes", k): limits.check_text("attributes", v) for k, v in attributes.items()
            }
            attributes = {key: text for key, text in texts.items() if text}
        sizes = None if measures is None else given_measures(self._store, measures)
        if sizes and "price" in sizes:
            raise InputError.at("measures", "price is not a measure: give it as `price`")
        with changing(self._store, "edit part", create=True) as db:
            _require_unchanged(db, part, revision, if_match)
            parts.put_part(
                db,
                part,
                revision,
                name=None if name is None else limits.check_text("name", name) or "",
                status=status,
                features=None if features is None else check_features(features),
                measures=sizes,
                attributes=attributes,
            )
            if price is not None:
                prices.put_price(db, check_price(Price(part, price)))
            return designs.read_part(db, part, revision)

    def delete_part(
        self, part: str, *, revision: str | None = None, with_episodes: bool = False, if_match: str | None = None
    ) -> DeletedPart:
        """Delete a part with its prices, demand and attachments, or just one revision of it.

        If it has episodes, this is refused unless `with_episodes` consents to losing them.
        """
        part = limits.check_name("part", part)
        with changing(self._store, "delete part") as db:
            _require_unchanged(db, part, revision, if_match)
            return DeletedPart(part, revision, parts.delete_part(db, part, revision, with_episodes=with_episodes))

    def episode(self, episode: str) -> Episode:
        """One episode."""
        with self._store.reading() as db:
            return episodes.read_episode(db, limits.check_name("episode", episode))

    def episodes(
        self,
        *,
        part: str | None = None,
        defect: str | None = None,
        cause: str | None = None,
        cure: str | None = None,
        offset: int = 0,
        limit: int = 100,
    ) -> EpisodeList:
        """Episodes, newest first: all, or those of a part, defect, cause or cure."""
        offset, limit = limits.check_page(offset, limit)
        with self._store.reading() as db:
            vocabulary = read_vocabulary(db)

            def means(kind: Kind, word: str) -> Callable[[str], bool]:
                return lambda spelling: vocabulary.key(kind, spelling) == vocabulary.key(kind, word)

            wanted: dict[Kind, str | None] = {"defect": defect, "cause": cause, "cure": cure}
            words = {str(kind): means(kind, word) for kind, word in wanted.items() if word}
            total, page = episodes.find_episodes(db, part, words, offset, limit)
        return EpisodeList(total, offset, tuple(page))

    def record(
        self,
        part: str | None = None,
        defect: str | None = None,
        *,
        cause: str | None = None,
        cure: str | None = None,
        outcome: Outcome | None = None,
        date: str | None = None,
        revision: str | None = None,
        poured: int | None = None,
        scrapped: int | None = None,
        notes: str | None = None,
        conditions: Mapping[str, float | str] | None = None,
        episode: str | None = None,
        run: str | None = None,
        create_part: bool = False,
    ) -> Episode:
        """Retain a new episode. Leave out the defect for a sound run, or the part for handbook advice.

        It belongs to the part's latest revision unless another is named. The answer holds its id, with which
        `update_episode` can add the outcome later. Episodes with the same `run` share their pieces poured.
        """
        facts = (date, defect, cause, cure, outcome, poured, scrapped, notes)
        new = check_episode(Episode(episode, part, revision, *facts, dict(conditions or {}), run))
        with changing(self._store, "record episode", create=create_part or not new.part) as db:
            if create_part and new.part:
                import_parts(db, PartBatch([new.part], [new.revision]))
            return episodes.add_episode(db, new)

    def update_episode(
        self,
        episode: str,
        *,
        outcome: str | None = None,
        cure: str | None = None,
        cause: str | None = None,
        defect: str | None = None,
        part: str | None = None,
        revision: str | None = None,
        date: str | None = None,
        poured: int | Literal[""] | None = None,
        scrapped: int | Literal[""] | None = None,
        notes: str | None = None,
        conditions: Mapping[str, float | str] | None = None,
        run: str | None = None,
        if_match: str | None = None,
    ) -> Episode:
        """Change an episode, most often to say whether its cure `worked` or `failed`.

        What is left out stays as stored, and empty text clears a field or a condition.
        """
        given: dict = {
            "outcome": outcome,
            "cure": cure,
            "cause": cause,
            "defect": defect,
            "part": part,
            "revision": revision,
            "date": date,
            "poured": poured,
            "scrapped": scrapped,
            "notes": notes,
            "run": run,
        }
        with changing(self._store, "edit episode") as db:
            old = episodes.read_episode(db, limits.check_name("episode", episode))
            old.require_etag(if_match)
            kept = old if part in (None, old.part) else replace(old, revision=None)
            changes = {name: value for name, value in given.items() if value is not None}
            new = check_episode(replace(kept, **changes, conditions=old.conditions | dict(conditions or {})))
            return episodes.replace_episode(db, old, new)

    def delete_episode(self, episode: str, *, if_match: str | None = None) -> Episode:
        """Delete an episode and its attachments. The answer is what was deleted."""
        with changing(self._store, "delete episode") as db:
            episodes.read_episode(db, episode := limits.check_name("episode", episode)).require_etag(if_match)
            return episodes.delete_episode(db, episode)

    def prices(self, part: str) -> PriceList:
        """The quotes for one part."""
        part = limits.check_name("part", part)
        with self._store.reading() as db:
            return _price_list(db, part)

    def put_price(
        self,
        part: str,
        price: float,
        *,
        supplier: str | None = None,
        date: str | None = None,
        quantity: float | None = None,
        currency: str | None = None,
        per: float = 1.0,
        replace: bool = False,
        if_match: str | None = None,
    ) -> Price:
        """Add a quote for `per` pieces, or correct the one with this supplier, date, quantity and currency.

        A supplier's quote without a date is corrected only with `replace`, since the new one may be a second quote.
        """
        quote = check_price(Price(part, price, supplier, date, quantity, currency, per))
        with changing(self._store, "edit price") as db:
            _price_list(db, quote.part).require_etag(if_match)
            prices.put_price(db, quote, replace=replace)
        return quote

    def delete_price(
        self,
        part: str,
        *,
        supplier: str | None = None,
        date: str | None = None,
        quantity: float | None = None,
        currency: str | None = None,
        if_match: str | None = None,
    ) -> Price:
        """Delete the quote with this supplier, date, quantity and currency. The answer is what was deleted."""
        with changing(self._store, "delete price") as db:
            quote = check_price(Price(part, 0, supplier, date, quantity, currency))
            _price_list(db, quote.part).require_etag(if_match)
            return prices.delete_price(db, quote)


def _price_list(db: Connection, part: str) -> PriceList:
    designs.read_part(db, part)
    return PriceList(part, tuple(Price(*row) for row in prices.read_prices(db, [part])))


def _require_unchanged(db: Connection, part: str, revision: str | None, if_match: str | None) -> None:
    """A revision that does not exist yet will be a copy of the latest, so that is the one that was read."""
    if if_match is not None:
        if not (revisions := read_revisions(db, [part]).get(part)):
            raise StaleError(f"somebody has deleted part {part!r} since you read it")
        designs.read_part(db, part, revision if find_revision(revisions, revision) else None).require_etag(if_match)
