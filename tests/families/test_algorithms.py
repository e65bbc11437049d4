"""Each algorithm against a plain twin, a library or a published figure."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minisom import MiniSom
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from cbr.families.algorithms import dbscan, fcm, kmedoids, population, som, ward_kmeans
from cbr.families.algorithms.default import default_labels
from cbr.families.algorithms.gower import Gower
from cbr.families.algorithms.indices import squared_errors
from cbr.families.algorithms.kmeans import lloyd
from cbr.families.algorithms.nearest import make_blocks, nearest_centres, spread_seeds
from cbr.families.algorithms.registry import ALGORITHMS, cluster
from cbr.families.algorithms.space import Space, cluster_means
from cbr.families.algorithms.ward import ward_merges
from tests.families.catalogues import blobs, groups

seeds = st.integers(0, 10_000)


def cloud(count=200, dimensions=3, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dimensions))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kmeans", [89.33, 91.33, 88.67]),
        ("kmedoids", [89.33, 91.33, 88.67]),
        ("fcm", [89.33, 91.33, 88.67]),
        ("hierarchical", [89.33, 90.00, 90.00]),
    ],
)
def test_iris_whole_and_on_one_and_two_components(name, expected):
    iris, species = load_iris(return_X_y=True)

    def accuracy(points):
        counts = confusion_matrix(species, cluster(Space(points), name, 3, runs=30).labels)
        return round(counts[linear_sum_assignment(counts, maximize=True)].sum() / 1.5, 2)

    assert [accuracy(points) for points in (iris, PCA(1).fit_transform(iris), PCA(2).fit_transform(iris))] == expected


@given(seeds, st.integers(1, 300), st.integers(1, 70), st.integers(1, 5))
def test_nearest_centres_agree_with_a_plain_scan_even_on_ties(seed, count, k, dimensions):
    rng = np.random.default_rng(seed)
    points, centres = (rng.integers(-4, 5, (size, dimensions)).astype(float) for size in (count, k))
    squares = cdist(points, centres, "sqeuclidean")
    labels, gaps = nearest_centres(make_blocks(points), centres)
    assert labels.tolist() == squares.argmin(axis=1).tolist()
    assert gaps.tolist() == squares.min(axis=1).tolist()


@given(seeds, st.integers(1, 4))
def test_seeds_agree_with_plain_greedy_kmeans_plus_plus(seed, trials):
    points = cloud(150, seed=seed)
    blocks = make_blocks(points)
    order = blocks.rows.ravel()[: len(points)]
    squares, draws = (
        cdist(points[order], points[order], "sqeuclidean"),
        np.random.default_rng(seed).random((20, trials)),
    )
    gaps = squares[int(draws[0, 0] * len(points))]
    for shares in draws[1:]:
        drawn = np.searchsorted(gaps.cumsum(), shares * gaps.sum())
        gaps = min(np.minimum(gaps, squares[drawn]), key=np.sum)
    found = spread_seeds(blocks, 20, np.random.default_rng(seed), trials)
    assert cdist(points, points[found], "sqeuclidean").min(axis=1).sum() == pytest.approx(gaps.sum())


def test_lloyd_agrees_with_scikit_learn():
    points = cloud()
    expected = KMeans(12, init=points[:12], n_init=1, tol=0).fit_predict(points)
    assert lloyd(Space(points), points[:12]).tolist() == expected.tolist()


@pytest.mark.parametrize("k", [1, 2, 7])
def test_no_swap_improves_the_medoids(k):
    space = Space(cloud(60))
    chosen = kmedoids.medoids(space, k, np.random.default_rng(0)).tolist()

    def cost(rows):
        return cdist(space.points, space.points[rows]).min(axis=1).sum()

    swaps = [[*chosen[:slot], row, *chosen[slot + 1 :]] for slot in range(k) for row in range(60)]
    assert cost(chosen) == pytest.approx(min(map(cost, swaps)))


def test_a_fuzzy_step_follows_the_equations():
    points, centres = cloud(600) + 50, cloud(7, seed=1) + 50
    distances = cdist(points, centres)
    shares = 1 / ((distances[:, :, None] / distances[:, None, :]) ** 2).sum(axis=2)
    moved, cost = fcm.fuzzy_step(points, centres)
    assert fcm.memberships(points, centres) == pytest.approx(shares)
    assert moved == pytest.approx((shares**2).T @ points / (shares**2).sum(axis=0)[:, None], abs=1e-5)
    assert cost == pytest.approx((shares**2 * distances**2).sum(), rel=1e-5)


def test_a_point_on_a_centre_belongs_to_it_alone():
    assert fcm.memberships(np.eye(2), np.eye(2)) == pytest.approx(np.eye(2))


@pytest.mark.parametrize("name", ["hierarchical", "average", "complete", "single"])
def test_hierarchies_agree_with_scipy(name):
    points = cloud()
    steps = hierarchy.linkage(points, "ward" if name == "hierarchical" else name)
    found = cluster(Space(points), name, 17)
    assert groups(found.labels) == groups(hierarchy.fcluster(steps, 17, "maxclust"))
    assert found.merges.heights == pytest.approx(steps[-16:, 2])
    assert groups(found.merges.cut(5)[found.labels]) == groups(hierarchy.fcluster(steps, 5, "maxclust"))


def test_ward_takes_a_group_as_it_would_its_points():
    means, sizes = cloud(40), np.random.default_rng(0).integers(1, 5, 40)
    expected = hierarchy.linkage(np.repeat(means, sizes, axis=0), "ward")[-39:, 2]
    assert ward_merges(means, sizes.astype(float)).heights == pytest.approx(expected)


def test_divisive_splits_the_worst_cluster_first():
    space = Space(np.array([[0], [1], [10], [14], [100], [101]]))
    found = cluster(space, "divisive", 4)
    assert groups(found.labels) == groups([0, 0, 1, 2, 3, 3])
    assert groups(found.merges.cut(2)[found.labels]) == groups([0, 0, 0, 0, 1, 1])


@pytest.mark.parametrize("radius", [0.05, 0.15, 0.25, 0.5, 9])
def test_dbscan_agrees_with_scikit_learn(radius):
    points = cloud(300, 2)
    model, labels = DBSCAN(radius, min_samples=4).fit(points), dbscan.labels_at(Space(points), radius)
    core, noise = model.core_sample_indices_, model.labels_ == -1
    assert groups(labels[core]) == groups(model.labels_[core])
    assert set(labels[~noise]) == set(labels[core])
    assert (np.bincount(labels)[labels[noise]] == 1).all()
    assert labels.max() == model.labels_.max() + noise.sum()


def test_dbscan_comes_close_to_the_wanted_count():
    assert 47 <= cluster(Space(cloud(300)), "dbscan", 50).labels.max() + 1 <= 50


def test_the_batch_update_agrees_with_minisoms_winners_and_neighbourhood():
    points, grid = cloud(), MiniSom(3, 4, 3, random_seed=0)
    pulls = np.array([grid.neighborhood(grid.winner(point), 0.8) for point in points])
    expected = np.einsum("prc,pd->rcd", pulls, points) / pulls.sum(axis=0)[..., None]
    som.batch_update(Space(points), grid.get_weights(), 12, 0.8)
    assert grid.get_weights() == pytest.approx(expected)


def test_neighbours_on_the_map_are_neighbours_in_space():
    points = np.random.default_rng(0).random((1000, 2))
    assert som.train_map(Space(points), 36, np.random.default_rng(0)).topographic_error(points) < 0.1


@given(seeds, st.integers(1, 200), st.integers(1, 30), st.sampled_from([0.01, 0.3, 3]))
def test_a_populations_errors_agree_with_judging_each_individual(seed, count, k, scatter):
    space, rng = Space(cloud(count, seed=seed)), np.random.default_rng(seed)
    individuals = rng.normal(size=(k, 3)) + rng.normal(0, scatter, (5, k, 3))
    expected = [squared_errors(space, cdist(space.points, centres).argmin(axis=1)).sum() for centres in individuals]
    assert population.errors(space, individuals) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["pso", "ga", "de"])
def test_a_population_improves_on_its_start_and_kmeans_on_that(name):
    space = Space(cloud(400))
    start = population.errors(space, population.first_population(space, 10, np.random.default_rng(0))).min()
    plain, refined = (
        squared_errors(space, ALGORITHMS[each].fit(space, 10, np.random.default_rng(0)).labels).sum()
        for each in (name, f"{name}-k")
    )
    assert refined < plain < 0.99 * start


def test_gower_by_hand():
    scores = np.array([[0, 0], [1, np.nan], [4, 2.0]])
    features = csr_array(np.array([[1, 1, 0], [1, 0, 1], [0, 0, 0]]))
    first, second, third = (1 / 4 + 2) / 4, (1 + 1 + 2) / 4, (3 / 4 + 2) / 3
    expected = [[0, first, second], [first, 0, third], [second, third, 0]]
    assert Gower(scores, features).between(slice(None)) == pytest.approx(np.array(expected))


def test_the_default_is_ward_then_kmeans():
    points = cloud(400)
    ward = hierarchy.fcluster(hierarchy.linkage(points, "ward"), 30, "maxclust").astype(np.int64) - 1
    expected = KMeans(30, init=cluster_means(points, ward)[0], n_init=1, tol=0).fit_predict(points)
    assert groups(default_labels(points, 30)) == groups(expected)


@pytest.mark.parametrize("centres", [3, 11, 47])
def test_the_default_finds_how_many_families_there_are(centres):
    points, truth = blobs(600, centres, spread=0.05)
    assert groups(default_labels(points)) == groups(truth)


def test_a_catalogue_without_families_is_neither_halved_nor_shattered():
    assert default_labels(cloud(900)).max() + 1 == 15


def test_cells_keep_the_families_and_a_lone_part(monkeypatch):
    monkeypatch.setattr(ward_kmeans, "CELLS", 200)
    points, truth = blobs(3000, 12, spread=0.1)
    points[0], truth[0] = 40, 12
    assert adjusted_rand_score(truth, default_labels(points, 13)) == 1
