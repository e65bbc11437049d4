import json
import re
import socket
import sys

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, LimitError, MissingExtraError, NotFoundError, listening
from cbr.families.algorithms.names import THE_NINE
from tests.families.catalogues import groups, three_kinds

FEW = {"algorithms": ["kmeans", "hierarchical"], "runs": 2}


@pytest.fixture
def shop(book):
    book.import_parts(three_kinds())
    return book


def test_the_protocol(shop):
    seen = []
    with listening(lambda stage: seen.append((stage.done, stage.total))):
        study = shop.study([2, 3, 9], runs=2)
    assert list(study.labels) == [(name, k) for name in THE_NINE for k in (2, 3, 9)]
    assert list(zip(study.scores.algorithm, study.scores.k, strict=True)) == list(study.labels)
    assert study.ranking.total.sum() == 6 * 45 and study.ranking.total.is_monotonic_decreasing
    assert (study.algorithm, study.k) == (study.ranking.algorithm[0], 3)
    assert groups(study.labels["de", 3]) == groups(study.labels["de", 3].index.str[:4])
    assert (27, 27) in seen


def test_families_repeats_what_a_study_found(shop):
    labels = shop.study([9], runs=3, algorithms=["ga"], seed=4).labels["ga", 9]
    assert groups(shop.families(9, algorithm="ga", runs=3, seed=4).family) == groups(labels)


def test_k_is_scaled_to_the_catalogue_or_lies_between_two_classifications(book):
    book.import_parts(three_kinds().assign(drawing_class=np.arange(60) % 11 + 100).drop(columns="weight"))
    assert book.study(**FEW).options.ks == (4, 6, 8, 10, 12, 14, 16, 18, 20)
    study = book.study(between=["Drawing class", "kind"], **FEW)
    assert study.options.ks == tuple(range(3, 12))
    assert "drawing_class" not in study.measures


def test_the_same_without_pca(shop):
    study = shop.study([3, 6], compare_pca=True, **FEW)
    assert study.dimensions < study.without_pca.dimensions == 6
    pd.testing.assert_frame_equal(study.without_pca.scores, shop.study([3, 6], pca=False, **FEW).scores)


def test_gower_takes_the_algorithms_that_take_a_distance(shop):
    assert set(shop.study([3], 1, distance="gower").scores.algorithm) == {"kmedoids", "hierarchical", "dbscan"}


def test_a_sample_and_a_k_that_cannot_be_met_are_reported(shop):
    study = shop.study([3, 40], sample=30, **FEW)
    assert study.scores.families.tolist() == [3, 30, 3, 30]
    assert "A sample of 30 of the 60 parts" in study.notes[0] and "Only 30 parts differ" in study.notes[1]


def test_the_latest_study_is_kept_and_knows_when_it_is_out_of_date(shop):
    with pytest.raises(NotFoundError):
        shop.latest_study()
    study = shop.study([3, 60], compare_pca=True, **FEW)
    shop.rebuild()
    with Castbook(shop.path) as again:
        kept = again.latest_study()
        assert again.families_status().studied and kept.current and kept.options == study.options
        pd.testing.assert_frame_equal(kept.without_pca.scores, study.without_pca.scores)
        shop.put_part("new", measures={"weight": 1})
        assert not again.latest_study().current


def test_the_report_stands_alone_and_escapes_users_text(book):
    book.import_parts(three_kinds().assign(features="<script>x"))
    page = book.study([2, 3], features=["<script>x"], compare_pca=True, **FEW).report()
    assert page.count("<svg") == 2 and "k = 3" in page and "Without PCA" in page
    assert "<script" not in page and "&lt;script&gt;x" in page
    assert not re.search(r'(src|href)="(?!#)', page)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"ks": [1]}, InputError),
        ({"ks": range(2, 99)}, LimitError),
        ({"algorithms": ["best"]}, InputError),
        ({"between": ["kind"]}, InputError),
        ({"between": ["kind", "ncm"]}, InputError),
        ({"compare_pca": True, "pca": False}, InputError),
    ],
)
def test_bad_options(shop, options, error):
    with pytest.raises(error) as raised:
        shop.study(**options)
    assert next(iter(options)) in raised.value.fields


def test_too_little_to_study(book):
    for part, message in (("A", "at least 3"), ("B", "at least 3"), ("C", "alike")):
        book.put_part(part, measures={"weight": 1})
        with pytest.raises(InputError, match=message):
            book.study()


def test_a_dask_cluster_gives_the_same_results(shop):
    distributed = pytest.importorskip("distributed")
    local = shop.study([3, 12], runs=2)
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0}
    # Without a dashboard the scheduler still serves its health over HTTP, by default on every interface.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        processes=False,
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs=quiet,
        **options,
    ) as cluster:
        remote = shop.study([3, 12], runs=2, scheduler=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count > 0
    pd.testing.assert_frame_equal(remote.scores, local.scores, check_exact=True)
    assert all(remote.labels[key].equals(labels) for key, labels in local.labels.items())


def test_a_scheduler_that_does_not_answer(shop, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("cbr.families.study._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach"):
            shop.study(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_scheduler_without_dask_says_what_to_install(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"castbook\[cluster\]"):
        shop.study(scheduler="unused")


def test_command_and_http(shop, run, client, finish, tmp_path):
    shown = run("study", "-k", 3, "-k", 5, "--algorithm", "kmeans", "--runs", 2, "--report", tmp_path / "study.html")
    assert "Recommended: kmeans with k = 3" in shown.stdout
    assert "<svg" in (tmp_path / "study.html").read_text(encoding="utf-8")
    answer = finish(client.post("/api/v1/study", json={"ks": [3, 60], **FEW})).json
    assert len(answer["scores"]) == 4 and "labels" not in answer
    assert answer == client.get("/api/v1/study").json == json.loads(run("study", "--latest", "--json").stdout)
    assert client.get("/api/v1/study/report").mimetype == "text/html"
    assert "scheduler" in client.post("/api/v1/study", json={"scheduler": "unused"}).json["error"]["fields"]
