"""The defects to expect of a design."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cbr.postmortem.operations import PostmortemOperations
from cbr.predict.results import Fitted, LabelledPrediction, Prediction, PredictionBatch, WhatIf
from cbr.question import BatchQuery, answer_each, asked_design, given_measures
from memory import limits
from memory.records import check_features

if TYPE_CHECKING:
    import pandas as pd

    from cbr.predict.model import RiskPredictor

RISKS_PER_BATCH = 200_000
MAX_MODES = 200


class PredictOperations(PostmortemOperations):
    def predict(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        limit: int | None = None,
    ) -> Prediction:
        """The risk of every defect, or of the `limit` likeliest, with its evidence and cures.

        The design is given by its features, its measures, or a stored `part`, which is left out of the evidence.
        """
        from cbr.predict.prediction import predict

        if limit is not None:
            limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        design = asked_design(self._store, features, measures, part).required()
        return predict(self._predictor(), design, limit)

    def predict_batch(self, queries: Sequence[BatchQuery], limit: int = 10) -> PredictionBatch:
        """`predict` for many designs, in order. Each is a dict with `features`, `measures` or `part`, and a `label`."""
        limits.check_count("queries", queries, limits.BATCH)
        limits.check_whole("limit", limit, 1, min(limits.PAGE_SIZE, RISKS_PER_BATCH // max(len(queries), 1)))
        answers = answer_each(queries, lambda **design: self.predict(**design, limit=limit))
        return PredictionBatch(tuple(LabelledPrediction(*labelled) for labelled in answers))

    def what_if(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        add: Sequence[str] | None = None,
        remove: Sequence[str] | None = None,
        resize: Mapping[str, float] | None = None,
    ) -> WhatIf:
        """How each risk differs if features are added or removed, or measures changed; and suggested changes.

        To swap, `add` one feature and `remove` another. Adding `alloy: A356` replaces the design's alloy by itself.
        """
        from cbr.predict.what_if import what_if

        changes = (
            check_features(add, "add"),
            check_features(remove, "remove"),
            given_measures(self._store, resize, "resize"),
        )
        design = asked_design(self._store, features, measures, part).required()
        return what_if(self._predictor(), design, *changes)

    def fmea(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        risks: int = 20,
    ) -> "pd.DataFrame":
        """A design's likeliest `risks` as FMEA rows: failure mode, cause, occurrence, recommended action, evidence."""
        from cbr.predict.fmea import fmea_table

        prediction = self.predict(features, measures, part=part, limit=limits.check_whole("risks", risks, 1, MAX_MODES))
        return fmea_table(prediction, lambda defect: self.postmortem(defect, features, measures, part=part))

    def evaluate(self) -> "pd.DataFrame":
        """Backtest predictions and cures on this history: by date if there are dates, never on a copy of a design.

        Each defect has its `skill` over the base rate, calibration, precision, recall and a `verdict`. The figures
        for all defects together, and for the `cures`, are in `attrs`.
        """
        from cbr.predict.evaluation import EVALUATION

        return self._cache.table(EVALUATION)

    def refit(self) -> Fitted:
        """Bring the risk model up to date now. Left alone, it catches up in the background."""
        from cbr.predict.model import RISK_MODEL

        model = self._cache.refresh(RISK_MODEL)
        return Fitted(len(model), len(model.learned.defects) if model.learned else 0, model.blend)

    def refit_apart(self) -> bool:
        """For a program about to end: if a model that it used is behind, start a process to refit it, and say so."""
        return self._cache.refresher.detach()

    def _predictor(self) -> "RiskPredictor":
        from cbr.predict.model import RISK_MODEL, RiskPredictor
        from memory.episodes.history import HISTORY

        model = self._cache.entry(RISK_MODEL)
        return RiskPredictor(self._cache.get(HISTORY), model.value, model.lag)
