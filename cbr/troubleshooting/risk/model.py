"""A fitted risk model: arrays, and how they answer."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.history import History
from cbr.troubleshooting.risk.blend import calibrated
from cbr.troubleshooting.risk.forest import Forest
from cbr.troubleshooting.risk.inputs import Encoder, Inputs
from cbr.troubleshooting.risk.logistic import WAVES, logistic_risks, waves
from cbr.troubleshooting.risk.vote import base_rates
from memory.search.similarity import Query
from memory.store.derived import Bundle

FEWEST_CASES = 12
UNLEARNED = np.array([0.5, 0.5, 0.0])
"""The say of each vote on a defect that is too rare or too new to be learned, unless trials say otherwise."""


def can_learn(history: History) -> bool:
    return history.cases.count >= FEWEST_CASES and bool(history.affected.max(initial=0) > 1)


def alias_stamp(history: History) -> int:
    """Changes with the aliases that bear on what a model learns."""
    merged = [history.vocabulary.aliases.get(kind, {}) for kind in ("feature", "defect")]
    return history.keep("alias stamp", lambda: zlib.crc32(json.dumps(merged, sort_keys=True).encode()))


@dataclass(frozen=True, eq=False)
class Learned:
    """The risks of `defects` (keys) are the sum of the forest's rates and of the votes and regressions by their say.

    The votes alone answer for other defects, by `rare_say`.
    `effects` (inputs + waves, defects) are one regression's weights where the counts bear them out, and else 0.
    """

    encoder: Encoder
    forest: Forest
    defects: list[str]
    vote_say: NDArray[np.float64]
    rare_say: NDArray[np.float64]
    regression_say: NDArray[np.float64]
    regressions: NDArray[np.float32]
    calibration: NDArray[np.float64]
    effects: NDArray[np.float16]

    def risks(self, inputs: Inputs, votes: NDArray[np.float64], base: NDArray[np.float64]) -> NDArray[np.float64]:
        blended = self.vote_say @ votes + self.regression_say @ logistic_risks(self.regressions, inputs)
        return calibrated(blended + self.forest.risks(inputs), base, self.calibration)[0]

    def drivers(self, inputs: Inputs) -> tuple[list[str], NDArray[np.float32]]:
        """The keys of one design's features; and the log odds that they, then all measures, add for each defect."""
        features = inputs.features.items[1:]
        of_waves = waves(inputs.ranks).T * self.effects[inputs.width :]
        of_measures = of_waves.reshape(len(self.encoder.measures), WAVES, len(self.defects)).sum(axis=1)
        names = [self.encoder.features[feature - 1] for feature in features.tolist()]
        return names, np.concatenate([self.effects[features], of_measures])


_FACTS = ("blend", "unusual", "copy_say", "stamps", "aliases")
_ARRAYS = ("defects", "vote_say", "rare_say", "regression_say", "regressions", "calibration", "effects")


@dataclass(frozen=True, eq=False)
class RiskModel:
    """Nothing is `learned` from a handful of cases. `stamps` and `aliases` are those of the history that it knows.

    A design whose best match is below `unusual` is further from the history than 98% of its own parts are.
    `copy_say` is the say of each earlier casting of the very design that is asked about.
    """

    learned: Learned | None
    blend: dict[str, float]
    unusual: float
    copy_say: float
    stamps: NDArray[np.uint64]
    aliases: int

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        learned = None
        if "defects" in bundle:
            encoder = Encoder(bundle["features"], bundle["measures"], bundle["knots"])
            forest = Forest(*(bundle[name] for name in Forest._fields))
            learned = Learned(encoder, forest, *(bundle[name] for name in _ARRAYS))
        return cls(learned, *(bundle[name] for name in _FACTS))

    def bundle(self) -> Bundle:
        bundle: Bundle = {name: getattr(self, name) for name in _FACTS}
        if learned := self.learned:
            bundle |= {name: getattr(learned.encoder, name) for name in ("features", "measures", "knots")}
            bundle |= learned.forest._asdict() | {name: getattr(learned, name) for name in _ARRAYS}
        return bundle

    def behind(self, history: History) -> int:
        """How many cases have been added, changed or deleted since the fit."""
        same = len(np.intersect1d(self.stamps, history.stamps, assume_unique=True))
        return max(len(self.stamps), len(history.stamps)) - same


@dataclass(frozen=True, eq=False)
class Assessor:
    """A model at work on a history, which may be newer than it is."""

    history: History
    model: RiskModel

    @cached_property
    def behind(self) -> int:
        """A history too short to learn from is answered by votes alone, and those are never behind."""
        return self.model.behind(self.history) if self.model.learned or can_learn(self.history) else 0

    def risks(self, inputs: Inputs | None, votes: NDArray[np.float64]) -> NDArray[np.float64]:
        """The probability of each of the history's defects."""
        risks = (self.model.learned.rare_say if self.model.learned else UNLEARNED) @ votes
        if inputs and self.model.learned:
            defects, recorded = self.learned_defects
            base = base_rates(self.history)[defects] * recorded
            learned = self.model.learned.risks(inputs, votes[:, defects] * recorded, base)
            risks[defects[recorded]] = learned[recorded]
        return risks

    def encode(self, query: Query) -> Inputs | None:
        learned = self.model.learned
        return learned.encoder.one(query.features, query.measures) if learned and self.history.affected.any() else None

    @cached_property
    def learned_defects(self) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The history's number for each learned defect, and whether it is still on record."""
        numbers = self.history.log.words["defect"].numbers
        defects = np.array([numbers.get(key, -1) for key in self.model.learned.defects] if self.model.learned else [])
        return defects, (defects >= 0) & (self.history.affected[defects] > 0)
