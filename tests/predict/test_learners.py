"""The exported models against scikit-learn's own, and the compiled helpers against plain ones."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from cbr.forest import Forest
from cbr.predict import fitting
from cbr.predict.inputs import Encoder
from memory.episodes.history import HISTORY
from memory.ragged import Ragged
from tests.predict.shops import risk_of


@pytest.mark.parametrize("outputs", [2, 7])
def test_exported_forests_predict_as_scikit_learn_does(outputs):
    rng = np.random.default_rng(outputs)
    inputs = np.c_[rng.random((300, 8)) < 0.3, rng.normal(size=(300, 2))].astype(np.float32)
    truth = rng.random((200, outputs)) < inputs[:200, :outputs] / 2 + 0.2
    forests = [ExtraTreesRegressor(n, min_samples_leaf=n, random_state=0).fit(inputs[:200], truth) for n in (3, 5)]
    exported = Forest.export(forests, np.array([0.2, 0.5]))

    expected = 0.2 * forests[0].predict(inputs) + 0.5 * forests[1].predict(inputs)
    assert np.array([exported.predict(row) for row in inputs]) == pytest.approx(expected, abs=1e-3)


def test_one_design_is_encoded_as_it_is_among_all(shop):
    shop.put_part("unweighed", ["rib"], status="cast")
    shop.rebuild()
    index = shop._cache.get(HISTORY).index
    encoder = Encoder.fit(index.base.designs, max_features=6)

    one_by_one = np.array([encoder.encode(index.query_of(case)) for case in range(len(index))])
    assert one_by_one == pytest.approx(encoder.encode_all(index.base.designs).toarray(), abs=1e-6)


def test_a_model_of_samples_is_still_calibrated(shop, monkeypatch):
    """The budgets of a large history, applied to a small one."""
    monkeypatch.setattr(fitting, "_MAX_REGRESSION_ENTRIES", 3_000)
    monkeypatch.setattr(fitting, "_MAX_TREE_ENTRIES", 1_000)
    shop.rebuild()
    answer = shop.predict(["alloy: iron", "thin wall", "boss", "rib", "slot"], {"weight": 5})

    assert risk_of(answer, "misrun").probability == pytest.approx(0.8, abs=0.15)
    assert risk_of(answer, "dent").probability == pytest.approx(0.1, abs=0.07)


def test_stacking_finds_the_mixture_behind_the_truth():
    rng = np.random.default_rng(0)
    predictions = rng.random((20_000, 3, 2))
    truth = rng.random((20_000, 2)) < np.array([0.7, 0, 0.3]) @ predictions

    assert fitting.stacking_weights(predictions, truth, np.full(3, 1 / 3)) == pytest.approx([0.7, 0, 0.3], abs=0.02)


def test_taking_ragged_rows_agrees_with_lists():
    rng = np.random.default_rng(0)
    rows = [rng.integers(9, size=size).tolist() for size in rng.integers(4, size=30)]
    for chosen in (rng.integers(30, size=50), np.empty(0, np.int32)):
        taken = Ragged(np.cumsum([0, *map(len, rows)]), np.concatenate(rows).astype(np.int32)).take(chosen)
        assert [taken.row(place).tolist() for place in range(taken.height)] == [rows[row] for row in chosen]
