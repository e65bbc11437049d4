"""Answers follow every write, while the model catches up behind them."""

import random
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from cbr import Castbook
from cbr.postmortem.ranking import cite
from cbr.predict import fitting
from cbr.predict.model import case_hashes
from cbr.predict.prediction import cast_parts
from memory.derived import refresh
from memory.episodes.history import HISTORY
from memory.index.similarity import Query
from tests.predict.shops import cast, risk_of, ruled_shop, stock

THIN = ["alloy: iron", "thin wall", "boss", "rib", "slot"]


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(refresh, "DELAY", 600)
    monkeypatch.setattr(fitting, "fit_model", lambda history: pytest.fail("a question waited for a fit"))


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_new_defect_shows_at_once_from_any_process(shop, no_fitting):
    shop.predict(THIN)
    with Castbook(shop.path) as other:
        (new,) = cast(other, "NEW", [*THIN, "long core"], "core shift", cure="add chaplets", outcome="worked")
    with Castbook(shop.path) as newcomer:
        answers = [book.predict([*THIN, "long core"]) for book in (shop, newcomer)]
    risk = risk_of(answers[0], "core shift")

    assert answers[0] == answers[1]
    assert (answers[0].behind, answers[0].cases, answers[0].unknown) == (1, 401, ())
    assert "latest records of 1 cast part" in answers[0].notes[0]
    assert risk.probability > 20 * risk.base_rate
    assert (risk.evidence.episodes[0].episode, risk.cures[0].cure) == (new.episode, "add chaplets")


def test_what_the_model_does_not_learn_from_leaves_it_current(shop, no_fitting):
    shop.update_episode(shop.episodes(defect="misrun").episodes[0].episode, outcome="failed")
    shop.alias("cure", "pour faster", "pour quickly")
    shop.put_part("drawing", THIN, status="design")

    assert shop.predict(THIN).behind == 0


def test_a_defect_that_is_no_longer_on_record_is_gone(shop, no_fitting):
    for episode in shop.episodes(defect="dent").episodes:
        shop.delete_episode(episode.episode)

    assert [risk.defect for risk in shop.predict(THIN).risks] == ["misrun", "shrinkage"]


def test_the_model_catches_up_in_the_background(shop, monkeypatch):
    monkeypatch.setattr(refresh, "DELAY", 0)
    cast(shop, "NEW", THIN, "misrun")
    assert shop.predict(THIN).behind == 1

    wait_until(lambda: shop.predict(THIN).behind == 0)


def test_a_command_leaves_one_process_to_refit(shop, run, no_fitting):
    cast(shop, "NEW", THIN, "misrun")
    assert "has not yet learned" in run("predict", "-f", "thin wall").stderr
    assert shop.predict(THIN).behind == 1
    assert not shop.refit_apart()

    wait_until(lambda: shop.predict(THIN).behind == 0)


def test_a_model_far_behind_is_not_used(book):
    parts, episodes = ruled_shop(200)
    stock(book, parts[:20], episodes[episodes["part"].isin(parts["part"][:20])]).predict(THIN)

    assert stock(book, parts, episodes).predict(THIN).behind == 0


def test_damaged_derived_data_is_made_again(shop):
    before = shop.predict(THIN)
    with shop._store.writing() as db:
        db.execute("UPDATE derived_arrays SET bytes = zeroblob(length(bytes))")
    with Castbook(shop.path) as again:
        assert again.predict(THIN) == before


def test_a_stored_model_answers_without_the_heavy_libraries(shop):
    script = (
        "import sys; from cbr import Castbook; book = Castbook(sys.argv[1]); book.predict(['rib']);"
        "book.postmortem('misrun', ['rib']); print({'sklearn', 'pandas', 'networkx'} & set(sys.modules))"
    )
    shop.predict(["rib"])
    command = [sys.executable, "-c", script, shop.path]

    assert subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2]).strip() == "set()"


@pytest.mark.parametrize("seed", range(4))
def test_a_snapshot_with_later_writes_equals_a_fresh_reading(book, seed):
    chance = random.Random(seed)
    features, defects = ["a", "b", "c", "d", "e"], ["scab", "swell", "fin"]

    def write():
        part, episodes = f"P{chance.randrange(8)}", book.episodes().episodes
        roll = chance.random()
        if roll < 0.3:
            status, revision = chance.choice(["cast", "design"]), chance.choice([None, "B"])
            book.put_part(part, chance.sample(features, chance.randint(1, 4)), status=status, revision=revision)
        elif roll < 0.7 or not episodes:
            facts = {"cure": chance.choice("xyz"), "outcome": chance.choice(["worked", "failed", None])}
            book.record(chance.choice([part, part, None]), chance.choice(defects), create_part=True, **facts)
        elif roll < 0.8:
            book.delete_episode(chance.choice(episodes).episode)
        elif roll < 0.9:
            book.update_episode(chance.choice(episodes).episode, defect=chance.choice(defects))
        elif book.parts(part).total:
            book.delete_part(part, with_episodes=True)

    def facts(history):
        cases, similarities = history.index.search(Query(["a", "b"]), 50)
        parts = [replace(part, revision=None) for part in cast_parts(history, cases, similarities)]
        cited = {cite(history, row) for row in history.defect_episodes.tolist()}
        return sorted(parts, key=repr), cited, case_hashes(history).tolist(), history.index.spellings

    cast(book, "first", ["a"], "scab")
    book.import_parts(pd.DataFrame({"part": [f"S{n}" for n in range(60)], "features": "z", "status": "cast"}))
    for step in range(40):
        write()
        if step == 15:
            book._cache.refresh(HISTORY)
        with book._cache.reading() as source:
            assert facts(book._cache.get(HISTORY)) == facts(HISTORY.build(source))
    assert book._cache.entry(HISTORY).lag
