"""A prediction as the rows of a failure mode and effects analysis."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from cbr.postmortem.results import Cure, Postmortem
from cbr.predict.results import Prediction, Risk

COLUMNS = ["failure_mode", "cause", "occurrence", "probability", "recommended_action", "evidence", "episodes"]
OCCURRENCE_FROM = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
"""The probability from which each rating, 1 to 10, is given."""
_CAUSES, _MIN_SHARE, _ACTIONS = 3, 0.1, 2


def fmea_table(prediction: Prediction, postmortem: Callable[[str], Postmortem]) -> pd.DataFrame:
    """A row for each likely cause of each defect. The occurrence is the defect's."""
    rows = [row for risk in prediction.risks for row in _rows(risk, postmortem(risk.defect), prediction.precedent)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table.attrs = {"precedent": prediction.precedent, "notes": list(prediction.notes)}
    return table


def _rows(risk: Risk, found: Postmortem, precedent: bool) -> Iterator[tuple]:
    causes: list[tuple[str | None, Sequence[Cure]]]
    causes = [(cause.cause, cause.cures) for cause in found.causes[:_CAUSES] if cause.share >= _MIN_SHARE]
    evidence = f"{'' if precedent else 'NO PRECEDENT; '}{risk.evidence.text}; {risk.base_rate:.1%} of all cast parts"
    occurrence = bisect_right(OCCURRENCE_FROM, risk.probability)
    for cause, cures in causes or [(None, found.cures)]:
        actions = [cure for cure in cures if cure.advisable][:_ACTIONS]
        cited = [*risk.evidence.episodes[:3], *(case for cure in actions for case in cure.episodes[:1])]
        words = (f"{cure.cure} ({cure.record})" for cure in actions)
        episodes = dict.fromkeys(case.episode for case in cited)
        yield risk.defect, cause, occurrence, risk.probability, "; ".join(words), evidence, "; ".join(episodes)
