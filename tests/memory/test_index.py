import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.index.search import SearchIndex
from memory.index.similarity import Query, distance
from tests.similar.plain import as_designs, plain_search, random_set

sets = st.frozensets(st.integers(0, 7))


@given(sets, sets, sets)
def test_the_distance_is_a_metric(a, b, c):
    assert 0 <= distance(a, b) == distance(b, a) <= 1
    assert (distance(a, b) == 0) == (a == b)
    assert distance(a, c) <= distance(a, b) + distance(b, c) + 1e-12


def random_query(rng, vocabulary, most):
    def sometimes(chance, make, otherwise):
        return make() if rng.random() < chance else otherwise

    def some_features(most):
        return sorted(random_set(rng, vocabulary + 2, most))

    names = [name for name in ("a", "b", "c", "unheard of") if rng.random() < 0.5]
    measures = sometimes(0.5, lambda: {name: float(rng.integers(-2, 40)) for name in names}, {})
    features = sometimes(0.8, lambda: some_features(most), []) or ([] if measures else ["f1"])
    weighted = [*features[:3], *some_features(4)]
    return Query(
        features,
        measures,
        sometimes(0.4, lambda: {key: rng.choice([0, 0.1, 0.5, 2, 3, 7.3, 900]) for key in weighted}, {}),
        sometimes(0.3, lambda: some_features(1), []),
        sometimes(0.3, lambda: some_features(3), []),
        sometimes(0.3, lambda: {rng.choice(["a", "b"]): (rng.choice([-np.inf, 2, 5]), rng.choice([5, 9, np.inf]))}, {}),
    )


@pytest.mark.parametrize(
    ("count", "vocabulary", "most", "queries"),
    [(0, 5, 3, 5), (1, 5, 3, 40), (65, 6, 4, 150), (300, 3000, 1200, 25), (9000, 12, 8, 20), (9000, 3000, 25, 20)],
)
def test_search_agrees_with_a_plain_scan(count, vocabulary, most, queries):
    rng = np.random.default_rng(count + vocabulary)
    features = [random_set(rng, vocabulary, most) for _ in range(count)]
    values = {"a": rng.integers(-1, 12, count) * 1.0, "b": rng.lognormal(2, 1, count).round(), "c": np.ones(count)}
    for column in values.values():
        column[1:][rng.random(count)[1:] < 0.2] = np.nan
    designs = as_designs(features, values if count else None)
    index = SearchIndex.build(designs)
    plain = {row: (features[row], designs.measures_of(row)) for row in range(count)}
    for _ in range(queries):
        query, limit = random_query(rng, vocabulary, most), rng.choice([1, 10, 200])
        assert list(zip(*index.search(query, limit), strict=True)) == plain_search(query, plain, index.scales, limit)


@pytest.mark.parametrize("size", [1, 31, 32, 64, 255, 256, 500])
def test_counters_hold_a_query_of_any_size(size):
    features = [{f"f{n}" for n in range(count)} for count in range(1, 520)]
    index, query = SearchIndex.build(as_designs(features)), Query(sorted(features[size - 1]))
    expected = plain_search(query, {row: (each, {}) for row, each in enumerate(features)}, {}, 20)
    assert list(zip(*index.search(query, 20), strict=True)) == expected


def test_a_mask_limits_the_search():
    index = SearchIndex.build(as_designs([{"a", "b"}, {"a"}, {"a", "b", "c"}]))
    assert index.search(Query(["a"]), 5, index.mask([0, 2])) == ([0, 2], [1 / 2, 1 / 3])


def test_a_blank_never_beats_a_near_value_and_a_giant_flattens_nothing():
    index = SearchIndex.build(as_designs([{"a"}] * 3, {"weight": np.array([np.nan, 10, 11])}))
    assert index.search(Query(["a"], {"weight": 12}), 3)[0] == [2, 1, 0]

    weights = np.append(np.linspace(1, 10, 50), 1e9)
    index = SearchIndex.build(as_designs([set()] * 51, {"weight": weights}))
    similarity = dict(zip(*index.search(Query(measures={"weight": 1}), 51), strict=True))
    assert similarity[0] == 1
    assert similarity[49] < 0.3
