"""Which stored episode a row without an id stands for. Each step is a hash join, so the time grows linearly."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import islice
from typing import NamedTuple

from memory.store.fields import Facts

_OCCASION = ("part", "date", "defect")
_REMEDY = ("outcome", "notes", "cure", "cause")
_COUNTS = ("scrapped", "poured")
_MAX_TRIED = 50  # candidates for one row in one step; those that fit come first, being in the order of the file
_MIN_AGREEING = 3  # facts that a row and an episode share, for the row to be a correction without asking


class Candidate(NamedTuple):
    episode: str
    facts: Facts
    origin: int | None


Pairs = dict[int, Candidate]


class Recognition:
    """Pairs rows, by their place, with episodes: the `same` one, or one that may be it, which is `unclear`.

    `origin` is that of the file of which this one is a newer copy, if it is one.
    """

    def __init__(self, rows: dict[int, Facts]) -> None:
        self._rows, self._waiting = rows, dict(rows)
        self._free: dict[str, Candidate] = {}
        self._matched: dict[str, Candidate] = {}
        self.same: dict[int, str] = {}
        self.unclear: dict[int, str] = {}
        self.origin: int | None = None
        self._given = {name for facts in rows.values() for name in facts}
        self._conditions = {name for name in self._given if _is_condition(name)}
        dates = [facts["date"] for facts in rows.values() if "date" in facts]
        self._first, self._last = min(dates, default=""), max(dates, default="")

    def match(self, candidates: Iterable[Candidate]) -> None:
        """Rows that contradict their episode in nothing. The closest pair first, so that order changes nothing."""
        self._free = {each.episode: each for each in candidates}
        stored = {name for each in self._free.values() for name in each.facts}
        self._take(self._join(self._free, self._given - {"revision"}, _fits))
        # A column that only one side has says nothing about which run a row is.
        self._conditions &= stored
        ignored: set[str] = set()
        for name in ("revision", *_REMEDY, *_COUNTS):
            ignored.add(name)
            self._take(self._join(self._free, (self._given & stored | {*_OCCASION}) - ignored, _fits))
        self._take(self._join(self._free, _OCCASION, lambda old, row: "date" in row and _fits(old, row)))

    def match_corrections(self, of_origins: Callable[[Collection[int]], Iterable[Candidate]]) -> None:
        """Rows that differ from their episode. `of_origins` gives all episodes of some files."""
        origins = Counter(each.origin for each in self._matched.values() if each.origin is not None)
        if self._waiting and origins:
            missing = [each for each in of_origins(origins) if each.episode not in self._matched]
            within = Counter(each.origin for each in missing if self._is_within(each))
            if copied := [origin for origin, count in origins.most_common() if count >= within[origin]]:
                self.origin = copied[0]
                self._correct({each.episode: each for each in missing if each.origin in copied})
        # In another file, a row about the same run may be a second entry or a correction.
        imported = {episode: each for episode, each in self._free.items() if each.origin is not None}
        run = {*_OCCASION, "poured", *self._conditions}
        but_outcome = self._join(imported, self._given - {"outcome", "revision"}, lambda old, row: "cure" in row)
        self._settle(but_outcome, lambda old, row: "date" in row)
        self._settle(self._join(imported, run, _may_count_twice), None)

    def _correct(self, vanished: dict[str, Candidate]) -> None:
        """A row that replaces a vanished one, and differs from it in one respect, is its correction."""
        stored = {name for each in vanished.values() for name in each.facts}
        compared, last = (
            self._given & stored - {*_REMEDY},
            max(each.facts.get("date", "") for each in self._matched.values()),
        )
        steps: list[tuple[Collection[str], Pairs]] = []
        groups: list[Collection[str]] = [_REMEDY, _COUNTS, ["defect"], ["date"], ["part", "revision"], self._conditions]
        for group in groups:

            def differs_only_there(old: Facts, row: Facts, group: Collection[str] = group) -> bool:
                return _agreeing(old, row) > 1 and all(old.get(n, v) == v for n, v in row.items() if n not in group)

            steps.append((group, self._join(vanished, compared - {*group}, differs_only_there)))
        for group, pairs in steps:
            rivals = {_key(each.facts, compared - {*group}) for each in vanished.values() if self._is_within(each)}
            for place, old in pairs.items():
                row = self._rows[place]
                # In an extract of the latest days, old rows drop out and new ones arrive that look much the same.
                moved_on = not self._is_within(old) and row.get("date", "") > last
                if vanished and not self._is_within(old):
                    self._waiting[place] = row
                    continue
                clear = _agreeing(old.facts, row) >= _MIN_AGREEING and _key(row, compared - {*group}) not in rivals
                clear = clear and not moved_on and group is not self._conditions and ("date" in row or not vanished)
                self._settle({place: old}, lambda old, row, clear=clear: clear)  # type: ignore[misc]
        occasion = {"part", "date", *self._conditions}
        self._settle(self._join(vanished, occasion, lambda old, row: "date" in row and _same_run(old, row)), None)

    def _is_within(self, candidate: Candidate) -> bool:
        return not self._first or self._first <= candidate.facts.get("date", self._first) <= self._last

    def _join(self, free: dict[str, Candidate], names: Collection[str], fits: Callable[[Facts, Facts], bool]) -> Pairs:
        """Pair waiting rows with `free` episodes that have the same values for `names`, and remove both."""
        rows = {place: _key(facts, names) for place, facts in self._waiting.items()} if free else {}
        queues: dict[Hashable, deque[Candidate]] = defaultdict(deque)
        for each in free.values() if rows else ():
            if each.episode not in self._matched:
                queues[_key(each.facts, names)].append(each)
        pairs = {}
        for place, key in rows.items():
            for tried, each in enumerate(islice(queues.get(key, ()), _MAX_TRIED)):
                if fits(each.facts, self._rows[place]):
                    pairs[place] = free.pop(each.episode)
                    del queues[key][tried], self._waiting[place]
                    break
        return pairs

    def _take(self, pairs: Pairs) -> None:
        """A row may not add to an episode that was recorded by hand without asking."""
        by_hand = {place: old for place, old in pairs.items() if old.origin is None}
        self._settle(by_hand, lambda old, row: row.keys() <= old.keys())
        self._settle({place: old for place, old in pairs.items() if place not in by_hand}, lambda old, row: True)

    def _settle(self, pairs: Pairs, is_clear: Callable[[Facts, Facts], bool] | None) -> None:
        for place, old in pairs.items():
            self._matched[old.episode] = old
            (self.same if is_clear and is_clear(old.facts, self._rows[place]) else self.unclear)[place] = old.episode


def _is_condition(name: str) -> bool:
    return name == "run" or name.startswith("conditions.")


def _key(facts: Facts, names: Collection[str]) -> Hashable:
    return frozenset(item for item in facts.items() if item[0] in names)


def _agreeing(old: Facts, row: Facts) -> int:
    return len(old.items() & row.items())


def _fits(old: Facts, row: Facts) -> bool:
    return all(old.get(name, value) == value for name, value in row.items()) and _same_run(old, row)


def _may_count_twice(old: Facts, row: Facts) -> bool:
    """Another cause or cure makes another episode, unless its scrap may be the same pieces."""
    other_remedy = any(old.get(name, row[name]) != row[name] for name in ("cause", "cure") if name in row)
    same_scrap = "scrapped" in row and old.get("scrapped") == row["scrapped"]
    return "date" in row and _same_run(old, row) and (same_scrap or not other_remedy)


def _same_run(old: Facts, row: Facts) -> bool:
    """Unless a date and a count show one run, each side having conditions that the other lacks shows two."""
    if any(old.get(name, value) != value for name, value in row.items() if _is_condition(name)):
        return False
    if "date" in row and "poured" in row and old.get("poured") == row["poured"]:
        return True
    return not (any(map(_is_condition, old.keys() - row.keys())) and any(map(_is_condition, row.keys() - old.keys())))
