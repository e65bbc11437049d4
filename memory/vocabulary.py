"""When two spellings are the same word."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from memory import defect_names

Kind = Literal["feature", "defect", "cause", "cure"]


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
    """The known words that `word` may be a misspelling or a piece of, likeliest first."""
    from rapidfuzz import fuzz, process

    wanted, names = fold(word), sorted(known)
    keys = [name.casefold() for name in names]
    close = [place for *_, place in process.extract(wanted, keys, scorer=fuzz.ratio, limit=limit, score_cutoff=70)]
    longer = sorted((place for place, key in enumerate(keys) if wanted in key), key=lambda place: len(keys[place]))
    return tuple(names[place] for place in dict.fromkeys(close + longer * (len(wanted) > 2)))[:limit]


@dataclass(frozen=True)
class Vocabulary:
    """The user's aliases: for each kind of word, a folded spelling and the spelling it stands for.

    The names of one defect in `defect_names` are merged too, except a spelling that is an alias of itself.
    """

    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def spelling(self, kind: Kind, text: str) -> str:
        """How to show `text`: as its alias's target if it has one, else as written."""
        merged = self.aliases.get(kind)
        return merged.get(fold(text), text) if merged else text

    def key(self, kind: Kind, text: str) -> str:
        """Equal for all spellings of one word."""
        folded = fold(self.spelling(kind, text))
        if kind == "defect" and folded not in self.aliases.get(kind, ()) and (listed := defect_names.look_up(folded)):
            return listed[0].upper()  # no folded word has capitals, so one that is kept apart cannot collide with it
        return folded
