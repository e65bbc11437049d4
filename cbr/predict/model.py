"""A fitted risk model, and how it predicts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.forest import Forest
from cbr.predict.inputs import Encoder
from memory.derived.cache import Derived, Source
from memory.designs import Flags, Floats, Ints, word_hashes
from memory.episodes.history import HISTORY, CastingHistory

MIN_CASES = 12  # with fewer, a fold of the cross-validation has almost nothing to learn from
VOTES_ALONE = np.array([0.5, 0.5, 0.0])
"""The weight of each vote until cross-validation can choose it."""


def can_learn(history: CastingHistory) -> bool:
    described = bool(history.index.spellings or history.index.measures)
    return described and len(history) >= MIN_CASES and bool(history.defect_counts.max(initial=0) > 1)


@dataclass(frozen=True, eq=False)
class Learned:
    """The risk of each of `defects` (keys) is the weighted sum of the votes, the regressions and the forest.

    `coefficients` has the shape (inputs + 1, regressions, defects), with the intercepts last. `effects` are one
    regression's coefficients where the plain counts confirm them, and else 0.
    """

    encoder: Encoder
    defects: list[str]
    vote_weights: Floats
    regression_weights: Floats
    coefficients: NDArray[np.float32]
    forest: Forest
    effects: NDArray[np.float16]

    def risks(self, row: NDArray[np.float32], votes: Floats) -> Floats:
        used = row.nonzero()[0]
        log_odds = np.einsum("i,ijk", row[used], self.coefficients[used]) + self.coefficients[-1]
        regressions = 0.5 + 0.5 * np.tanh(log_odds / 2)  # the logistic function, in a form that cannot overflow
        return self.vote_weights @ votes + self.regression_weights @ regressions + self.forest.predict(row)


@dataclass(frozen=True, eq=False)
class RiskModel:
    """`learned` is None for a very short history. `hashes` and `aliases` are those of the history that it knows.

    A design whose best match is below `unusual` is further from the history than 98% of its own parts are.
    `rare_weights` blend the votes for a defect that is too rare or too new to be learned.
    `copy_weight` is the weight of each earlier casting of the same design.
    """

    hashes: NDArray[np.uint64]
    aliases: list[dict[str, str]]
    blend: dict[str, float]
    rare_weights: Floats
    learned: Learned | None = None
    unusual: float = 1.0
    copy_weight: float = 0.0

    def __len__(self) -> int:
        return len(self.hashes)


class RiskPredictor(NamedTuple):
    """A model with the present history, which differs from the model's own in `behind` cases."""

    history: CastingHistory
    model: RiskModel
    behind: int = 0

    def risks(self, row: NDArray[np.float32] | None, votes: Floats) -> Floats:
        """The probability of each of the history's defects."""
        risks = self.model.rare_weights @ votes
        if row is not None and row.any() and self.model.learned:  # of a wholly unknown design it has learned nothing
            defects, recorded = self.learned_defects()
            risks[defects[recorded]] = self.model.learned.risks(row, votes[:, defects])[recorded]
        return risks

    def learned_defects(self) -> tuple[Ints, Flags]:
        """The history's number for each learned defect, and whether it is still on record."""

        def find() -> tuple[Ints, Flags]:
            numbers, learned = self.history.log.words["defect"].numbers, self.model.learned
            defects = np.array([numbers.get(key, -1) for key in (learned.defects if learned else ())], np.int64)
            return defects, (defects >= 0) & (self.history.defect_counts[defects] > 0)

        return self.history.memo(self.model, find)


def case_hashes(history: CastingHistory) -> NDArray[np.uint64]:
    """One for each case, sorted. It changes with anything about the case that a model learns from."""
    had, spread = history.case_defects, np.uint64(0x9E3779B97F4A7C15)
    defects = np.bincount(had.owners(), word_hashes(history.log.words["defect"].keys)[had.items], had.height)
    designs = [
        segment.designs.hashes + segment.ids.astype(np.uint64) * spread for segment, _ in history.index.segments()
    ]
    return np.sort((np.concatenate(designs) + defects.astype(np.uint64))[history.index.live])


def learned_aliases(history: CastingHistory) -> list[dict[str, str]]:
    return [dict(history.vocabulary.aliases.get(kind, {})) for kind in ("feature", "defect")]


def _fit(source: Source) -> RiskModel:
    from cbr.predict.fitting import fit_model

    return fit_model(source.get(HISTORY))


def _count_lag(source: Source, model: RiskModel) -> float:
    """The cases that were added, changed or deleted. The votes alone, which need no fit, are never behind."""
    history = source.cache.get(HISTORY)
    if model.aliases != learned_aliases(history):
        return math.inf
    if not model.learned and not can_learn(history):
        return 0
    return max(len(model), len(history)) - len(np.intersect1d(model.hashes, case_hashes(history), assume_unique=True))


# A fit can take half a minute, and a model that knows three quarters of the cases still predicts almost as well.
RISK_MODEL = Derived("risk model", HISTORY.topics, _fit, max_lag=0.25, count_lag=_count_lag)
