import sys

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, LimitError, StoreError
from memory.store import changes
from tests.memory.files import tamper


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
    tamper(five_designs, "PRAGMA user_version = 99")
    with Castbook(five_designs.path) as book, pytest.raises(StoreError, match="newer"):
        book.put_part("A")


def test_commits_are_synced_to_a_write_ahead_log(five_designs):
    with five_designs._store.writing() as db:
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous")] == ["wal", 2]


def test_a_damaged_file_gets_a_message(five_designs, run):
    five_designs.close()
    with five_designs.path.open("r+b") as file:
        file.seek(16384)
        file.write(b"\xff" * 16384 * 12)
    assert "damaged" in run("check", code=1).output
    assert "damaged" in run("similar", "-f", "rib", code=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be deleted")
def test_a_write_to_a_deleted_file_is_not_acknowledged(five_designs):
    five_designs.path.unlink()
    with pytest.raises(StoreError, match="deleted or replaced"):
        five_designs.put_part("6")


def test_the_change_log_does_not_grow_with_repeated_imports(book):
    parts = [f"P{number}" for number in range(1500)]
    for weight in range(1, 6):
        book.import_parts(pd.DataFrame({"part": parts, "weight": weight}))
    with book._store.reading() as db:
        assert db.execute("SELECT count(*) FROM changes WHERE topic = 'parts'").fetchone() == (1500,)


@pytest.mark.parametrize("seed", range(3))
def test_a_pruned_log_lists_what_a_whole_one_would_or_says_that_it_cannot(book, monkeypatch, seed):
    monkeypatch.setattr(changes, "MAX_LISTED", 6)
    monkeypatch.setattr(changes, "_PRUNE_EVERY", 5)
    rng, whole = np.random.default_rng(seed), []
    with book._store.writing(create=True) as db:
        for _ in range(200):
            topic, part = str(rng.choice(["parts", "prices"])), None if rng.random() < 0.03 else str(rng.integers(9))
            changes.note_change(db, topic, part and [part])
            whole.append((topic, part))
            since = max(len(whole) - int(rng.integers(25)), 0)
            expected = {part for topic, part in whole[since:] if topic == "parts"}
            found = changes.changes_since(db, since, "parts")
            assert found == expected or (found is None and (None in expected or len(expected) > 6))
        assert db.execute("SELECT count(*) FROM changes").fetchone()[0] < 20


def test_measures_that_no_part_has_make_room_for_others(book):
    many = {f"size_{number}": 1.0 for number in range(256)}
    book.put_part("A", measures=many)
    with pytest.raises(LimitError, match="distinct measures"):
        book.put_part("B", measures={"weight": 1})
    book.delete_part("A")
    assert book.put_part("B", measures={"weight": 1}).measures == {"weight": 1}
    assert book.put_part("B", measures=many).measures == many
    book.put_part("C", measures={"size_7": 2})
    book.delete_part("B")
    assert book.part("C").measures == {"size_7": 2}
