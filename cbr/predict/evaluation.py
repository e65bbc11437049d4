"""A backtest of predictions and cures on the shop's own history."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.formatting import counted
from cbr.postmortem.counts import best, count_episodes
from cbr.postmortem.neighbours import nearest_episodes
from cbr.postmortem.ranking import CureRanking
from cbr.predict.folds import assign_folds, cv_groups, timeline
from cbr.predict.model import RiskPredictor
from cbr.predict.prediction import estimate
from cbr.predict.vote import base_rates
from memory.derived.cache import Derived, Source
from memory.episodes.history import HISTORY, CastingHistory
from memory.episodes.log import FAILED, NONE
from memory.progress import stage

COLUMNS = [
    *("defect", "parts", "tested", "predicted", "observed", "skill", "skill_low"),
    *("calibration_error", "precision", "recall", "predictable", "verdict"),
]
_ROUNDS = 3
_MAX_TESTED, _MAX_RISKS = 5_000, 4_000_000
"""Cases in one round, and cases × defects."""
_MIN_PARTS = 5
"""Different designs with a defect, and without it, that a verdict needs."""
_BANDS = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1])


class Split(NamedTuple):
    known: CastingHistory
    tested: NDArray[np.int64]


def evaluate(source: Source) -> pd.DataFrame:
    """A row for each defect."""
    from cbr.predict.fitting import fit_model  # scikit-learn is slow to load, and a stored answer does not need it

    history = source.get(HISTORY)
    by_date = splits_by_date(history) if len(history) else []
    splits = by_date or splits_by_block(history)
    risks, bases, had = ([np.empty((0, len(history.defect_names)), np.float32)] for _ in range(3))
    cures: Counter[str] = Counter()
    designs: list[int] = []
    groups = cv_groups(history, copies=True) if splits else np.empty(0, np.int64)
    with stage("Backtesting", len(splits)) as advance:
        for known, tested in splits:
            most = max(min(_MAX_TESTED, _MAX_RISKS // max(len(history.defect_names), 1)), 1)
            tested = tested[:: -(-len(tested) // most)]
            predictor = RiskPredictor(known, fit_model(known))
            queries = map(history.index.query_of, tested.tolist())
            risks.append(np.array([estimate(predictor, query).risks for query in queries], np.float32))
            bases.append(np.broadcast_to(base_rates(known).astype(np.float32), risks[-1].shape))
            had.append(history.case_defects.take(tested).matrix(len(history.defect_names)).toarray())
            designs += groups[tested].tolist()
            cures += _try_cures(history, known, tested)
            advance(1)
    risk, base, truth = map(np.concatenate, (risks, bases, had))
    design = np.array(designs, np.int64)
    rows = [
        _score(history.defect_names[d], history.defect_counts.item(d), risk[:, d], base[:, d], truth[:, d], design)
        for d in np.flatnonzero(history.defect_counts).tolist()
    ]
    table = pd.DataFrame(sorted(rows, key=lambda row: (-row["parts"], row["defect"])), columns=COLUMNS)
    table.attrs = {
        "split": "date" if by_date else "blocks",
        "cases": len(history),
        "tested": len(truth),
        "skill": _skill(risk, base, truth, design)[0],
        "calibration": _bands(risk[:, history.defect_counts > 0].ravel(), truth[:, history.defect_counts > 0].ravel()),
        "cures": {"asked": cures["asked"]}
        | {way: _ratio(cures[way], cures["asked"]) for way in ("first_three", "commonest_three")},
        "notes": _notes(history, bool(by_date), base, truth, cures["asked"]),
    }
    return table


EVALUATION = Derived("evaluation", HISTORY.topics, evaluate)


def splits_by_date(history: CastingHistory) -> list[Split]:
    """The later half of the history in turns, each predicted from what was known before it; none without dates."""
    if 2 * (history.first_days[~history.sound] != NONE).sum() <= (~history.sound).sum():
        return []
    days, groups = timeline(history), cv_groups(history, copies=True)
    first = np.full(groups.max() + 1, days.max())
    np.minimum.at(first, groups, days)
    cuts = np.quantile(first, np.linspace(0.5, 1, _ROUNDS + 1)[:-1], method="higher").tolist()
    return [
        Split(history.only(days < start, history.log.day < start), tested)
        for start, end in zip(cuts, [*cuts[1:], np.inf], strict=True)
        # A design that was cast before the cut is tested in none of its later copies.
        if (days < start).any() and len(tested := np.flatnonzero((start <= first[groups]) & (first[groups] < end)))
    ]


def splits_by_block(history: CastingHistory) -> list[Split]:
    folds = assign_folds(history, cv_groups(history, copies=True), _ROUNDS) if len(history) else np.empty(0)
    return [
        Split(history.only(folds != fold, history.log.live), np.flatnonzero(folds == fold))
        for fold in range(_ROUNDS)
        if 0 < (folds == fold).sum() < len(folds)
    ]


def _try_cures(history: CastingHistory, known: CastingHistory, tested: NDArray[np.int64]) -> Counter[str]:
    """For each cure that was applied and did not fail, where the defect had been seen: was it among the first three?"""
    log, hits = history.log, Counter[str]()
    rows = history.episodes_by_case.take(tested).items
    rows = rows[(log.cure[rows] != NONE) & (log.outcome[rows] != FAILED)]
    for row in rows[:: len(rows) // _MAX_TESTED + 1].tolist():
        defects, query = [log.defect.item(row)], history.index.query_of(log.case.item(row))
        if len((counts := count_episodes(known, defects, "cure")).keys):
            near = nearest_episodes(known, defects, query)
            scores = CureRanking(counts, near).scores
            hits["asked"] += 1
            hits["first_three"] += log.cure[row] in counts.keys[best(scores, 3)]
            hits["commonest_three"] += log.cure[row] in counts.keys[best(counts.totals, 3)]
    return hits


def _score(defect: str, parts: int, risk: NDArray, base: NDArray, truth: NDArray, design: NDArray) -> dict[str, Any]:
    positives, (skill, low) = int(truth.sum()), _skill(risk, base, truth, design)
    flagged = (risk >= np.minimum(2 * base, np.maximum(0.5, base))) & (risk > 0)
    found = int(truth[flagged].sum())
    enough = min(len(np.unique(design[truth == outcome])) for outcome in (0, 1)) >= _MIN_PARTS
    predictable = enough and low is not None and low > 0
    if predictable:
        verdict = "predicted better than by its base rate"
    elif not enough:
        verdict = "too few cases to tell: go by the base rate"
    else:
        verdict = "the history cannot predict it: go by the base rate"
    gaps = sum(band["cases"] * abs(band["predicted"] - band["observed"]) for band in _bands(risk, truth))
    figures = (
        *(defect, parts, positives, _ratio(risk.sum(), len(risk)), _ratio(positives, len(truth)), skill, low),
        *(_ratio(gaps, len(risk)), _ratio(found, flagged.sum()), _ratio(found, positives), predictable, verdict),
    )
    return dict(zip(COLUMNS, figures, strict=True))


def _skill(risk: NDArray, base: NDArray, truth: NDArray, design: NDArray) -> tuple[float | None, float | None]:
    """The share of the base rate's squared error that is saved, and its lower bound with 95%.

    The copies of a `design` share its luck, so the bound counts them as one case.
    """
    if not truth.any():
        return None, None
    ours, plain = (
        np.square(guess - truth, dtype=np.float64).reshape(len(truth), -1).sum(axis=1) for guess in (risk, base)
    )
    left = ours.sum() / plain.sum()
    error = np.sqrt(np.square(np.bincount(design, ours - left * plain)).sum()) / plain.sum()
    return float(1 - left), float(1 - left - 1.645 * error)


def _bands(risk: NDArray, truth: NDArray) -> list[dict[str, float]]:
    """Risks of about one size, beside how often the defect then came."""
    band = np.searchsorted(_BANDS[1:-1], risk, side="right")
    cases, predicted, observed = (np.bincount(band, weights).tolist() for weights in (None, risk, truth))
    return [
        {"low": low, "high": high, "cases": count, "predicted": total / count, "observed": came / count}
        for low, high, count, total, came in zip(
            _BANDS.tolist(), _BANDS[1:].tolist(), cases, predicted, observed, strict=False
        )
        if count
    ]


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _notes(history: CastingHistory, by_date: bool, base: NDArray, truth: NDArray, cures: int) -> list[str]:
    if not len(truth):
        return ["A backtest needs cast parts of at least two different designs."]
    how = (
        "from what was on record before it" if by_date else "from other blocks of part ids, as few episodes have dates"
    )
    notes = [f"Each of {counted(len(truth), 'cast part')} was predicted {how}, never from a copy of its design."]
    expected, came = float(base.sum()), float(truth.sum())
    if by_date and expected and abs(came - expected) > max(0.25 * expected, 3 * expected**0.5):
        notes.append(
            f"They had {came / expected:.1f} times the defects of the parts before them, which no prediction could "
            "know. The shop may have changed; new parts have also had less time to show their defects."
        )
    if not history.sound.any():
        notes.append("No sound part is on record, so these figures are shares among parts that had a defect.")
    if not cures:
        notes.append("No cure could be tested: that takes episodes with cures for one defect on different designs.")
    return notes
