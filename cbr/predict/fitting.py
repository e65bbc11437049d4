"""Fitting a risk model with scikit-learn: votes, regressions and forests, weighted by cross-validation (stacking)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression

from cbr.forest import Forest
from cbr.predict.folds import assign_folds, cv_groups
from cbr.predict.inputs import N_COSINES, Encoder
from cbr.predict.model import MIN_CASES, VOTES_ALONE, Learned, RiskModel, can_learn, case_hashes, learned_aliases
from cbr.predict.repeats import Copies
from cbr.predict.vote import N_VOTERS, VOTES, votes
from memory.designs import Flags, Floats, Ints
from memory.episodes.history import CastingHistory
from memory.progress import stage

# These settings were chosen by Brier skill on the risk sets of docs/benchmarks.md and on the sample foundry.
REGRESSIONS: tuple[dict[str, float], ...] = ({"C": 0.5}, {"C": 3, "l1_ratio": 1})
"""A ridge regression, which also says what raises a risk, and a lasso."""
FORESTS = ((0.3, 1), ("sqrt", 3))
"""The inputs tried at each node and the smallest leaf: one detailed forest and one smooth."""
METHODS = np.array([*VOTES, *["logistic regression"] * len(REGRESSIONS), *["forest"] * len(FORESTS)])
_PRIOR_WEIGHTS = np.array([2, 1, 1, 2, 2, 2, 2]) / 12
_PRIOR_STRENGTH = 2.0  # in squared errors, so it matters only while cases are few
_FOLDS, _TRIAL_TREES, _TREES = 3, 15, 60
_MIN_NEW_SHARE = 0.2
"""Weights are chosen on designs that a fold has not seen, unless they are less than this share of its cases."""

# These budgets keep a fit under half a minute for any history; `benchmarks.troubleshooting` times it. An entry is one
# input of one case that is not zero.
_MAX_TESTED = 5_000
_MAX_DEFECTS, _MIN_DEFECTS, _MAX_ENTRIES_BY_DEFECTS = 256, 48, 160_000_000
_MAX_COEFFICIENTS = 1_000_000
_MAX_REGRESSION_ENTRIES = 6_000_000  # of all defects together
_MAX_TREE_ENTRIES, _MAX_LEAF_VALUES = 120_000, 60_000  # of one tree
_TREE_POOL = 10  # a forest's trees draw their samples from this many times the cases of one
_DENSE_FROM = 0.02  # the share of entries from which trees grow faster on a dense table


def fit_model(history: CastingHistory) -> RiskModel:
    """Learn from a snapshot. The same records always give the same model."""
    known = case_hashes(history), learned_aliases(history)
    if not can_learn(history):
        return RiskModel(*known, _shares(VOTES_ALONE), VOTES_ALONE)
    with stage("Learning the risks", _FOLDS + 1) as advance:
        data = _TrainingData.of(history)
        weights, rare_weights, unusual, copy_weight = _PRIOR_WEIGHTS, VOTES_ALONE, 1.0, 0.0
        if trials := _cross_validate(data, advance):
            new = trials.copies[:, 0] == 0
            new |= new.mean() < _MIN_NEW_SHARE
            weights = stacking_weights(trials.predictions[new], trials.truth[new], _PRIOR_WEIGHTS)
            rare_weights = stacking_weights(trials.predictions[:, : len(VOTES)], trials.truth, VOTES_ALONE)
            unusual = float(np.quantile(trials.best_matches, 0.02))
            copy_weight = Copies(trials.copies, trials.copies_had).best_weight(
                weights @ trials.predictions, trials.truth
            )
        return RiskModel(*known, _shares(weights), rare_weights, _fit_all(data, weights), unusual, copy_weight)


def stacking_weights(predictions: NDArray, truth: NDArray, prior: Floats) -> Floats:
    """Non-negative least squares, drawn toward `prior`. `predictions` has the shape (cases, methods, defects).

    The weights sum to 1, so that their blend is a probability: the last row of the system demands it.
    """
    pull, demand = _PRIOR_STRENGTH**0.5, 1e3 * truth.size**0.5
    columns = predictions.transpose(0, 2, 1).reshape(-1, len(prior))
    system = np.vstack([columns, pull * np.eye(len(prior)), np.full(len(prior), demand)])
    weights = nnls(system, np.r_[truth.ravel(), pull * prior, demand])[0]
    return weights / weights.sum()


@dataclass(frozen=True)
class _TrainingData:
    """`inputs` and `truth` have a row for each case, and `truth` a column for each of `defects`."""

    history: CastingHistory
    encoder: Encoder
    defects: Ints
    inputs: csr_array
    truth: Flags
    rng: np.random.Generator

    @classmethod
    def of(cls, history: CastingHistory) -> "_TrainingData":
        designs, keys, counts = history.index.base.designs, history.log.words["defect"].keys, history.defect_counts
        entries = 1 + len(designs.features) + N_COSINES * len(designs.measures) * len(designs)
        commonest = sorted(np.flatnonzero(counts > 1).tolist(), key=lambda defect: (-counts[defect], keys[defect]))
        defects = np.array(commonest[: np.clip(_MAX_ENTRIES_BY_DEFECTS // entries, _MIN_DEFECTS, _MAX_DEFECTS)])
        encoder = Encoder.fit(designs, _MAX_COEFFICIENTS // len(defects))
        truth = history.case_defects.matrix(len(keys))[:, defects].toarray()
        return cls(history, encoder, defects, encoder.encode_all(designs), truth, np.random.default_rng(0))

    def sample(self, cases: Ints, size: float) -> Ints:
        return cases if len(cases) <= size else np.sort(self.rng.choice(cases, int(size), replace=False))

    def cases_within(self, entries: float) -> int:
        return max(int(entries * len(self.truth) / (self.inputs.nnz + 1)), 2 * MIN_CASES)

    def fit_regressions(self, cases: Ints) -> NDArray[np.float32]:
        """The `coefficients` of `Learned`. A large history is sampled by outcome, and weighted back."""
        coefficients = np.zeros((self.inputs.shape[1] + 1, len(REGRESSIONS), len(self.defects)), np.float32)
        room = self.cases_within(_MAX_REGRESSION_ENTRIES / len(self.defects))
        for defect, had in enumerate(self.truth.T):
            positive, negative = cases[had[cases]], cases[~had[cases]]
            coefficients[-1, :, defect] = np.log((len(positive) + 0.5) / (len(negative) + 0.5))
            if not len(positive) or not len(negative):
                continue
            some = self.sample(positive, max(room / 2, room - len(negative)))
            others = self.sample(negative, room - len(some))
            rows, offset = np.r_[some, others], np.log(len(positive) / len(some) * len(others) / len(negative))
            for place, options in enumerate(REGRESSIONS):
                model = LogisticRegression(solver="liblinear", tol=1e-2, random_state=0, **options)
                model.fit(self.inputs[rows], had[rows])
                coefficients[:, place, defect] = np.append(model.coef_, model.intercept_ + offset)
        return coefficients

    def fit_forests(self, cases: Ints, trees: int) -> list[ExtraTreesRegressor]:
        """In a large history each tree gets a sample of its own."""
        size = min(len(cases), self.cases_within(_MAX_TREE_ENTRIES))
        cases = self.sample(cases, _TREE_POOL * size)
        inputs, truth = self.inputs[cases], self.truth[cases] if len(self.defects) > 1 else self.truth[cases, 0]
        inputs = inputs.toarray() if inputs.nnz > _DENSE_FROM * np.prod(inputs.shape) else inputs
        options = {"n_jobs": -1, "random_state": 0} | (
            {"bootstrap": True, "max_samples": size} if size < len(cases) else {}
        )
        smallest = size * len(self.defects) // _MAX_LEAF_VALUES // 2
        forests = (
            ExtraTreesRegressor(trees, max_features=tried, min_samples_leaf=max(leaf, smallest), **options)
            for tried, leaf in FORESTS
        )
        # One thread predicts, since several would add the trees up in varying order.
        return [forest.fit(inputs, truth).set_params(n_jobs=1) for forest in forests]


class _Trials(NamedTuple):
    """For the held-out cases: each method's predictions (cases, METHODS, defects), and what is known of them."""

    predictions: NDArray[np.float32]
    truth: Flags
    best_matches: Floats
    copies: Ints
    copies_had: Ints


def _cross_validate(data: _TrainingData, advance: Callable[[int], None]) -> _Trials | None:
    history = data.history
    folds = assign_folds(history, cv_groups(history, copies=False), _FOLDS)
    trials: list[_Trials] = []
    for fold in range(_FOLDS):
        held_out, known = np.flatnonzero(folds == fold), history.index.live & (folds != fold)
        if len(held_out) and known.sum() > 1 and sum(len(trial.truth) for trial in trials) < _MAX_TESTED:
            trials.append(_try(data, history.only(known, history.log.live), data.sample(held_out, _MAX_TESTED)))
        advance(1)
    return _Trials(*map(np.concatenate, zip(*trials, strict=True))) if trials else None


def _try(data: _TrainingData, known: CastingHistory, held_out: Ints) -> _Trials:
    cases, inputs = np.flatnonzero(known.index.live), data.inputs[held_out]
    queries = [known.index.query_of(case) for case in held_out.tolist()]
    found = [known.index.search(query, N_VOTERS) for query in queries]
    copies = [Copies.among(known, query, *voters) for query, voters in zip(queries, found, strict=True)]
    predictions = [
        *np.stack([votes(known, *voters)[:, data.defects] for voters in found], axis=1),
        *(expit(inputs @ each[:-1] + each[-1]) for each in data.fit_regressions(cases).transpose(1, 0, 2)),
        *(forest.predict(inputs).reshape(len(held_out), -1) for forest in data.fit_forests(cases, _TRIAL_TREES)),
    ]
    best_matches = np.array([max(similarities, default=0.0) for _, similarities in found])
    repeats = np.array([each.cast for each in copies]), np.array([each.had[data.defects] for each in copies])
    return _Trials(np.stack(predictions, axis=1, dtype=np.float32), data.truth[held_out], best_matches, *repeats)


def _fit_all(data: _TrainingData, weights: Floats) -> Learned:
    cases, keys = np.flatnonzero(data.history.index.live), data.history.log.words["defect"].keys
    of_votes, of_regressions, of_forests = np.split(weights, [len(VOTES), -len(FORESTS)])
    coefficients, forest = data.fit_regressions(cases), Forest.export(data.fit_forests(cases, _TREES), of_forests)
    effects = coefficients[:-1, 0] * _is_confirmed(data.inputs[cases], data.truth[cases], len(data.encoder.features))
    defects = [keys[defect] for defect in data.defects.tolist()]
    return Learned(data.encoder, defects, of_votes, of_regressions, coefficients, forest, effects.astype(np.float16))


def _is_confirmed(inputs: csr_array, truth: Flags, features: int) -> Flags:
    """Whether each input goes with each defect by more than chance would give among so many inputs."""
    rates, sums = truth.mean(axis=0), inputs.sum(axis=0)
    spread = np.maximum(inputs.power(2).sum(axis=0) - sums * sums / len(truth), 0)
    excess = inputs.T @ truth - np.outer(sums, rates)
    excess[features:] = np.abs(excess[features:])
    # Less 1, since a single case proves nothing, however rare the feature and the defect.
    return excess - 1 > np.sqrt(np.outer(spread, rates * (1 - rates)) * max(np.log(len(sums) + 1), 2))


def _shares(weights: Floats) -> dict[str, float]:
    shares = {str(name): round(float(weights[METHODS[: len(weights)] == name].sum()), 3) for name in METHODS}
    return {name: share for name, share in shares.items() if share}
