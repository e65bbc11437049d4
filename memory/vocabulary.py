"""When two spellings are the same word."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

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
    spellings = {fold(name): name for name in _shortlist(wanted, list(known))}
    shortlist = list(spellings)
    close = difflib.get_close_matches(wanted, shortlist, limit, cutoff=0.7)
    close += [key for key in shortlist if len(wanted) > 2 and wanted in key and key not in close]
    return tuple(spellings[key] for key in close[:limit])


def _shortlist(wanted: str, known: list[str]) -> list[str]:
    """The words with most pairs of letters in common, since difflib takes seconds over a large vocabulary."""
    if len(known) <= _SHORTLIST:
        return known
    letters, own = (
        np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)
        for text in ("\0".join(known).casefold() + "\0\0", wanted)
    )
    ends = np.flatnonzero(letters == 0)[: len(known)]
    shared = np.zeros(len(known), np.int64)
    for first, second in set(pairwise(own[:_SHORTLIST].tolist())):
        places = np.flatnonzero((letters[:-1] == first) & (letters[1:] == second))
        shared[np.searchsorted(ends, places).clip(max=len(known) - 1)] += 1
    unlikeness = np.abs(np.diff(ends, prepend=-1) - 1 - len(own)) - shared * 2**20
    return [known[place] for place in np.argsort(unlikeness, kind="stable")[:_SHORTLIST]]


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
