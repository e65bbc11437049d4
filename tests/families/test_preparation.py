import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import boxcox
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from cbr import InputError
from cbr.families.algorithms.preparation import PHYSICAL, default_measures, prepare
from memory.designs import with_derived


@pytest.fixture
def measures():
    rng = np.random.default_rng(0)
    sides = rng.lognormal(4, 0.6, (3, 200)) * rng.lognormal(0, 0.8, 200)
    weight = sides.prod(axis=0) * rng.lognormal(-13, 0.3, 200)
    return with_derived(dict(zip(PHYSICAL, [weight, *sides], strict=False)))


def test_the_papers_three_steps_agree_with_scikit_learn(measures):
    scores = scale(np.log([measures[name] for name in PHYSICAL]).T)
    expected, found = PCA(0.95).fit_transform(scores), prepare(measures, 200)
    assert found.points.shape == expected.shape
    assert pdist(found.points) == pytest.approx(pdist(expected))
    assert prepare(measures, 200, pca=False).points == pytest.approx(scores, abs=1e-9)
    assert found.notes == []


def test_box_cox_agrees_with_scipy():
    values = np.random.default_rng(0).gamma(3, size=300)
    found = prepare({"wall": values}, 300, transform="box-cox")
    assert found.scores[:, 0] == pytest.approx(scale(boxcox(values)[0]), abs=1e-4)


def test_default_measures(measures):
    others = {name: np.ones(200) for name in ("wall", "annual_usage", "order_quantity", "list_price")}
    assert default_measures(measures | others) == list(PHYSICAL)
    assert default_measures({"length": measures["length"]} | others) == ["length", "wall"]
    measures["height"][10:] = np.nan
    assert "wall" in default_measures(measures | others)


@pytest.mark.parametrize("value", [0, -3, np.nan])
def test_an_impossible_or_missing_weight_is_estimated_and_reported(measures, value):
    true = prepare(measures, 200, pca=False).points[7, 0]
    measures["weight"][7] = value
    found = prepare(measures, 200, pca=False)
    assert len(found.rows) == 200 and np.isnan(found.scores[7, 0])
    assert found.points[7, 0] == pytest.approx(true, abs=0.1)
    assert found.notes[-1] == "Missing, so judged by the other measures: weight (1 part)."
    assert ("Zero or negative, so taken as missing: weight (1 part)." in found.notes) == (value <= 0)


def test_zero_and_negative_values_of_other_measures_keep_their_order():
    found = prepare({"offset": np.array([-20.0, -1, 0, 2, 500])}, 5)
    assert (np.diff(found.points[:, 0]) > 0).all()
    assert found.notes == ["Zero or negative, so the logarithm is shifted: offset (3 parts)."]


def test_a_density_that_differs_by_rounding_alone_is_constant(measures):
    sides = {name: measures[name] for name in ("length", "width", "height")}
    found = prepare(with_derived(sides | {"weight": measures["volume"] * 7.2e-6}), 200)
    assert "density" not in found.preparation.measures
    assert found.notes == ["Left out, since no two parts differ in it: density."]


@pytest.mark.parametrize("transform", ["log", "box-cox", "none"])
def test_extreme_values_give_finite_points(transform):
    found = prepare(
        {"a": np.array([1e-300, 1, 2, 1e300]), "b": np.array([-1e30, 0, 1e-300, np.nan])}, 4, transform=transform
    )
    assert np.isfinite(found.points).all()


def test_an_unknown_measure_is_named_with_a_suggestion(measures):
    with pytest.raises(InputError, match="no part has 'wieght'; try weight"):
        prepare(measures, 200, ["wieght"])
