"""A table of designs as a batch of questions."""

import numpy as np

from cbr.importing.features import read_features
from cbr.importing.measures import read_measures
from cbr.importing.reading import Reading
from cbr.importing.report import refusal
from cbr.importing.results import FileSources, ImportOptions
from cbr.importing.roles import assign_roles, check_named
from cbr.importing.rows import optional
from cbr.importing.sources import open_tables
from cbr.question import BatchQuery
from memory import limits
from memory.errors import InputError
from memory.records import check_features
from memory.store.columns import KnownColumns


def read_queries(source: FileSources, options: ImportOptions, known: KnownColumns) -> list[BatchQuery]:
    options.check("parts")
    tables = open_tables(source, "parts", options)
    limits.check_count("rows of the batch", range(sum(map(len, tables))), limits.BATCH)
    check_named(tables, "parts", options)
    readings = [
        Reading(found, assign_roles(found, "parts", options, known, needs_id=False), options, known) for found in tables
    ]
    queries = [query for reading in readings for query in _queries(reading)]
    if why := refusal(readings, can_skip=False):
        raise InputError(why)
    return queries


def _queries(reading: Reading) -> list[BatchQuery]:
    ids, names = reading.ids(reading.one("part")), reading.texts(reading.one("name"))
    features = [field.values for field in read_features(reading).values()]
    measures = {name: optional(field.values) for (_, name), field in read_measures(reading).items()}
    queries, empty = [], []
    for row in np.flatnonzero(~reading.bad).tolist():
        query: BatchQuery = {
            "label": ids[row] or names[row] or f"row {reading.table.rows[row]}",
            "features": check_features([cells[row] for cells in features if cells[row]]),
            "measures": {name: values[row] for name, values in measures.items() if values[row] is not None},
        }
        if query["features"] or query["measures"]:
            queries.append(query)
        elif ids[row]:
            queries.append(query | {"part": ids[row]})
        else:
            empty.append(row)
    reading.refuse(np.array(empty, np.int64), None, "has no features, measures or part to ask about")
    return queries
