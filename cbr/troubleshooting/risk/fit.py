"""Fitting a risk model: every method is cross-validated, and those that earn a say are fitted to all cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.folds import deal, kin
from cbr.troubleshooting.history import History
from cbr.troubleshooting.ragged import Ragged
from cbr.troubleshooting.risk.blend import calibrated, choose_blend, fit_calibration
from cbr.troubleshooting.risk.forest import Forest, Tree, find_leaves, grow_trees
from cbr.troubleshooting.risk.inputs import Encoder, Inputs
from cbr.troubleshooting.risk.logistic import WAVES, Penalty, design_matrix, fit_logistic, logistic_risks
from cbr.troubleshooting.risk.model import Learned, RiskModel, alias_stamp, can_learn
from cbr.troubleshooting.risk.repeats import Copies
from cbr.troubleshooting.risk.vote import VOTERS, VOTES, base_rates, votes
from memory.progress import stage

PENALTIES = (Penalty(0, 40), Penalty(0, 4), Penalty(0, 0.3), Penalty(3, 0.5), Penalty(0.5, 0.05))
EXPLAINING = 1
"""The penalty of the regression that says which features raise a risk."""
TRIED = (0.1, 0.4)
SMOOTHINGS = (0.1, 3.0, 50.0)
METHODS = (*VOTES, *["logistic regression"] * len(PENALTIES), *["forest"] * (len(TRIED) * len(SMOOTHINGS)))
_USUAL = np.array([2, 1, 1, *[0, 1, 3, 0, 2], *[2, 2, 0, 2, 2, 0]]) / 18
_REGRESSIONS = slice(len(VOTES), len(VOTES) + len(PENALTIES))

_FOLDS, _TRIAL_TREES, _TREES = 5, 30, 200
_FEWEST_NEW = 0.2
"""The blend is chosen on designs that a fold had not seen, unless they are less than this share: then repeats are
what the shop asks about."""

# Budgets, which bound the time and the model's size whatever the history's.
_TRIALS = 5_000
_ENTRIES, _TREE_ENTRIES = 4_000_000, 600_000
_ENTRIES_BY_DEFECTS = 160_000_000
_WEIGHTS, _LEAF_RATES = 1_000_000, 40_000


def fit_model(history: History) -> RiskModel:
    """Learn from a snapshot. The same records always give the same model."""
    known = history.stamps, alias_stamp(history)
    if not can_learn(history):
        return RiskModel(None, {VOTES[0]: 0.5, VOTES[1]: 0.5}, 1.0, 0.0, *known)
    with stage("Learning the risks", _FOLDS + 2) as advance:
        lesson = _Lesson.of(history)
        trials = _cross_validate(lesson, advance)
        say: NDArray = _USUAL
        calibration: NDArray = np.zeros(3)
        unusual, copy_say = 1.0, 0.0
        if trials:
            new, base = trials.copies[:, 0] == 0, base_rates(history)[lesson.defects]
            new |= new.mean() < _FEWEST_NEW
            say = choose_blend(trials.guesses[new], trials.had[new], _USUAL)
            blended = say @ trials.guesses
            calibration = fit_calibration(blended[new], base, trials.had[new])
            copies = Copies(trials.copies, trials.copies_had)
            copy_say = copies.best_say(calibrated(blended, base, calibration), trials.had)
            unusual = float(np.quantile(trials.best_matches, 0.02))
        learned = _learn(lesson, say, calibration)
        advance(2)
    blend = {name: round(float(say[np.array(METHODS) == name].sum()), 3) for name in METHODS}
    return RiskModel(learned, {name: share for name, share in blend.items() if share}, unusual, copy_say, *known)


@dataclass(frozen=True)
class _Lesson:
    """The history as the learners take it. `had` numbers the defects by their place in `defects`."""

    history: History
    encoder: Encoder
    inputs: Inputs
    defects: NDArray[np.int64]
    had: Ragged
    entries_per_case: float
    rng: np.random.Generator

    @classmethod
    def of(cls, history: History) -> "_Lesson":
        ((designs, _),) = history.cases.blocks
        per_case = 1 + len(designs.features) / len(designs) + WAVES * len(designs.measures)
        room = np.clip(_ENTRIES_BY_DEFECTS // min(per_case * history.cases.count, _ENTRIES), 48, 256)
        keys, affected = history.log.words["defect"].keys, history.affected
        commonest = sorted(np.flatnonzero(affected > 1).tolist(), key=lambda d: (-affected[d], keys[d]))
        defects = np.array(commonest[: int(room)])
        places = np.full(len(keys), -1)
        places[defects] = np.arange(len(defects))
        items = places[history.had.items]
        had = Ragged.from_pairs(history.had.owners()[items >= 0], items[items >= 0], len(designs))
        encoder = Encoder.learn(designs, _WEIGHTS // len(defects))
        return cls(history, encoder, encoder.many(designs), defects, had, per_case, np.random.default_rng(0))

    def sample(self, cases: NDArray[np.int64], most: float) -> NDArray[np.int64]:
        return cases if len(cases) <= most else np.sort(self.rng.choice(cases, int(most), replace=False))

    def table(self, cases: NDArray[np.int64]) -> tuple[Inputs, NDArray[np.float32]]:
        cases = self.sample(cases, min(_ENTRIES / self.entries_per_case, 200_000))
        return self.inputs.take(cases), self.had.take(cases).dense(len(self.defects))

    def trees(self, cases: NDArray[np.int64], count: int, tried: float) -> Iterator[Tree]:
        return grow_trees(
            self.inputs.take(cases),
            self.had.take(cases),
            len(self.defects),
            count=count,
            tried=tried,
            smoothings=SMOOTHINGS,
            most_cases=int(min(0.85 * len(cases) + 1, _TREE_ENTRIES / self.entries_per_case)),
            most_leaves=max(_LEAF_RATES // len(self.defects), 1_500),
            rng=self.rng,
        )


class _Trials(NamedTuple):
    """For cases that were held out: each method's guesses (cases, METHODS, defects), the truth, and their copies."""

    guesses: NDArray[np.float32]
    had: NDArray[np.float32]
    best_matches: NDArray[np.float64]
    copies: NDArray[np.int64]
    copies_had: NDArray[np.int64]


def _cross_validate(lesson: _Lesson, advance: Callable[[int], None]) -> _Trials | None:
    history = lesson.history
    dealt = deal(history, kin(history, copies=False), _FOLDS)
    trials: list[_Trials] = []
    for fold in range(_FOLDS):
        held_out, known = np.flatnonzero(dealt == fold), history.cases.live & (dealt != fold)
        if len(held_out) and known.sum() > 1 and sum(len(trial.had) for trial in trials) < _TRIALS:
            trials.append(_try(lesson, history.only(known, history.log.live), lesson.sample(held_out, _TRIALS)))
        advance(1)
    return _Trials(*map(np.concatenate, zip(*trials, strict=True))) if trials else None


def _try(lesson: _Lesson, known: History, held_out: NDArray[np.int64]) -> _Trials:
    cases, asked = np.flatnonzero(known.cases.live), lesson.inputs.take(held_out)
    queries = [known.cases.query_of(case) for case in held_out.tolist()]
    found = [known.cases.nearest(query, VOTERS) for query in queries]
    copies = [Copies.among(known, query, *voters) for query, voters in zip(queries, found, strict=True)]
    guesses = [np.array([votes(known, *voters)[:, lesson.defects] for voters in found], np.float32)]
    guesses.append(logistic_risks(fit_logistic(*lesson.table(cases), PENALTIES), asked))
    for tried in TRIED:
        rates = (tree.rates[find_leaves(tree.nodes, asked)[:, 0]] for tree in lesson.trees(cases, _TRIAL_TREES, tried))
        guesses.append(np.asarray(sum(rates)) / _TRIAL_TREES)
    best_matches = np.array([max(similarities, default=0.0) for _, similarities in found])
    had = lesson.had.take(held_out).dense(len(lesson.defects))
    repeats = np.array([each.cast for each in copies]), np.array([each.had[lesson.defects] for each in copies])
    return _Trials(np.concatenate(guesses, axis=1), had, best_matches, *repeats)


def _learn(lesson: _Lesson, say: NDArray[np.float64], calibration: NDArray[np.float64]) -> Learned:
    cases = np.flatnonzero(lesson.history.cases.live)
    inputs, had = lesson.table(cases)
    regressions, chosen = fit_logistic(inputs, had, PENALTIES), say[_REGRESSIONS] > 0
    keys = lesson.history.log.words["defect"].keys
    return Learned(
        lesson.encoder,
        _plant(lesson, cases, say[_REGRESSIONS.stop :].reshape(len(TRIED), -1)),
        [keys[defect] for defect in lesson.defects.tolist()],
        say[: len(VOTES)],
        say[_REGRESSIONS][chosen],
        np.ascontiguousarray(regressions[:, chosen]),
        calibration,
        (regressions[:, EXPLAINING] * _borne_out(inputs, had)).astype(np.float16),
    )


def _plant(lesson: _Lesson, cases: NDArray[np.int64], say: NDArray[np.float64]) -> Forest:
    """One forest, with trees of each kind in proportion to their say, and each smoothing's worked into the leaves."""
    counts = np.ceil(say.sum(axis=1) * _TREES).astype(int) if say.any() else np.ones(len(TRIED), int)
    return Forest.join(
        [
            Tree(tree.nodes, (shares[None] * (counts.sum() / count) @ tree.rates).astype(np.float16))
            for tried, shares, count in zip(TRIED, say, counts.tolist(), strict=True)
            for tree in lesson.trees(cases, count, tried)
        ]
    )


def _borne_out(inputs: Inputs, had: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether each input goes with each defect by more than chance would bring among so many inputs."""
    matrix = design_matrix(inputs)
    rates, sums = had.mean(axis=0), matrix.sum(axis=0)
    spread = np.maximum(matrix.power(2).sum(axis=0) - sums * sums / len(had), 0)
    excess = matrix.T @ had - np.outer(sums, rates)
    excess[inputs.width :] = np.abs(excess[inputs.width :])
    # Less 1, since a single case proves nothing, however rare the feature and the defect.
    return excess - 1 > np.sqrt(np.outer(spread, rates * (1 - rates)) * max(np.log(matrix.shape[1]), 2))
