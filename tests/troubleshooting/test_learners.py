"""The compiled learners against plain ones."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cbr.troubleshooting.ragged import Ragged
from cbr.troubleshooting.risk.blend import choose_blend
from cbr.troubleshooting.risk.forest import Forest, Tree, find_leaves, grow_trees
from cbr.troubleshooting.risk.inputs import Inputs
from cbr.troubleshooting.risk.logistic import Penalty, design_matrix, fit_logistic, logistic_risks


def lesson(seed, cases=300, defects=18):
    rng = np.random.default_rng(seed)
    present = np.c_[np.ones(cases), rng.random((cases, 9)) < 0.3]
    ranks = rng.random((cases, 2), np.float32)
    odds = present @ rng.normal(size=(10, defects)) + 2 * ranks[:, :1] - 2
    ranks[rng.random(ranks.shape) < 0.1] = np.nan
    had = (rng.random(odds.shape) < 1 / (1 + np.exp(-odds))).astype(np.float32)
    return Inputs(Ragged.from_pairs(*np.nonzero(present), cases), ranks, 10), had


def trees(inputs, had, **options):
    defaults = {"count": 3, "tried": 0.3, "smoothings": [0], "most_cases": len(had), "most_leaves": 40}
    defects, rng = Ragged.from_pairs(*np.nonzero(had), len(had)), np.random.default_rng(0)
    return list(grow_trees(inputs, defects, had.shape[1], rng=rng, **defaults | options))


def test_ridge_regression_agrees_with_scikit_learn():
    inputs, had = lesson(0)
    ours = logistic_risks(fit_logistic(inputs, had, [Penalty(0, 20), Penalty(0, 2)]), inputs)[:, 1]
    table = design_matrix(inputs).toarray()[:, 1:]
    theirs = [LogisticRegression(C=1 / 2, tol=1e-6).fit(table, column).predict_proba(table)[:, 1] for column in had.T]

    assert np.abs(ours - np.transpose(theirs)).mean() < 0.005


def test_the_lasso_leaves_at_zero_only_weights_that_are_not_worth_their_penalty():
    inputs, had = lesson(1)
    weights = fit_logistic(inputs, had, [Penalty(6, 0.01)])
    slopes = (design_matrix(inputs).T @ (had - logistic_risks(weights, inputs)[:, 0]))[1:]
    unused = weights[1:, 0] == 0

    assert 0.2 < unused.mean() < 0.9
    assert np.abs(slopes[unused]).max() < 6.5
    assert slopes[~unused] == pytest.approx(6 * np.sign(weights[1:, 0][~unused]), abs=0.6)


@pytest.mark.parametrize("seed", range(3))
def test_a_leaf_holds_the_rates_of_the_cases_that_a_plain_walk_brings_to_it(seed):
    inputs, had = lesson(seed)

    def walk(nodes, case):
        test, onward, threshold, blank = nodes[0].tolist()
        while test:
            rank = inputs.ranks[case, test - 10] if test >= 10 else None
            side = test in inputs.features.row(case) if rank is None else blank if np.isnan(rank) else rank > threshold
            test, onward, threshold, blank = nodes[onward + int(side)].tolist()
        return onward

    grown, risks = trees(inputs, had), 0
    for tree in grown:
        leaves = np.array([walk(tree.nodes, case) for case in range(len(had))])
        assert find_leaves(tree.nodes, inputs)[:, 0].tolist() == leaves.tolist()
        assert np.bincount(leaves).min() >= 300 / 40
        assert tree.rates[:, 0] == pytest.approx(np.array([had[leaves == n].mean(0) for n in range(len(tree.rates))]))
        risks += tree.rates[leaves, 0] / len(grown)
    forest = Forest.join([Tree(tree.nodes, tree.rates.astype(np.float16)) for tree in grown])
    assert forest.risks(inputs) == pytest.approx(risks, abs=1e-3)


def test_a_tree_that_tries_every_feature_takes_the_best():
    inputs, had = lesson(4)
    present = inputs.features.dense(10) > 0
    errors = [sum(had[side].var(0).sum() * side.sum() for side in (has, ~has)) for has in present.T[1:]]
    tree = trees(inputs._replace(ranks=inputs.ranks[:, :0]), had, tried=1.0)[0]

    assert tree.nodes["test"][0] == 1 + np.argmin(errors)


def test_the_blend_finds_the_mixture_behind_the_truth():
    rng = np.random.default_rng(0)
    guesses = rng.random((20_000, 3, 2))
    had = rng.random((20_000, 2)) < np.array([0.7, 0, 0.3]) @ guesses

    assert choose_blend(guesses, had, np.full(3, 1 / 3)) == pytest.approx([0.7, 0, 0.3], abs=0.02)


def test_taking_ragged_rows_agrees_with_lists():
    rng = np.random.default_rng(0)
    rows = [rng.integers(9, size=size).tolist() for size in rng.integers(4, size=30)]
    for chosen in (rng.integers(30, size=50), np.empty(0, np.int32)):
        taken = Ragged.of(rows).take(chosen)
        assert [taken.row(place).tolist() for place in range(taken.height)] == [rows[row] for row in chosen]
