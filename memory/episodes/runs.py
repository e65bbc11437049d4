"""Runs: one part, poured on one occasion. The pieces poured count once, however many defects the run had."""

from collections import Counter
from collections.abc import Hashable, Iterable

from memory.store.episodes import StoredEpisode
from memory.vocabulary import fold


def number_runs(episodes: Iterable[StoredEpisode], first: int = 0) -> list[int]:
    """Each episode's run, counting from `first`.

    Episodes of a part that share a `run` id are one run. So are those of one file that agree in date, pieces poured and
    all conditions, and name different defects. A sound run has no other episode.
    """
    numbers: dict[Hashable, int] = {}
    seen: Counter[Hashable] = Counter()
    runs = []
    for design, episode, origin in episodes:
        key: Hashable = episode.episode
        if design and episode.run:
            key = design, episode.run
        elif design and (episode.defect or episode.scrapped) and (episode.date or origin is not None):
            occasion = design, origin, episode.date, episode.poured, *episode.conditions.items()
            seen[defect := (occasion, fold(episode.defect or ""))] += 1
            key = occasion, seen[defect]
        runs.append(numbers.setdefault(key, first + len(numbers)))
    return runs
