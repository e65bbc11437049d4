"""What every algorithm promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from cbr import InputError, LimitError
from cbr.families.algorithms.gower import Gower
from cbr.families.algorithms.indices import squared_errors
from cbr.families.algorithms.names import NAMES
from cbr.families.algorithms.registry import ALGORITHMS, cluster
from cbr.families.algorithms.space import MAX_PAIRED, Space
from tests.families.catalogues import blobs, groups

every = pytest.mark.parametrize("name", NAMES)
PAIRED = [name for name in NAMES if ALGORITHMS[name].paired]


def test_every_name_has_an_algorithm():
    assert tuple(ALGORITHMS) == NAMES


@every
def test_plain_clusters_are_found(name):
    points, truth = blobs(120, centres=4, spread=0.05)
    assert groups(cluster(Space(points), name, 4, runs=3).labels) == groups(truth)


@every
def test_the_same_seed_gives_the_same_answer(name):
    points = np.random.default_rng(0).normal(size=(150, 3))
    first, again, other = (cluster(Space(points), name, 15, seed=seed).labels for seed in (1, 1, 2))
    assert first.tolist() == again.tolist()
    assert (groups(first) != groups(other)) == ALGORITHMS[name].random


@every
@pytest.mark.parametrize("count", [1, 2, 40])
def test_identical_points_are_one_family(name, count):
    assert cluster(Space(np.ones((count, 2))), name, 3).labels.tolist() == [0] * count


@every
def test_k_above_the_distinct_points_gives_each_its_family(name):
    kinds = np.arange(30) % 5
    assert groups(cluster(Space(np.c_[kinds**2, -kinds]), name, 12).labels) == groups(kinds)


@every
@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 2)), min_size=1, max_size=45), st.integers(1, 12))
def test_no_family_is_empty_and_twins_stay_together(name, points, k):
    labels = cluster(Space(np.array(points)), name, k).labels.tolist()
    made, possible = len(set(labels)), min(k, len(set(points)))
    assert sorted(set(labels)) == list(range(made))
    assert made <= possible if name == "dbscan" else made == possible
    assert len(set(zip(points, labels, strict=True))) == len(set(points))


@pytest.mark.parametrize("name", ["kmeans", "kmedoids", "fcm"])
def test_the_best_of_the_runs_is_kept(name):
    space = Space(np.random.default_rng(0).normal(size=(200, 3)))
    errors = [squared_errors(space, cluster(space, name, 20, runs).labels).sum() for runs in (1, 3, 12)]
    assert errors[0] >= errors[1] >= errors[2] and errors[0] > errors[2]


@pytest.mark.parametrize("name", PAIRED)
def test_gower_lets_features_decide(name):
    kinds = np.arange(24) % 3
    features = csr_array(np.repeat(np.eye(3), 3, axis=1)[kinds])
    scores = np.random.default_rng(0).normal(size=(24, 1))
    assert groups(cluster(Space(scores, Gower(scores, features)), name, 3, runs=3).labels) == groups(kinds)


def test_an_algorithm_with_centres_refuses_gower():
    space = Space(np.eye(3), Gower(np.eye(3), csr_array(np.eye(3))))
    with pytest.raises(InputError, match=r"cannot use Gower.*kmedoids"):
        cluster(space, "kmeans", 2)


@pytest.mark.parametrize("name", PAIRED)
def test_too_many_pairs_are_refused_before_any_is_made(name):
    count = 100_001 if name == "hierarchical" else MAX_PAIRED + 1
    with pytest.raises(LimitError, match=f"{count:,} parts are over its limit"):
        cluster(Space(np.arange(count)[:, None]), name, 2)
