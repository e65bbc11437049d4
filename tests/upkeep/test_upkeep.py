import json
from dataclasses import replace

import numpy as np
import pytest

from cbr import Castbook, ConflictError
from memory.catalogue import CATALOGUE
from tests.memory.files import tamper


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE derived_arrays SET bytes = randomblob(length(bytes)) WHERE array = '3'",
        "DELETE FROM derived_arrays WHERE array = '1'",
        "UPDATE derived SET contents = 'nonsense'",
        "UPDATE derived SET contents = CAST(x'ff' || substr(contents, 2) AS TEXT)",
        "UPDATE derived SET recipe = CAST(x'ff' || substr(recipe, 2) AS TEXT)",
        "UPDATE derived SET version = version + 64",
        "UPDATE derived SET checksum = 'x'",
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
    catalogue = five_designs._cache.get(CATALOGUE)
    spoilt = replace(catalogue, tree=catalogue.tree._replace(members=np.roll(catalogue.tree.members, 1)))
    five_designs._cache.refresh(replace(CATALOGUE, build=lambda source: spoilt), always=True)
    assert five_designs.check().derived_problems == ("the stored tree has a part outside its cluster",)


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


def test_health_says_how_far_behind_derived_data_is(five_designs, client, run):
    five_designs.rebuild()
    five_designs.put_part("6", ["rib"])
    five_designs.put_price("6", 1)
    health = client.get("/api/v1/health").json
    assert {"name": "catalogue", "changes_behind": 1} in health["derived"]
    assert json.loads(run("health", "--json").stdout) == health


def test_a_backup_needs_no_log_to_be_read_and_gets_one_when_it_is_used(five_designs, tmp_path):
    copy = tmp_path / "copy.db"
    five_designs.backup(copy)
    assert copy.read_bytes()[18] == 1  # the header's journal mode
    with Castbook(copy) as restored:
        restored.put_part("6")
    assert copy.read_bytes()[18] == 2
