"""What users chose or waited for is saved as records are."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from api.app import create_app
from api.security import Tokens
from cbr import Castbook
from cbr.families import saved

READER = {"Authorization": "Bearer " + "r" * 16}


def add_parts(book, prefix, weight):
    weights = weight * np.random.default_rng(0).uniform(1, 1.1, 10)
    book.import_parts(pd.DataFrame({"part": [f"{prefix}{n}" for n in range(10)], "weight": weights}))


@pytest.fixture
def three_sizes(book):
    for prefix, weight in zip("ABC", (1, 30, 900), strict=True):
        add_parts(book, prefix, weight)
    return book


def test_a_choice_and_a_study_wait_for_another_writer(three_sizes):
    with Castbook(three_sizes.path) as writer, ThreadPoolExecutor() as threads:
        three_sizes.families(7, save=False)
        with writer._store.writing():
            waiting = [
                threads.submit(three_sizes.families, 7),
                threads.submit(three_sizes.study, [2], 1, algorithms=["kmeans"]),
            ]
            time.sleep(1.5)
            assert not any(each.done() for each in waiting)
        table, study = (each.result() for each in waiting)
        assert writer.latest_study().scores.equals(study.scores)
        assert sorted(writer.family_summary()["family"]) == sorted(set(table["family"])) == [*range(1, 8)]


def test_deleting_the_cache_loses_nothing(three_sizes):
    three_sizes.families(2)
    before, study = three_sizes.families(5), three_sizes.study([2], 1, algorithms=["kmeans"])
    three_sizes._cache.clear(keep=[])
    with Castbook(three_sizes.path) as book:
        assert book.families_status().options.k == 5
        assert book.family_of("C3").family.family == before.set_index("part")["family"]["C3"]
        assert book.latest_study().ranking.equals(study.ranking)


def test_an_id_given_out_while_another_program_writes_never_names_other_parts(three_sizes, monkeypatch):
    monkeypatch.setattr(saved, "_ID_TIMEOUT", 0.01)
    known = three_sizes.families().set_index("part")["family"]
    add_parts(three_sizes, "D", 27_000)
    with Castbook(three_sizes.path) as writer, writer._store.writing():
        assert three_sizes.family_of("A0").family.family == known["A0"]
        seen = three_sizes.family_of("D0").family.family
        assert "temporary" in three_sizes.family_summary().attrs["notes"][-1]
    for number in range(10):
        three_sizes.delete_part(f"D{number}")
    add_parts(three_sizes, "E", 0.03)
    assert three_sizes.family_of("E0").family.family not in (seen, *known)


def test_a_read_only_token_may_compute_but_not_save(three_sizes):
    three_sizes.families(3)
    three_sizes.study([3], 1, algorithms=["kmeans"])
    client = create_app(three_sizes, Tokens("w" * 16, "r" * 16)).test_client()

    def answer(path, **body):
        started = client.post(f"/api/v1/{path}", json=body, headers=READER)
        while not (result := (status := client.get(started.location, headers=READER).json)["result"]):
            assert status["state"] == "running"
            time.sleep(0.01)
        return client.get(result, headers=READER).json

    assert answer("families", k=2)["about"]["families"] == 2
    assert "not saved" in answer("study", ks=[2], runs=1, algorithms=["kmeans"])["notes"][-1]
    assert client.post("/api/v1/families", json={"k": 2, "save": True}, headers=READER).status_code == 403
    page = client.post("/study", data={"ks": "4", "runs": "1", "algorithm": "som"}, headers=READER).location
    while "data-waiting" in (shown := client.get(page, headers=READER).text):
        time.sleep(0.01)
    assert "not saved" in shown
    assert "som" in client.get(page.replace("/study", "/study/scores.csv"), headers=READER).text
    assert (len(three_sizes.family_summary()), three_sizes.latest_study().options.ks) == (3, (3,))


def test_a_command_can_try_other_families_without_saving_them(three_sizes, run):
    run("families", "-k", 3)
    tried = run("families", "-k", 2, "--no-save")
    assert "A0" in tried.output and saved.NOT_SAVED in tried.output
    assert len(three_sizes.family_summary()) == 3
