"""The likely causes of a defect, and its cures, from the episodes of similar parts."""

from collections.abc import Mapping, Sequence

import numpy as np

from cbr.postmortem.conditions import condition_names
from cbr.postmortem.counts import best, count_episodes
from cbr.postmortem.neighbours import NearEpisodes, nearest_episodes
from cbr.postmortem.query import CaseQuery, unknown_name_notes
from cbr.postmortem.ranking import CITED, CureRanking, cite_nearest
from cbr.postmortem.results import Cause, Postmortem
from cbr.question import Design
from cbr.unknown import SKETCHY, respell
from memory.episodes.history import CastingHistory
from memory.episodes.log import FAILED, NONE, WORKED

_CONFIRMATION = np.array([1.5, 0.5, 1.0])
"""By outcome: a cure that worked confirms its cause, and one that failed makes it less likely."""
_CAUSES, _CURES_PER_CAUSE = 5, 3
_UNLIKE = "No similar part had this defect: the causes and cures are from unlike parts or the handbook."


def postmortem(
    history: CastingHistory, names: Sequence[str], design: Design, conditions: Mapping[str, float | str], limit: int
) -> Postmortem:
    asked = CaseQuery.of(history, design)
    numbers = {name: _known_defect(history, name) for name in names}
    defects = list(dict.fromkeys(number for number in numbers.values() if number != NONE))
    noted = {name: value for name, value in conditions.items() if name in condition_names(history)}
    near, counts = nearest_episodes(history, defects, asked.query, noted), count_episodes(history, defects, "cure")
    cures = CureRanking(counts, near)
    episodes = history.episodes_of(defects)

    unknown = asked.unknown(history)
    if strange := [name for name in names if numbers[name] == NONE]:
        recorded = np.flatnonzero(np.diff(history.episodes_by_defect.starts)).tolist()
        unknown[:0] = respell("defect", strange, [history.defect_names[defect] for defect in recorded])
    if strange := [name for name in conditions if name not in noted]:
        unknown += respell("condition", strange, condition_names(history))
    notes = unknown_name_notes(unknown)
    if defects and (asked.design.features or asked.design.measures) and not near.similar.any():
        nearest = history.log.case.item(near.rows[0]) if len(near.rows) else NONE
        sketchy = nearest != NONE and asked.query.only_sketches(history.index.keys_of(nearest))
        notes.append(SKETCHY if sketchy else _UNLIKE)
    if defects and not len(counts.keys):
        notes.append("No cure is on record for it.")
    elif defects and not counts.by_outcome[[WORKED, FAILED]].any():
        notes.append("No outcome is on record: none of these cures is known to have worked.")
    return Postmortem(
        tuple(history.defect_names[defect] for defect in defects),
        _causes(history, defects, near),
        tuple(cures.cure(entry) for entry in best(cures.scores, limit)),
        tuple(cures.cure(entry, FAILED) for entry in best(cures.net_failures, limit) if cures.net_failures[entry] > 0),
        tuple(cite_nearest(history, near, np.arange(len(near.rows)), episodes, limit)),
        len(episodes),
        tuple(unknown),
        tuple(notes),
    )


def _known_defect(history: CastingHistory, name: str) -> int:
    """Its number, or NONE if no episode has it."""
    number = history.log.words["defect"].numbers.get(history.vocabulary.key("defect", name), NONE)
    return number if number != NONE and len(history.episodes_by_defect.row(number)) else NONE


def _causes(history: CastingHistory, defects: Sequence[int], near: NearEpisodes) -> tuple[Cause, ...]:
    counts, cure_counts = count_episodes(history, defects, "cause"), count_episodes(history, defects, "cause", "cure")
    if not len(counts.keys):
        return ()
    entries, cures = counts.entries(near.rows), CureRanking(cure_counts, near)
    confirmed = near.weights * _CONFIRMATION[history.log.outcome[near.rows]]
    weights = np.bincount(entries + 1, confirmed, len(counts.keys) + 1)[1:]
    weights = weights + near.background * (_CONFIRMATION @ counts.by_outcome)
    causes = []
    for entry in best(weights, _CAUSES):
        span = cure_counts.under(counts.word(entry))
        causes.append(
            Cause(
                history.log.words["cause"].names[counts.word(entry)],
                float(weights[entry] / weights.sum()),
                counts.totals.item(entry),
                tuple(cures.cure(span.start + place) for place in best(cures.scores[span], _CURES_PER_CAUSE)),
                tuple(cite_nearest(history, near, (entries == entry).nonzero()[0], counts.episodes.row(entry), CITED)),
            )
        )
    return tuple(causes)
