"""When two spellings are the same word."""

import difflib
import heapq
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from memory import atlas

Kind = Literal["feature", "defect", "cause", "cure"]
_SHORTLIST = 30


@lru_cache(maxsize=1 << 17)
def fold(text: str) -> str:
    """The form in which words are compared: case and spacing make no difference."""
    spaced = unicodedata.normalize("NFKC", text).casefold().replace(":", ": ")
    return " ".join(spaced.split()).replace(" :", ":")


@lru_cache(maxsize=1 << 12)
def measure_name(text: str) -> str:
    """The name under which a measure is stored: `Annual Usage` is `annual_usage`."""
    return re.sub(r"[\s_-]+", "_", fold(text)).strip("_")


def nearest_spellings(word: str, known: Iterable[str], limit: int = 3) -> tuple[str, ...]:
    """The known words that `word` may be a slip for, or a piece of, likeliest first."""
    wanted = fold(word)
    spellings = {fold(name): name for name in known}
    pairs = {wanted[i : i + 2] for i in range(max(len(wanted) - 1, 1))}

    def unlikeness(key: str) -> tuple[int, int, str]:
        return -sum(map(key.__contains__, pairs)), abs(len(key) - len(wanted)), key

    # difflib takes seconds over a large vocabulary, so it sees only the words with most pairs of letters in common.
    shortlist = heapq.nsmallest(_SHORTLIST, spellings, key=unlikeness)
    close = difflib.get_close_matches(wanted, shortlist, limit, cutoff=0.7)
    close += [key for key in shortlist if len(wanted) > 2 and wanted in key and key not in close]
    return tuple(spellings[key] for key in close[:limit])


@dataclass(frozen=True)
class Vocabulary:
    """The user's aliases: for each kind of word, a folded spelling and the spelling it stands for.

    The names of one defect in `atlas` are merged too, except a spelling that is an alias of itself.
    """

    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def spelling(self, kind: Kind, text: str) -> str:
        """How to show `text`: as its alias's target if it has one, else as written."""
        merged = self.aliases.get(kind)
        return merged.get(fold(text), text) if merged else text

    def key(self, kind: Kind, text: str) -> str:
        """Equal for all spellings of one word."""
        folded = fold(self.spelling(kind, text))
        if kind == "defect" and folded not in self.aliases.get(kind, ()) and (listed := atlas.look_up(folded)):
            return listed[0].upper()  # no folded word has capitals, so one that is kept apart cannot collide with it
        return folded
