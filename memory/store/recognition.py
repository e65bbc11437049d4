"""Which stored episode an imported row without an id stands for."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from memory.records import Episode
from memory.vocabulary import fold

Facts = dict[str, Hashable]
_WORDS = ("revision", "cause", "cure")
_REMEDY = frozenset({"cause", "cure"})


def recognise(rows: Sequence[Episode], stored: Iterable[Episode]) -> list[Episode | None]:
    """The episode for each row, if any. None is claimed twice, and among equals the first row gets the oldest."""
    free = {place: (old, _occasion(old), _facts(old)) for place, old in enumerate(stored)}
    found: list[Episode | None] = [None] * len(rows)
    waiting = {place: (_occasion(row), _facts(row)) for place, row in enumerate(rows)} if free else {}
    for compared in _MATCH_RULES:
        # Episodes that give the same facts are looked up together, by those that the row gives too.
        buckets: dict[Hashable, dict[frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, (_, occasion, facts) in free.items():
            buckets[occasion][frozenset(facts)].append(number)
        indexes: dict[Hashable, dict[Hashable, deque[int]]] = {}
        for place, (occasion, facts) in list(waiting.items()):
            for given, numbers in buckets.get(occasion, {}).items():
                if (names := compared(given, frozenset(facts))) is None:
                    continue
                if (occasion, given, names) not in indexes:
                    index = indexes[occasion, given, names] = defaultdict(deque)
                    for number in filter(free.__contains__, numbers):
                        index[_values(free[number][2], names)].append(number)
                queue = indexes[occasion, given, names][_values(facts, names)]
                while queue and queue[0] not in free:
                    queue.popleft()
                if queue:
                    found[place] = free.pop(queue.popleft())[0]
                    del waiting[place]
                    break
    return found


Names = frozenset[str]
_MATCH_RULES: tuple[Callable[[Names, Names], Names | None], ...] = (
    # From the facts that an episode and a row give, those in which they must agree; None if they cannot be one.
    # Closest likeness first, so that sorting a file another way pairs its rows as before.
    lambda old, new: old & new if old ^ new <= {"revision"} else None,
    lambda old, new: old & new if old & _REMEDY == new & _REMEDY else None,
    lambda old, new: (old & new).intersection(_WORDS) if old & _REMEDY == new & _REMEDY else None,
    lambda old, new: old & new,
    # Only a row that fills in the remedy may correct other facts too. One that says less is then another run.
    lambda old, new: (old & new).intersection(_WORDS) if old & _REMEDY < new & _REMEDY else None,
)


def _occasion(episode: Episode) -> Hashable:
    return episode.part, episode.date, fold(episode.defect or "")


def _facts(episode: Episode) -> Facts:
    facts: Facts = {name: fold(word) for name in _WORDS if (word := getattr(episode, name))}
    facts |= {
        name: v for name in ("outcome", "poured", "scrapped", "notes") if (v := getattr(episode, name)) is not None
    }
    return facts | {f"at {name}": value for name, value in episode.conditions.items()}


def _values(facts: Facts, names: Names) -> Hashable:
    return frozenset((name, facts[name]) for name in names)
