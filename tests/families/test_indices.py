import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from cbr.families.algorithms import indices as module
from cbr.families.algorithms.gower import Gower
from cbr.families.algorithms.indices import borda_points, indices, silhouette
from cbr.families.algorithms.space import Space
from cbr.families.study import rank
from tests.families.catalogues import blobs


def test_six_indices_by_hand():
    # The means are 1, 12 and 30.
    found = indices(Space(np.array([[0], [2], [10], [14], [30]])), np.array([0, 0, 1, 1, 2]))
    widths = [1 - 2 / 12, 1 - 2 / 10, 1 - 4 / 9, 1 - 4 / 13, 0]
    assert found == pytest.approx((10, 6, 11 + 29 + 18, (58 / 2) / (6 / 2), 3 * 6 / 58, np.mean(widths)))


def test_what_one_cluster_leaves_undefined():
    found = indices(Space(np.array([[0], [2]])), np.array([0, 0]))
    assert found == pytest.approx((2, 2, 0, np.nan, np.nan, np.nan), nan_ok=True)


@pytest.mark.parametrize("k", [2, 9, 120])
def test_sse_and_silhouette_agree_with_scikit_learn(k):
    points = blobs(spread=1)[0]
    model = KMeans(k, n_init=1, random_state=0, tol=0).fit(points)
    found = indices(Space(points), model.labels_.astype(np.int64))
    assert (found.sse, found.si) == pytest.approx((model.inertia_, silhouette_score(points, model.labels_)))
    shuffled = np.random.default_rng(0).permutation(model.labels_).astype(np.int64)
    assert silhouette(Space(points), shuffled) == pytest.approx(silhouette_score(points, shuffled))


def test_a_sampled_silhouette_is_close(monkeypatch):
    points, labels = blobs(6000, spread=1)
    exact = silhouette(Space(points), labels)
    monkeypatch.setattr(module, "EXACT_SILHOUETTE", 100)
    assert 0 < abs(silhouette(Space(points), labels) - exact) < 0.02


def test_under_gower_the_indices_are_those_of_its_euclidean_embedding():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(40, 2)), np.arange(40) % 5
    # With one value of each attribute, every pair is compared on as much, and the embedding is exact.
    space = Space(scores, Gower(scores, csr_array(np.ones((40, 1)))))
    centring = np.eye(40) - 1 / 40
    variances, axes = np.linalg.eigh(-centring @ space.distances @ centring / 2)
    found, embedded = indices(space, labels), indices(Space(axes * variances.clip(0) ** 0.5), labels)
    assert found[:5] == pytest.approx(embedded[:5], rel=1e-4)
    assert found.si == pytest.approx(silhouette_score(space.distances, labels, metric="precomputed"), abs=1e-6)


def test_the_totals_of_the_papers_table_2():
    columns = ["sse", "ssw", "ssb", "wb", "ch", "si"]
    points = {
        "fcm": (2, 2, 1, 2, 2, 1),
        "kmeans": (7, 7, 6, 7, 7, 8),
        "kmedoids": (9, 9, 8, 9, 9, 3),
        "hierarchical": (8, 8, 7, 8, 8, 9),
        "dbscan": (1, 1, 9, 1, 1, 5),
        "som": (3, 3, 2, 3, 3, 2),
        "pso": (5, 5, 4, 5, 5, 6),
        "ga": (6, 6, 5, 6, 6, 7),
        "de": (4, 4, 3, 4, 4, 4),
    }
    scores = pd.DataFrame(points.values(), columns=columns).assign(algorithm=list(points), k=360)
    scores[["sse", "ssw", "wb"]] = 100 / scores[["sse", "ssw", "wb"]]
    ranking = rank(scores)
    assert " ".join(ranking.algorithm) == "hierarchical kmedoids kmeans ga pso de dbscan som fcm"
    assert ranking.total.tolist() == [48, 47, 42, 36, 30, 23, 18, 16, 10]


def test_ties_share_their_points_and_an_undefined_index_comes_last():
    assert borda_points("sse", np.array([0.3, 0.1 + 0.2, 0.1, np.nan])).tolist() == [2.5, 2.5, 4, 1]
    same = dict.fromkeys(["sse", "ssw", "ssb", "ch", "wb", "si"], 1.0)
    ranking = rank(pd.DataFrame({"algorithm": ["a", "b"], "k": 2, **same}))
    assert (ranking["rank"].tolist(), ranking.total.tolist()) == ([1, 1], [9, 9])
