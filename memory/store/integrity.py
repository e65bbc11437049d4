"""Whether the file and its records are whole."""

import numpy as np

from memory.store import packing
from memory.store.database import Connection

_TABLES = ("episodes", "prices", "demand", "aliases", "attachments")
_RULES = {
    "prices that are not numbers": "SELECT DISTINCT part FROM prices WHERE typeof(price) != 'real'",
    "parts without exactly one latest revision": "SELECT part FROM designs GROUP BY part HAVING sum(latest) != 1",
    "prices of unknown parts": "SELECT DISTINCT part FROM prices WHERE part NOT IN (SELECT part FROM designs)",
    "parts whose packed features or measures are cut short": (
        f"SELECT part FROM designs WHERE length(features) % {packing.FEATURE.itemsize}"
        f" OR length(measures) % {packing.MEASURE.itemsize}"
    ),
    "parts with broken attributes": "SELECT part FROM designs WHERE NOT json_valid(coalesce(attributes, '{}'))",
    "episodes with broken conditions": "SELECT episode FROM episodes WHERE NOT json_valid(coalesce(conditions, '{}'))",
    "episodes of unknown parts": "SELECT episode FROM episodes WHERE design NOT IN (SELECT id FROM designs)",
}


def holds_records(db: Connection) -> bool:
    return any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in ("designs", "episodes", "demand"))


def count_records(db: Connection) -> dict[str, int]:
    return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in _TABLES}


def record_problems(db: Connection) -> list[str]:
    if damage := [line for (line,) in db.execute("PRAGMA integrity_check(5)") if line != "ok"]:
        return [f"the file is damaged: {line}" for line in damage]
    problems = [
        f"{rule}: {', '.join(found)}"
        for rule, query in _RULES.items()
        if (found := [name for (name,) in db.execute(f"{query} LIMIT 5")])
    ]
    return problems or [
        f"parts refer to {table} that are not on record" for table in ("features", "measures") if _dangles(db, table)
    ]


def _dangles(db: Connection, kind: str) -> bool:
    known = [number for (number,) in db.execute(f"SELECT id FROM {kind}")]
    return not np.isin(packing.used_ids(db, kind, "designs", "past_designs"), known).all()
