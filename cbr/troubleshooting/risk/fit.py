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
from cbr.troubleshooting.risk.model import UNLEARNED, Learned, RiskModel, alias_stamp, can_learn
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
_TRIALS, _RARE_TRIED = 5_000, 300
_ENTRIES, _TREE_ENTRIES = 4_000_000, 600_000
_ENTRIES_BY_DEFECTS = 160_000_000
_WEIGHTS, _LEAF_RATES = 1_000_000, 40_000


class _Tuning(NamedTuple):
    """What cross-validation decides. The defaults serve a history that cannot be split."""

    say: NDArray = _USUAL
    calibration: NDArray = np.zeros(3)
    rare_say: NDArray = UNLEARNED
    unusual: float = 1.0
    copy_say: float = 0.0


def fit_model(history: History) -> RiskModel:
    """Learn from a snapshot. The same records always give the same model."""
    learned, tuning, blend = None, _Tuning(), dict(zip(VOTES, UNLEARNED.tolist(), strict=True))
    if can_learn(history):
        with stage("Learning the risks", _FOLDS + 2) as advance:
            lesson = _Lesson.of(history)
            if trials := _cross_validate(lesson, advance):
                tuning = _tune(lesson, trials)
            learned = _learn(lesson, tuning)
            advance(2)
        blend = {name: round(float(tuning.say[np.array(METHODS) == name].sum()), 3) for name in METHODS}
    blend = {name: share for name, share in blend.items() if share}
    return RiskModel(learned, blend, tuning.unusual, tuning.copy_say, history.stamps, alias_stamp(history))


@dataclass(frozen=True)
class _Lesson:
    """The history as the learners take it. `had` numbers the defects by their place in `defects`.

    `rare` are some of the defects for which there was no room.
    """

    history: History
    encoder: Encoder
    inputs: Inputs
    defects: NDArray[np.int64]
    rare: NDArray[np.int64]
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
        rare = np.array(commonest[len(defects) :: len(commonest) // _RARE_TRIED + 1], np.int64)
        places = np.full(len(keys), -1)
        places[defects] = np.arange(len(defects))
        items = places[history.had.items]
        had = Ragged.from_pairs(history.had.owners()[items >= 0], items[items >= 0], len(designs))
        encoder = Encoder.learn(designs, _WEIGHTS // len(defects))
        return cls(history, encoder, encoder.many(designs), defects, rare, had, per_case, np.random.default_rng(0))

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
    rare_votes: NDArray[np.float32]
    rare_had: NDArray[np.float32]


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
    tried_defects = np.r_[lesson.defects, lesson.rare]
    voted = np.array([votes(known, *voters)[:, tried_defects] for voters in found], np.float32)
    truth = np.array([np.isin(tried_defects, lesson.history.had.row(case)) for case in held_out], np.float32)
    (common_votes, rare_votes), (had, rare_had) = (np.split(t, [len(lesson.defects)], axis=-1) for t in (voted, truth))
    guesses = [common_votes]
    guesses.append(logistic_risks(fit_logistic(*lesson.table(cases), PENALTIES), asked))
    for tried in TRIED:
        rates = (tree.rates[find_leaves(tree.nodes, asked)[:, 0]] for tree in lesson.trees(cases, _TRIAL_TREES, tried))
        guesses.append(np.asarray(sum(rates)) / _TRIAL_TREES)
    best_matches = np.array([max(similarities, default=0.0) for _, similarities in found])
    repeats = np.array([each.cast for each in copies]), np.array([each.had[lesson.defects] for each in copies])
    return _Trials(np.concatenate(guesses, axis=1), had, best_matches, *repeats, rare_votes, rare_had)


def _tune(lesson: _Lesson, trials: _Trials) -> _Tuning:
    new, base = trials.copies[:, 0] == 0, base_rates(lesson.history)[lesson.defects]
    new |= new.mean() < _FEWEST_NEW
    say = choose_blend(trials.guesses[new], trials.had[new], _USUAL)
    blended = say @ trials.guesses
    calibration = fit_calibration(blended[new], base, trials.had[new])
    return _Tuning(
        say,
        calibration,
        choose_blend(trials.rare_votes, trials.rare_had, UNLEARNED) if len(lesson.rare) else UNLEARNED,
        float(np.quantile(trials.best_matches, 0.02)),
        Copies(trials.copies, trials.copies_had).best_say(calibrated(blended, base, calibration), trials.had),
    )


def _learn(lesson: _Lesson, tuning: _Tuning) -> Learned:
    cases, say = np.flatnonzero(lesson.history.cases.live), tuning.say
    inputs, had = lesson.table(cases)
    regressions, chosen = fit_logistic(inputs, had, PENALTIES), say[_REGRESSIONS] > 0
    keys = lesson.history.log.words["defect"].keys
    return Learned(
        lesson.encoder,
        _plant(lesson, cases, say[_REGRESSIONS.stop :].reshape(len(TRIED), -1)),
        [keys[defect] for defect in lesson.defects.tolist()],
        say[: len(VOTES)],
        tuning.rare_say,
        say[_REGRESSIONS][chosen],
        np.ascontiguousarray(regressions[:, chosen]),
        tuning.calibration,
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
