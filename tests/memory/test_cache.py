"""The cache, with a small piece of derived data of the tests' own; then every real piece through the file."""

import dataclasses
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from cbr import Castbook
from memory.derived import cache, refresh
from memory.derived.cache import Derived
from memory.derived.serialise import deserialise, serialise
from memory.store.designs import read_designs


@pytest.fixture
def names(book):
    """The names of the parts by id. `builds` counts the builds, which wait for `go`."""
    book.import_parts(pd.DataFrame({"part": [f"P{n:02}" for n in range(20)], "name": "old"}))

    def read(db, parts=None):
        designs = read_designs(db, parts=parts)
        return dict(zip(designs.parts, designs.names, strict=True))

    def build(source, *, upper=False):
        build.count += 1
        build.go.wait(60)
        return {part: name.upper() if upper else name for part, name in read(source.db).items()}

    build.count, build.go = 0, threading.Event()
    build.go.set()
    return Derived("names", ("parts",), build, 0.2, lambda source, old, parts: old | read(source.db, parts))


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_value_is_built_once_for_all_threads_and_processes(book, names):
    with ThreadPoolExecutor(8) as threads:
        values = list(threads.map(lambda _: book._cache.get(names), range(16)))
    book.put_price("P00", 1)
    with Castbook(book.path) as other:
        assert other._cache.is_ready(names)
        assert other._cache.get(names) == values[0] == values[-1]
    assert names.build.count == 1


def test_a_value_catches_up_within_its_lag_and_is_built_beyond_it(book, names):
    book._cache.get(names)
    for changed in range(1, 6):
        book.put_part(f"P{changed:02}", name="new")
        entry = book._cache.entry(names)
        assert [*entry.value.values()].count("new") == changed
        assert (entry.lag, names.build.count) == ((changed, 1) if changed <= 4 else (0, 2))


@pytest.mark.parametrize("can_catch_up", [False, True])
def test_a_lagging_value_answers_while_it_is_refreshed(book, names, monkeypatch, can_catch_up):
    monkeypatch.setattr(refresh, "DELAY", 0)
    monkeypatch.setattr(cache, "CATCH_UP_LIMIT", 0 if can_catch_up else 1_000)
    names = names if can_catch_up else dataclasses.replace(names, catch_up=None)
    book._cache.get(names)
    names.build.go.clear()
    book.put_part("P00", name="new")
    assert book._cache.entry(names).lag == 1
    until(lambda: names.build.count == 2)
    book.put_part("P00", name="newer")
    assert book._cache.get(names)["P00"] == ("newer" if can_catch_up else "old")
    names.build.go.set()
    until(lambda: book._cache.get(names)["P00"] == "newer" and book.health().derived[0].changes_behind <= 1)


def test_other_options_do_not_replace_the_default_value(book, names):
    assert [book._cache.get(names, upper=upper)["P00"] for upper in (False, True, False)] == ["old", "OLD", "old"]
    with Castbook(book.path) as other:
        assert (other._cache.get(names)["P00"], names.build.count) == ("old", 2)


def test_a_value_expires_with_what_else_it_depends_on(book, names, monkeypatch):
    month = ["May"]
    names = dataclasses.replace(names, valid_while=lambda: month[0])
    book._cache.get(names)
    month[0] = "June"
    assert not book._cache.is_ready(names)
    book._cache.get(names)
    monkeypatch.setattr(cache, "source_digest", lambda: "upgraded")
    with Castbook(book.path) as other:
        other._cache.get(names)
    assert names.build.count == 3


def test_a_question_does_not_wait_for_a_writer(book, names):
    with Castbook(book.path) as writer, writer._store.writing():
        assert book._cache.get(names)["P00"] == "old"
    assert book.health().derived == ()


def test_a_rebuild_reaches_other_processes(five_designs):
    five_designs.tree()
    with Castbook(five_designs.path) as other:
        other.rebuild([0.5])
    assert five_designs.tree().children[0].radius == 0.5


def assert_same(one, other):
    assert type(one) is type(other) or isinstance(one, np.generic)
    if isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other)
        assert_same(one.attrs, other.attrs)
    elif isinstance(one, csr_array):
        assert_same(one.toarray(), other.toarray())
    elif dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, dict | list | tuple):
        for pair in zip(*(each.items() if isinstance(one, dict) else each for each in (one, other)), strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(one, other, strict=isinstance(one, np.ndarray))


def test_odd_values_come_back_whole():
    table = pd.DataFrame({"part": ["007", None], "score": [1.5, np.nan], "count": pd.array([None, 2], "Int64")})
    table["when"], table.attrs["array"] = pd.to_datetime(["2025-01-01", None]), {"dict": ("kept",)}
    value = {"table": table, "empty": table[:0], (1, "a"): [np.zeros((0, 3)), csr_array(np.eye(2)), "\n\ud800", np.inf]}
    assert_same(value, deserialise(*serialise(value)))


@pytest.mark.parametrize("name", ["os:system", "cbr.castbook:Castbook", "memory.derived.refresh:subprocess.Popen"])
def test_stored_data_can_name_only_castbooks_data_classes(name):
    with pytest.raises(ValueError, match="data classes"):
        deserialise(b'{"%b": [{"dict": [[], []]}]}' % name.encode(), [])


def test_every_stored_piece_comes_back_as_it_was_built(book):
    from fixtures.make_castbook import fill

    fill(book)
    for ask in (book.duplicates, book.evaluate, book.verify_demand, book.backtest_demand, lambda: book.cluster(0)):
        ask()
    book.demand_groups(by="group")
    book.families(2, distance="gower", recent_demand=True)
    values = [vars(module).values() for name, module in sys.modules.items() if name.startswith(("cbr.", "memory."))]
    found = [
        each for group in values for value in group for each in (value.values() if type(value) is dict else [value])
    ]
    declared = {each.name for each in found if isinstance(each, Derived) and each.stored}

    assert {each.name.removesuffix(", with options") for each in book.health().derived} == declared
    for slot in (each.name for each in book.health().derived):
        value = book._cache._entries[slot].build.value
        assert_same(value, deserialise(*serialise(value)))
