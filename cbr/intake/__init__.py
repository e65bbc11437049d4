"""Users' tables, turned into batches of records.

`sources` opens a file as a `Table` of `Column`s, `roles` decides what each column is, a `Reading` parses and checks the
cells, and the module of each table (`parts`, `episodes`, `prices`, `demand`) makes records of them. `importing` runs
these steps. `exports` goes the other way, and `cad/` reads models. Only `terms` and `limits` are light enough to
import at start-up.
"""

from typing import Any

from cbr.intake.terms import Sources
from cbr.question import BatchQuery


def read_queries(source: Sources, **options: Any) -> list[BatchQuery]:
    """A table of designs as questions, each with a `label`, `features` and `measures`.

    It is read as a parts table is, with the same options, but needs no ids. A row that has an id and nothing else asks
    about that stored part, and has a `part` too.
    """
    from cbr.intake import queries

    return queries.read_queries(source, **options)
