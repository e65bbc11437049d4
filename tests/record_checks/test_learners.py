import numpy as np
import pytest
from scipy.sparse import csr_array

from cbr.record_checks.comparison import idf_weights, unit_rows
from cbr.record_checks.neighbours import NEIGHBOURS, NeighbourSearch
from cbr.record_checks.regression import fit_spreads, robust_ridge


def test_the_line_is_not_pulled_by_gross_errors():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(400, 2))
    target = inputs @ [2, -1] + rng.normal(0, 0.05, 400)
    target[:40] += 8 * inputs[:40, 0]
    assert robust_ridge(inputs, target, np.full(2, 0.01)) == pytest.approx([2, -1], abs=0.02)


def test_spreads_follow_the_clue_that_tells_and_not_the_other():
    rng = np.random.default_rng(0)
    clues = rng.lognormal(0, 0.7, (4000, 2))
    true = 0.2 * clues[:, 0]
    assert fit_spreads(true * rng.standard_t(3, 4000), clues, [0.2, 0.2], 1) == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize(("count", "least_found"), [(2, 1), (40, 1), (1500, 0.9)])
def test_neighbours_agree_with_a_plain_scan(count, least_found):
    rng = np.random.default_rng(count)
    points, features = rng.normal(size=(count, 3)), rng.random((count, 8)) < 0.3
    traits = unit_rows(csr_array(features.astype(float)), idf_weights(features.sum(axis=0), count))
    whole = np.hstack([points, traits.toarray()])
    plain = ((whole[:, None] - whole) ** 2).sum(axis=2) + np.diag(np.full(count, np.inf))

    near = NeighbourSearch(traits).neighbours(points)

    assert near.rows.shape == (count, min(NEIGHBOURS, count - 1))
    assert near.distances == pytest.approx(np.take_along_axis(plain, near.rows, 1))
    assert (
        np.mean(
            [
                np.isin(best, found).mean()
                for best, found in zip(plain.argsort()[:, : min(5, count - 1)], near.rows, strict=True)
            ]
        )
        >= least_found
    )
