"""The words in which episodes are told, and how they go together."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal, get_args

from cbr.front.base import Front
from memory import limits
from memory.store.aliases import read_vocabulary
from memory.store.words import count_companions, count_spellings
from memory.vocabulary import fold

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


class Words(Front):
    def words(self, kind: WordKind, search: str = "", limit: int = 20) -> WordList:
        """The defects, causes or cures that hold every word of `search`, commonest first."""
        limits.check_choice("kind", kind, get_args(WordKind))
        limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        typed = set(fold(limits.check_text("search", search) or "").split())
        names: dict[str, str] = {}
        counts: Counter[str] = Counter()
        with self._store.reading() as db:
            vocabulary = read_vocabulary(db)
            for spelling, episodes in count_spellings(db, kind):
                counts[names.setdefault(vocabulary.key(kind, spelling), vocabulary.spelling(kind, spelling))] += (
                    episodes
                )
        fitting = [Word(*entry) for entry in counts.most_common() if all(word in fold(entry[0]) for word in typed)]
        return WordList(len(fitting), tuple(fitting[:limit]))

    def links(self, kind: WordKind, word: str) -> LinkList:
        """What episodes name together with one defect, cause or cure, commonest first."""
        kinds: tuple[WordKind, ...] = get_args(WordKind)
        limits.check_choice("kind", kind, kinds)
        with self._store.reading() as db:
            vocabulary = read_vocabulary(db)
            wanted = vocabulary.key(kind, limits.check_text("word", word) or "")
            spellings = [text for text, _ in count_spellings(db, kind) if vocabulary.key(kind, text) == wanted]
            rows = count_companions(db, kind, spellings)
        names: dict[tuple[str, str], str] = {}
        outcomes: dict[tuple, Counter] = defaultdict(Counter)
        for *texts, outcome, episodes in rows:
            together = tuple(
                text and names.setdefault((each, vocabulary.key(each, text)), vocabulary.spelling(each, text))
                for each, text in zip(kinds, texts, strict=True)
            )
            outcomes[together][outcome] += episodes
        links = [
            Link(defect, cause, cure, seen.total(), seen["worked"], seen["failed"], seen[None] if cure else 0)
            for (defect, cause, cure), seen in outcomes.items()
        ]
        return LinkList(tuple(sorted(links, key=lambda link: -link.episodes)))
