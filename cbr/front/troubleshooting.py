"""The defects to expect, and the cures that worked."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from cbr.front.base import Front
from cbr.question import BatchQuery, Design, answer_each, asked_design, given_measures
from cbr.troubleshooting.answers import (
    Alias,
    AliasList,
    DefectList,
    Fitted,
    GraphFormat,
    GraphKind,
    LabelledPrediction,
    Postmortem,
    Prediction,
    PredictionBatch,
    WhatIf,
)
from memory import limits
from memory.errors import InputError
from memory.records import check_conditions, check_features
from memory.store import aliases
from memory.store.episodes import has_episodes
from memory.vocabulary import Kind

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from cbr.troubleshooting.keeper import Keeper

RISKS_PER_BATCH = 200_000
DEFECTS_AT_ONCE = 20
MOST_MODES = 200


class Troubleshooting(Front):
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
        from cbr.troubleshooting.asking import Asked
        from cbr.troubleshooting.prediction import predict

        if limit is not None:
            limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        design = self._design(features, measures, part)
        assessor = self._keeper.assessor()
        return predict(assessor, Asked.of(assessor.history, design), limit)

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
        """How each risk differs if features are added or removed, or measures changed; and changes worth a look.

        To swap, `add` one feature and `remove` another. Adding `alloy: A356` replaces the design's alloy by itself.
        """
        from cbr.troubleshooting.what_if import what_if

        changes = (
            check_features(add, "add"),
            check_features(remove, "remove"),
            given_measures(self._store, resize, "resize"),
        )
        design = self._design(features, measures, part)
        return what_if(self._keeper.assessor(), design, *changes)

    def postmortem(
        self,
        defect: str | Sequence[str],
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        conditions: Mapping[str, float | str] | None = None,
        limit: int = 10,
    ) -> Postmortem:
        """The likely causes of a defect, or of several, and its cures, ranked by similarity and by outcome.

        The design and the `conditions` of the run may be left out. A stored `part`'s own episodes count.
        """
        from cbr.troubleshooting.asking import Asked
        from cbr.troubleshooting.postmortem import postmortem

        given: list = list(defect) if isinstance(defect, list | tuple | set) else [defect]
        limits.check_count("defect", given, DEFECTS_AT_ONCE)
        if not (names := [name for each in given if (name := limits.check_text("defect", each))]):
            raise InputError.at("defect", "name the defect that the casting has")
        limits.check_whole("limit", limit, 1, limits.MATCHES)
        limits.check_count("conditions", conditions or {}, limits.MEASURES)
        run, design = check_conditions(conditions or {}), asked_design(self._store, features, measures, part)
        known = self._keeper.present()
        return postmortem(known.history, known.habits, names, Asked.of(known.history, design), run, limit)

    def fmea(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        risks: int = 20,
    ) -> "pd.DataFrame":
        """A design's likeliest `risks` as FMEA rows: failure mode, cause, occurrence, recommended action, evidence."""
        from cbr.troubleshooting.fmea import fmea_table

        prediction = self.predict(
            features, measures, part=part, limit=limits.check_whole("risks", risks, 1, MOST_MODES)
        )
        return fmea_table(prediction, lambda defect: self.postmortem(defect, features, measures, part=part))

    def evaluate(self) -> "pd.DataFrame":
        """Backtest predictions and cures on this history: by date if there are dates, never on a copy of a design.

        Each defect has its `skill` over the base rate, calibration, precision, recall and a `verdict`. The figures
        for all defects together, and for the `cures`, are in `attrs`.
        """
        from cbr.troubleshooting.evaluation import evaluate
        from cbr.troubleshooting.history import TOPICS, History

        return self._shelf.table("evaluation", TOPICS, None, lambda db: evaluate(History.read(db)))

    def graph(self, kind: GraphKind = "history", *, least: int = 3, depth: int | None = None) -> "nx.DiGraph":
        """The `history` as a graph of features, defects, causes and cures; or the cluster `tree`, down to `depth`.

        A feature is joined to a defect if they went together more than by chance, on at least `least` parts.
        """
        from cbr.troubleshooting.graph import history_graph, tree_graph

        limits.check_choice("kind", kind, get_args(GraphKind))
        limits.check_whole("least", least, 1)
        if kind == "tree":
            root = self.tree()  # type: ignore[attr-defined]
            return tree_graph(root, None if depth is None else limits.check_whole("depth", depth, 0))
        return history_graph(self._keeper.snapshot().history, least)

    def export_graph(
        self, kind: GraphKind = "history", format: GraphFormat = "json", *, least: int = 3, depth: int | None = None
    ) -> bytes:
        """The graph of the `history` or of the cluster `tree`, as GraphML or as networkx's node-link JSON."""
        from cbr.troubleshooting.graph import graph_bytes

        limits.check_choice("format", format, get_args(GraphFormat))
        return graph_bytes(self.graph(kind, least=least, depth=depth), format)

    def defects(self) -> DefectList:
        """The defects on record, commonest first, with their counts and their class in the International Atlas."""
        from cbr.troubleshooting.defects import list_defects

        return list_defects(self._keeper.present().history)

    def aliases(self) -> AliasList:
        """The spellings that are read as others. One that is read as itself is kept apart from its listed synonyms."""
        with self._store.reading() as db:
            return AliasList(tuple(Alias(*alias) for alias in aliases.read_aliases(db)))

    def alias(self, kind: Kind, spelling: str, target: str) -> Alias:
        """Read one `spelling` of a feature, defect, cause or cure as `target`. No record is rewritten."""
        alias = Alias(kind, _check_word(kind, "spelling", spelling), _check_word(kind, "target", target))
        with self._store.writing() as db:
            aliases.add_alias(db, kind, alias.spelling, alias.target)
        return alias

    def unalias(self, kind: Kind, spelling: str) -> Alias:
        """Let a spelling stand for itself again, also where the shipped defect names merge it with another."""
        spelling = _check_word(kind, "spelling", spelling)
        with self._store.writing() as db:
            aliases.remove_alias(db, kind, spelling)
        return Alias(kind, spelling, spelling)

    def refit(self) -> Fitted:
        """Bring the risk model up to date now. Left alone, it catches up in the background."""
        model = self._keeper.renew()
        return Fitted(len(model.stamps), len(model.learned.defects) if model.learned else 0, model.blend)

    def refit_apart(self) -> bool:
        """For a program about to end: if the model is behind, leave a process to refit it. True if one starts."""
        from cbr.troubleshooting.apart import refit_apart

        return self._keeper.is_behind and refit_apart(self._store)

    def _refit(self) -> None:
        with self._store.reading() as db:
            if not has_episodes(db):
                return
        self._keeper.renew(afresh=True)

    @cached_property
    def _keeper(self) -> "Keeper":
        from cbr.troubleshooting.keeper import Keeper

        return Keeper(self._store, self._shelf)

    def _design(self, features: Sequence[str] | None, measures: Mapping[str, float] | None, part: str | None) -> Design:
        return asked_design(self._store, features, measures, part).required()


def _check_word(kind: Kind, field: str, text: str) -> str:
    limits.check_choice("kind", kind, get_args(Kind))
    words = check_features([text], field) if kind == "feature" else [limits.check_text(field, text) or ""]
    if len(words) != 1 or not words[0]:
        raise InputError.at(field, f"must be one {kind}, not {text!r}")
    return words[0]
