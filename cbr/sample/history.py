"""The sample's scrap log: each cast part's runs, its defects and what was tried."""

import datetime
from collections.abc import Iterator
from itertools import accumulate
from random import Random
from typing import Any

import pandas as pd

from cbr.sample.castings import Casting
from cbr.sample.practice import CAUSES, HANDBOOK, Fault, Fix
from cbr.sample.products import ALLOYS

FIRST_DAY = datetime.date(2024, 1, 1)
DAYS = 1095
_LAST_START = 1000
"""No part is first cast after this day, which leaves time for the runs that follow."""

Row = dict[str, Any]


def episodes_table(castings: list[Casting], chance: Random) -> pd.DataFrame:
    """Runs in order of date, then handbook advice. A cure that changes the geometry adds a revision to its casting."""
    rows = [row for casting in castings if casting.status == "cast" for row in _runs(casting, chance)]
    rows.sort(key=lambda row: row["date"])
    rows += [
        {"defect": d, "cause": why, "cure": cure, "notes": "Synthetic handbook advice"} for d, why, cure in HANDBOOK
    ]
    table = pd.DataFrame(rows).astype({"poured": "Int64", "scrapped": "Int64"})
    table.insert(0, "episode", [f"RUN-{number:05}" for number in range(1, len(rows) + 1)])
    return table


def _runs(casting: Casting, chance: Random) -> Iterator[Row]:
    stories = [(cause, _attempts(cause, casting, chance)) for cause in CAUSES if _strikes(cause, casting, chance)]
    count = sum(len(attempts) for _, attempts in stories) + 1
    days = _days(count, chance)
    # Changes of geometry come last, so that each defect is met on the features that caused it.
    for cause, attempts in sorted(stories, key=lambda story: bool(story[1][-1][0].removes)):
        for cure, outcome in attempts:
            yield _run(casting, next(days), cause, chance) | {"cure": cure.name, "outcome": outcome}
            if cure.removes and outcome == "worked":
                casting.revisions.append(casting.revisions[-1] - {cure.removes})
    if all(attempts[-1][1] == "worked" for _, attempts in stories):
        yield _run(casting, next(days), None, chance)


def _days(count: int, chance: Random) -> Iterator[int]:
    """A part's runs follow one another by some weeks, or sooner if the log is about to end.

    The first is drawn alike for all parts: if those with defects began earlier, a backtest would see a drift.
    """
    first, *others = chance.sample(range(DAYS), count)
    first = first * _LAST_START // DAYS
    gaps = [7 + draw % 28 for draw in others]
    pace = min(1, (DAYS - 1 - first) / max(sum(gaps), 1))
    return accumulate((int(gap * pace) for gap in gaps), initial=first)


def _strikes(cause: Fault, casting: Casting, chance: Random) -> bool:
    if casting.process not in cause.processes:
        return False
    odds = cause.rate
    for feature, factor in cause.factors.items():
        if feature in casting.revisions[0] or feature in (casting.material, casting.process):
            odds *= factor
    return chance.random() < odds / (1 + odds)


def _attempts(cause: Fault, casting: Casting, chance: Random) -> list[tuple[Fix, str | None]]:
    """Cures in the order tried, until one works, none is left, or nobody writes down the result."""
    cures = [cure for cure in cause.cures if not cure.removes or cure.removes in casting.revisions[0]]
    cures.sort(key=lambda cure: chance.random() * (0.5 + cure.success) * (0.7 if cure.removes else 1), reverse=True)
    attempts: list[tuple[Fix, str | None]] = []
    for cure in cures:
        outcome = None if chance.random() < 0.1 else "worked" if chance.random() < cure.success else "failed"
        attempts.append((cure, outcome))
        if outcome != "failed":
            break
    return attempts


def _run(casting: Casting, day: int, cause: Fault | None, chance: Random) -> Row:
    poured = max(6, round(chance.lognormvariate(5, 0.5) / casting.measures["weight"] ** 0.4))
    temperature = ALLOYS[casting.material].pouring_temperature + chance.gauss(cause.superheat if cause else 0, 10)
    return {
        "part": casting.part,
        "revision": casting.revision,
        "date": (FIRST_DAY + datetime.timedelta(day)).isoformat(),
        "defect": cause and cause.defect,
        "cause": cause and cause.name,
        "cure": None,
        "outcome": None,
        "poured": poured,
        "scrapped": max(1, round(poured * chance.betavariate(2, 10))) if cause else 0,
        "notes": None,
        "pouring temperature": round(temperature),
        "shift": chance.choice(("early", "late", "night")),
    }
