"""The defects, causes and cures that episodes name, counted as they are spelled."""

from collections.abc import Iterable

from memory.store.database import AMONG, Connection, listed
from memory.vocabulary import Kind


def count_spellings(db: Connection, kind: Kind) -> list[tuple[str, int]]:
    """Each spelling with its number of episodes, commonest first."""
    query = f"SELECT {kind}, count(*) FROM episodes WHERE {kind} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    return db.execute(query).fetchall()


def count_companions(db: Connection, kind: Kind, spellings: Iterable[str]) -> list[tuple]:
    """Defect, cause, cure, outcome and the number of such episodes, among those that use one of `spellings`."""
    query = (
        f"SELECT defect, cause, cure, outcome, count(*) FROM episodes WHERE {kind} IN {AMONG} "
        "GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 1, 2, 3"
    )
    return db.execute(query, (listed(spellings),)).fetchall()
