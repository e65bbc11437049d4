"""Kills, full disks and writers at once: every acknowledged write stays, and nothing is half done."""

import json
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

import pandas as pd
import pytest

from cbr import Castbook, listening
from tests.api.processes import python, server

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1.castbook"
PRELUDE = """
import os, sys
import pandas as pd
from cbr import Castbook, CastbookError
book = Castbook(sys.argv[1])
parts = pd.DataFrame([{"part": f"N{n}", "features": f"rib;f{n}", "price": 1.0} for n in range(3000)])
"""

# The process ends without any clean-up as SQLite begins the statement with this text.
DIE_AT = """
def die_at(text):
    with book._store.reading() as db:
        db.execute("PRAGMA cache_size = 2")  # so that unfinished work reaches the disk
        db.set_trace_callback(lambda sql: text in sql and os._exit(9))
"""


def script(book, body):
    return python("-c", PRELUDE + DIE_AT + body, book.path, stdout=subprocess.PIPE)


def records(book):
    with Castbook(book.path) as reopened:
        checked = reopened.check()
    assert checked.ok, checked
    return checked.records


def test_a_killed_writer_loses_no_acknowledged_write(five_designs):
    acknowledged = []
    for round, writes in enumerate((1, 17, 40)):
        body = (
            f"for n in range(10**6): print(book.record(f'K{round}-{{n}}', 'misrun', create_part=True).part, flush=True)"
        )
        with script(five_designs, body) as writer:
            acknowledged += [writer.stdout.readline().strip() for _ in range(writes)]
            writer.kill()
            acknowledged += writer.stdout.read().split("\n")[:-1]
        counts = records(five_designs)
        assert counts["parts"] - 5 == counts["episodes"]
    assert {episode.part for episode in five_designs.episodes(limit=10_000).episodes} >= set(acknowledged)


@pytest.mark.parametrize("moment", ["N2500", "INSERT INTO prices", "COMMIT"])
def test_a_killed_import_leaves_nothing(five_designs, moment):
    before = records(five_designs)
    with script(five_designs, f"die_at({moment!r}); book.import_parts(parts)") as importer:
        assert importer.wait() == 9
    assert records(five_designs) == before


@pytest.mark.parametrize("moment", ["DELETE FROM designs", "INSERT INTO history", "COMMIT"])
def test_a_killed_undo_leaves_all_as_it_was(five_designs, moment):
    change = five_designs.import_parts(pd.DataFrame({"part": [f"N{n}" for n in range(3000)], "price": 1.0})).change
    before = records(five_designs)
    with script(five_designs, f"die_at({moment!r}); book.undo({change})") as undoer:
        assert undoer.wait() == 9
    assert records(five_designs) == before


@pytest.mark.parametrize("moment", ["ALTER TABLE prices", "CREATE TABLE users", "COMMIT"])
def test_a_killed_migration_leaves_format_1_whole(book, moment):
    shutil.copyfile(FORMAT_1, book.path)
    body = f"""
from memory.store.migrations import MIGRATIONS
def step(db, migrate=MIGRATIONS[1]):
    db.set_trace_callback(lambda sql: {moment!r} in sql and os._exit(9))
    migrate(db)
MIGRATIONS[1] = step
book.health()
"""
    with script(book, body) as opener:
        assert opener.wait() == 9
    with closing(sqlite3.connect(book.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert records(book)["prices"] == 17


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set")
@pytest.mark.parametrize("work", ["book.health()", "book.undo(1)"])
def test_a_full_disk_refuses_a_migration_or_an_undo_whole(book, work):
    shutil.copyfile(FORMAT_1, book.path)
    if "undo" in work:
        book.import_parts(pd.DataFrame({"part": [f"N{n}" for n in range(3000)], "price": 1.0}))
    book.close()
    body = f"""
import resource
for room in range(40_000, 5_000_000, 100_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        {work}
        break
    except CastbookError as error:
        print(error.message)
"""
    with script(book, body) as writer:
        refusals = writer.stdout.readlines()
    assert len(refusals) > 1 and all("nothing was changed" in line for line in refusals)
    assert records(book)["parts"] == 17


@pytest.mark.parametrize("moment", ["INSERT INTO derived_arrays", "COMMIT"])
def test_a_killed_rebuild_leaves_the_old_tree(five_designs, moment):
    five_designs.rebuild([0.5])
    with script(five_designs, f"die_at({moment!r}); book.rebuild([0.9, 0.2])") as rebuilder:
        assert rebuilder.wait() == 9
    assert records(five_designs)["parts"] == 5
    with Castbook(five_designs.path) as reopened:
        assert reopened.tree().children[0].radius == 0.5


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set")
def test_a_full_disk_refuses_a_write_whole_and_questions_go_on(five_designs):
    five_designs.close()
    body = """
import json, resource
with Castbook(sys.argv[1] + ".warm") as other:  # the compiler's cache is written before the disk fills
    other.put_part("A", ["rib"]), other.similar(["rib"])
book.health()
for room in range(40_000, 3_000_000, 60_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        book.import_parts(parts)
        message = None
    except CastbookError as error:
        message = error.message
    print(json.dumps([message, book.check().records, book.similar(["blind hole"]).matches[0].part]))
    if not message:
        break
"""
    with script(five_designs, body) as writer:
        *refused, accepted = map(json.loads, writer.stdout)
    assert len(refused) > 3
    for message, counts, best in refused:
        assert "nothing was changed" in message
        assert (counts["parts"], counts["prices"], best) == (5, 0, "4")
    assert (accepted[0], accepted[1]["parts"], accepted[1]["prices"]) == (None, 3005, 3000)
    assert records(five_designs) == accepted[1]


def test_the_server_and_other_programs_write_at_once(book):
    body = "book.import_parts(parts)\nfor n in range(40): book.put_part(f'{os.getpid()}-{n}', ['boss'])\nbook.rebuild()"

    def put(number):
        headers = {"Content-Type": "application/json"}
        request = Request(f"{served.address}/api/v1/parts/H{number}", b'{"features": ["boss"]}', headers, method="PUT")
        with urlopen(request) as response:
            return response.status

    # None of them finds a file, so they race to create it too.
    with script(book, body) as one, script(book, body) as other, server(book.path) as served:
        with ThreadPoolExecutor(4) as clients:
            assert set(clients.map(put, range(120))) == {200}
        assert (one.wait(), other.wait()) == (0, 0)
    assert records(book)["parts"] == 3000 + 2 * 40 + 120
    assert len(book.similar(["boss"], limit=1000).matches) == 200


def test_a_write_waits_for_another_while_questions_do_not(five_designs):
    with Castbook(five_designs.path) as other, ThreadPoolExecutor(1) as pool:
        with five_designs._store.writing():
            waiting = pool.submit(other.put_part, "6", ["blind hole"])
            assert other.similar(["blind hole"]).matches[0].part == "4"
            time.sleep(0.1)
            assert not waiting.done()
        assert waiting.result().part == "6"


@pytest.mark.parametrize("work", [lambda book: book.rebuild(), lambda book: book.study(ks=[2], runs=1)])
def test_questions_and_writes_go_on_during_long_work(book, work):
    book.import_parts(pd.DataFrame({"part": list("ABCDEF"), "features": "rib", "weight": [1, 2, 3, 40, 50, 60]}))
    book.rebuild()
    paused, resume = threading.Event(), threading.Event()

    def pause(stage):
        if stage.done and not paused.is_set():
            paused.set()
            resume.wait(60)

    def slowly():
        with listening(pause):
            work(book)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(slowly)
        assert paused.wait(60)
        book.put_part("G", ["boss"])
        assert book.similar(["boss"]).matches[0].part == "G"
        assert not running.done()
        resume.set()
        running.result()
    assert book.similar(["boss"]).matches[0].part == "G"
