import json
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, ConflictError, StoreError
from memory.store.derived import load_derived, save_derived


def tamper(book, sql):
    with closing(sqlite3.connect(book.path)) as db:
        db.executescript(sql)


@pytest.mark.parametrize("content", ["text", "database"])
def test_another_kind_of_file_is_refused_and_left_alone(book, run, content):
    if content == "text":
        book.path.write_text("part,features\n" * 100)
    else:
        tamper(book, "CREATE TABLE invoices (number)")
    before = book.path.read_bytes()
    for command in (["part", "put", "A"], ["similar", "-f", "rib"], ["check"]):
        assert "is not a castbook" in run(*command, code=1).stderr
    assert book.path.read_bytes() == before


def test_a_newer_format_is_refused(five_designs):
    tamper(five_designs, "PRAGMA user_version = 2")
    with Castbook(five_designs.path) as book, pytest.raises(StoreError, match="newer"):
        book.put_part("A")


def test_commits_are_synced_to_a_write_ahead_log(five_designs):
    with five_designs._store.writing() as db:
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous")] == ["wal", 2]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE derived_arrays SET bytes = randomblob(length(bytes)) WHERE array = 'order'",
        "DELETE FROM derived_arrays WHERE array = 'features'",
        "UPDATE derived SET contents = 'nonsense'",
    ],
)
def test_damaged_derived_data_is_reported_and_made_again(five_designs, run, damage):
    five_designs.rebuild()
    expected = five_designs.similar(["blind hole"])
    tamper(five_designs, damage)
    assert "castbook rebuild" in run("check", code=1).stdout
    with Castbook(five_designs.path) as book:
        assert book.similar(["blind hole"]) == expected
        assert book.check().ok


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE designs SET features = x'' WHERE part = '2'", "index disagrees"),
        ("UPDATE designs SET latest = 0 WHERE part = '2'", "latest revision: 2"),
        ("DELETE FROM features WHERE id = 1", "features that are not on record"),
    ],
)
def test_check_finds_records_changed_behind_its_back(five_designs, run, damage, finding):
    five_designs.rebuild()
    assert "Sound" in run("check").stdout
    tamper(five_designs, damage)
    assert finding in run("check", code=1).stdout


def test_check_finds_a_part_outside_its_cluster(five_designs):
    five_designs.rebuild([0.5])
    with five_designs._store.writing() as db:
        version, bundle = load_derived(db, "catalogue")
        save_derived(db, "catalogue", version, bundle | {"tree members": np.roll(bundle["tree members"], 1)})
    assert five_designs.check().derived_problems == ("the stored tree has a part outside its cluster",)


def test_a_damaged_file_gets_a_message(five_designs, run):
    five_designs.close()
    with five_designs.path.open("r+b") as file:
        file.seek(16384)
        file.write(b"\xff" * 16384 * 12)
    assert "damaged" in run("check", code=1).output
    assert "damaged" in run("similar", "-f", "rib", code=1).stderr


def test_a_backup_holds_what_was_committed_and_replaces_nothing(five_designs, tmp_path, client, run):
    with five_designs._store.writing() as db:
        db.execute("DELETE FROM designs")
        five_designs.backup(tmp_path / "copy.db")
        with client.get("/api/v1/backup") as download:
            (tmp_path / "download.db").write_bytes(download.data)
    for name in ("copy.db", "download.db"):
        with Castbook(tmp_path / name) as copy:
            assert copy.check().records["parts"] == 5
    with pytest.raises(ConflictError):
        five_designs.backup(tmp_path / "copy.db")
    assert "cannot write the backup" in run("backup", tmp_path / "nowhere" / "copy.db", code=1).stderr


def test_a_stored_table_comes_back_whole_until_its_records_change(five_designs):
    table = pd.DataFrame(
        {
            "part": ["007", None],
            "score": [1.5, np.nan],
            "flag": [True, False],
            "when": pd.to_datetime(["2025-01-01", None]),
        }
    )
    table.attrs["note"] = ["kept"]
    five_designs._shelf.table("scores", ["prices"], {"k": 1}, lambda db: table)
    five_designs.put_part("6")
    with Castbook(five_designs.path) as book:
        stored = book._shelf.table("scores", ["prices"], {"k": 1}, pytest.fail)
        pd.testing.assert_frame_equal(stored, table)
        assert stored.attrs == table.attrs
        book.put_price("6", 1)
        assert len(book._shelf.table("scores", ["prices"], {"k": 1}, lambda db: table[:1])) == 1


def test_health_says_how_far_behind_derived_data_is(five_designs, client, run):
    five_designs.rebuild()
    five_designs.put_part("6", ["rib"])
    five_designs.put_price("6", 1)
    health = client.get("/api/v1/health").json
    assert {"name": "catalogue", "changes_behind": 1} in health["derived"]
    assert json.loads(run("health", "--json").stdout) == health


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be deleted")
def test_a_write_to_a_deleted_file_is_not_acknowledged(five_designs):
    five_designs.path.unlink()
    with pytest.raises(StoreError, match="deleted or replaced"):
        five_designs.put_part("6")


def test_a_backup_needs_no_log_to_be_read_and_gets_one_when_it_is_used(five_designs, tmp_path):
    copy = tmp_path / "copy.db"
    five_designs.backup(copy)
    assert copy.read_bytes()[18] == 1  # the header's journal mode
    with Castbook(copy) as restored:
        restored.put_part("6")
    assert copy.read_bytes()[18] == 2
