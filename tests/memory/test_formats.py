"""What users stored with any release opens whole. The expected values are those of `fixtures/make_castbook.py`."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, StoreError
from fixtures.make_castbook import fill
from memory.records import Episode, Price
from memory.store import database

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def present_format(tmp_path_factory):
    with Castbook(tmp_path_factory.mktemp("format") / "present.db") as book:
        fill(book)
    return book.path


@pytest.fixture(params=["format-1.castbook", None])
def stored(request, book):
    """Each released format, and the present one."""
    shutil.copyfile(FIXTURES / request.param if request.param else request.getfixturevalue("present_format"), book.path)
    return book


def test_every_record_is_there(stored):
    checked = stored.check()
    assert checked.ok
    assert checked.records == {"parts": 17, "episodes": 6, "prices": 17, "demand": 3, "aliases": 2, "attachments": 2}
    first = stored.part("002", revision="-")
    assert (first.name, first.status, first.revisions) == ("Housing (synthetic)", "cast", ("-", "B"))
    assert (first.features, first.measures) == (
        ("heavy section", "boss", "alloy: GJS-400"),
        {"weight": 20.4, "length": 303},
    )
    assert stored.part("A/12").attributes == {"drawing": "Gehäuse-12.pdf"}
    assert stored.episode("NCR-1") == Episode(
        "NCR-1", "002", "-", "2024-03-04", "shrinkage", "unfed hot spot", "add a riser", "worked", 40, 9, "at the boss"
    )
    assert stored.episodes(part="004").episodes[0].conditions == {"temperature": 1410, "heat": "H7"}
    assert stored.prices("001").prices == (Price("001", 10), Price("001", 950, "S-1", "2024-01-15", 500, "EUR", 100))
    assert stored.export("demand").groupby("part").quantity.sum().to_dict() == {"001": 126, "002": 252, "SPARE": 60}
    picture = stored.attachments(episode="NCR-1").attachments[0]
    assert stored.attached_file(picture.attachment).content.startswith(b"\x89PNG")


def test_it_answers_as_it_did(stored):
    matches = stored.similar(["boss", "heavy section"], limit=2).matches
    assert [(m.part, m.similarity, m.defects) for m in matches] == [(p, 2 / 3, ("shrinkage",)) for p in ("004", "006")]
    assert stored.similar(["web"]).matches[0].shared == ("rib",)
    assert stored.tree().children[0].radius == 0.7
    risk = stored.predict(["heavy section", "boss", "alloy: GJS-400"]).risks[0]
    assert (risk.defect, risk.base_rate) == ("shrinkage", pytest.approx(3 / 16, abs=1e-3))
    assert stored.postmortem("suck hole").cures[0].cure == "add a riser"
    assert stored.family_summary()["size"].tolist() == [8, 8]
    assert stored.latest_study().k in (2, 3)
    assert stored.expected_price(part="004").expected == pytest.approx(90, rel=0.1)
    assert not stored.record_anomalies().flagged.any()
    assert stored.demand_groups(["001"]).set_index("part").matches["002"] == 12
    assert stored.forecast(1).set_index("part").forecast["SPARE"] == pytest.approx(5, rel=0.05)


def test_it_takes_writes_and_remembers_its_columns(stored):
    assert stored.import_parts(pd.DataFrame({"alloy": ["GS-52"], "Teil": ["001"]})).changed == 1
    assert set(stored.part("001").features) == {"thin wall", "rib", "alloy: GS-52"}
    assert stored.similar(["alloy: GS-52"]).matches[0].part == "001"


@pytest.fixture
def format_1(book):
    """With ids that a new numbering would not give."""
    shutil.copyfile(FIXTURES / "format-1.castbook", book.path)
    with closing(sqlite3.connect(book.path)) as db, db:
        db.execute(
            "UPDATE derived_arrays SET bytes = ? WHERE name = 'kept family ids 0'", (np.int64([41, 7] * 8).tobytes(),)
        )
        db.execute("UPDATE derived SET contents = json_set(contents, '$.values.unused', 44) WHERE name LIKE '%ids 0'")
    return book


def test_format_1_keeps_its_family_ids_and_study(format_1):
    assert (format_1.family_of("001").family.family, format_1.family_of("016").family.family) == (41, 7)
    assert format_1.families_status().options.k == 2
    assert set(format_1.families(3)["family"].dropna()) == {41, 7, 44}
    study = format_1.latest_study()
    assert (study.algorithm, study.k, study.current, len(study.scores)) == ("kmedoids", 2, True, 18)


def test_a_migration_that_fails_changes_nothing(format_1, monkeypatch):
    def fail(db, migrate=database.MIGRATIONS[1]):
        migrate(db)
        db.execute("INSERT INTO nowhere VALUES (1)")

    before = format_1.path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setitem(database.MIGRATIONS, 1, fail)
        format_1.part("001")
    assert format_1.path.read_bytes() == before
    assert format_1.family_of("001").family.family == 41


def test_a_read_only_file_of_format_1_opens_and_is_left_as_it_is(format_1, monkeypatch):
    connect, before = sqlite3.connect, format_1.path.read_bytes()
    # File permissions would not stop a test that runs as root.
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(str(path).replace("=rw", "=ro"), **options))

    assert format_1.family_of("001").family.family == 41
    assert format_1.latest_study().k == 2
    assert "not saved" in format_1.families(3).attrs["notes"][-1]
    with pytest.raises(StoreError, match="read-only"):
        format_1.put_part("new")
    assert format_1.path.read_bytes() == before


def test_format_1_keeps_quotes_whose_suppliers_differ_only_in_case(format_1):
    with closing(sqlite3.connect(format_1.path)) as db, db:
        db.executemany("INSERT INTO prices VALUES ('002', ?, '', -1, '', ?, 1)", [("MÜLLER", 5), ("Müller", 6)])
    assert {("MÜLLER", 5), ("Müller", 6)} < {(each.supplier, each.price) for each in format_1.prices("002").prices}


def test_a_migrated_file_has_the_columns_of_a_new_one(format_1, present_format):
    def columns(path):
        query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c ORDER BY t.name, c.cid"
        with closing(sqlite3.connect(path)) as db:
            return db.execute(query).fetchall()

    format_1.health()
    assert columns(format_1.path) == columns(present_format)
