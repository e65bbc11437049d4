"""The measures that CAD models gave, which a later model may replace where typed ones must stay."""

import json
from collections.abc import Mapping, Sequence

from memory.store.database import Connection
from memory.store.parts import DesignRow


def read_model_measures(db: Connection, revisions: Sequence[DesignRow]) -> dict[str, float]:
    """Those of the last of `revisions` that had a model, since a revision starts as a copy of the one before it."""
    for revision in reversed(revisions):
        if row := db.execute("SELECT measures FROM model_measures WHERE design = ?", (revision.id,)).fetchone():
            return json.loads(row[0])
    return {}


def write_model_measures(db: Connection, revision: DesignRow, measures: Mapping[str, float]) -> None:
    db.execute("INSERT OR REPLACE INTO model_measures VALUES (?, ?)", (revision.id, json.dumps(measures)))
