"""The measures that CAD models gave, which a later model may replace where typed ones must stay."""

import json
from collections.abc import Mapping, Sequence

from memory.store.database import Connection
from memory.store.tables import MODEL_MEASURES, DesignRow, ModelMeasuresRow
from memory.store.versions import put_rows


def read_model_measures(db: Connection, revisions: Sequence[DesignRow]) -> dict[str, float]:
    """Those of the last of `revisions` that had a model, since a revision starts as a copy of the one before it."""
    for revision in reversed(revisions):
        if row := db.execute("SELECT measures FROM model_measures WHERE design = ?", (revision.id,)).fetchone():
            return json.loads(row[0])
    return {}


def write_model_measures(db: Connection, revision: DesignRow, measures: Mapping[str, float]) -> None:
    if measures != read_model_measures(db, [revision]):
        put_rows(db, MODEL_MEASURES, [ModelMeasuresRow(revision.id or 0, json.dumps(measures))])
