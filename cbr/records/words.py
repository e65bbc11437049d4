"""The defects, causes and cures that episodes name, and their aliases."""

from collections import Counter, defaultdict
from typing import get_args

from cbr.base import Operations
from cbr.records.results import Alias, AliasList, Link, LinkList, Word, WordKind, WordList
from memory import limits
from memory.errors import InputError
from memory.records import check_features
from memory.store import aliases
from memory.store.aliases import read_vocabulary
from memory.store.history import changing
from memory.store.words import count_companions, count_spellings
from memory.vocabulary import Kind, fold


class WordOperations(Operations):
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

    def aliases(self) -> AliasList:
        """The spellings that are read as others. One that is read as itself is kept apart from its listed synonyms."""
        with self._store.reading() as db:
            return AliasList(tuple(Alias(*alias) for alias in aliases.read_aliases(db)))

    def alias(self, kind: Kind, spelling: str, target: str) -> Alias:
        """Read one `spelling` of a feature, defect, cause or cure as `target`. No record is rewritten."""
        alias = Alias(kind, _check_word(kind, "spelling", spelling), _check_word(kind, "target", target))
        with changing(self._store, "add alias") as db:
            aliases.add_alias(db, kind, alias.spelling, alias.target)
        return alias

    def unalias(self, kind: Kind, spelling: str) -> Alias:
        """Let a spelling stand for itself again, also where the shipped defect names merge it with another."""
        spelling = _check_word(kind, "spelling", spelling)
        with changing(self._store, "delete alias") as db:
            aliases.remove_alias(db, kind, spelling)
        return Alias(kind, spelling, spelling)


def _check_word(kind: Kind, field: str, text: str) -> str:
    limits.check_choice("kind", kind, get_args(Kind))
    words = check_features([text], field) if kind == "feature" else [limits.check_text(field, text) or ""]
    if len(words) != 1 or not words[0]:
        raise InputError.at(field, f"must be one {kind}, not {text!r}")
    return words[0]
