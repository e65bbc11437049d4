"""Pieces poured count once for each run."""

import pytest

from memory.episodes.runs import number_runs
from memory.store.episodes import read_episodes
from tests.history.logs import RUN, table


def runs(book):
    with book._store.reading() as db:
        return number_runs(read_episodes(db))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"defect": "scab"}, [0, 0]),
        ({"defect": None}, [0, 0]),
        ({}, [0, 1]),
        ({"defect": None, "scrapped": 0}, [0, 1]),
        ({"defect": "scab", "heat": "H5002"}, [0, 1]),
        ({"defect": "scab", "poured": 60}, [0, 1]),
    ],
)
def test_rows_of_one_occasion_with_different_defects_are_one_run(two_parts, other, expected):
    two_parts.import_episodes(table(RUN, RUN | other))
    assert runs(two_parts) == expected


def test_a_run_id_joins_rows_and_their_pieces_count_once(two_parts):
    two_parts.import_episodes(table(RUN | {"run": "R1"}, RUN | {"run": "R1", "scrapped": 3}, RUN | {"run": "R2"}))
    assert runs(two_parts) == [0, 0, 1]
    scrap = two_parts.predict(["rib"]).risks[0].scrap
    assert (scrap.poured, scrap.scrapped) == (200, 17)


def test_each_row_of_defect_counts_is_a_run_and_its_rest_is_unexplained(two_parts):
    row = {"part": "A", "date": "2026-05-04", "poured": 50}
    log = table(row | {"scrapped": 5, "misrun": 3, "scab": 0}, row | {"scrapped": 2, "misrun": 0, "scab": 2})
    two_parts.import_episodes(log, columns={"misrun": "defect_count", "scab": "defect_count"})
    assert two_parts.export("episodes").fillna({"defect": ""})[["defect", "scrapped"]].to_numpy().tolist() == [
        ["misrun", 3],
        ["", 2],
        ["scab", 2],
    ]
    assert runs(two_parts) == [0, 0, 1]


def test_unexplained_scrap_is_no_evidence_that_a_design_is_sound(two_parts):
    two_parts.import_episodes(table(RUN, RUN | {"part": "B", "defect": None, "scrapped": 100}), complete=True)
    assert two_parts.predict(["rib", "boss"]).risks[0].base_rate == 1
    two_parts.record("B", poured=100, scrapped=0)
    assert two_parts.predict(["rib", "boss"]).risks[0].base_rate == 0.5
    assert two_parts.check().ok
