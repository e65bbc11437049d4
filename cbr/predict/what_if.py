"""How the risks differ between a design and a variant of it, and which variants the sound parts suggest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cbr.formatting import counted
from cbr.postmortem.query import CaseQuery, unknown_name_notes
from cbr.predict.model import RiskPredictor
from cbr.predict.prediction import N_NEIGHBOURS, RiskEstimate, cast_parts, caveats, estimate
from cbr.predict.results import Shift, Suggestion, WhatIf
from cbr.question import Design
from memory.episodes.history import CastingHistory
from memory.errors import InputError
from memory.ragged import Ragged
from memory.vocabulary import nearest_spellings

ASSOCIATION = "These are associations in the shop's history, not proof that the change causes the difference."
_CANDIDATES, _SUGGESTIONS, _SHOWN = 40, 5, 3
_MIN_CHANGE = 0.02  # a smaller change in the expected number of defects is not reported

_Edit = tuple[str | None, str | None]
"""The keys of a feature to add and of one to remove."""


def what_if(
    predictor: RiskPredictor, design: Design, add: Sequence[str], remove: Sequence[str], resize: Mapping[str, float]
) -> WhatIf:
    history = predictor.history
    original = CaseQuery.of(history, design)
    added = {history.vocabulary.key("feature", name): name for name in add}
    removed = _removed(history, original, added, remove)
    variant = _changed(history, original, added, removed, resize)
    if not variant.design.features and not variant.design.measures:
        raise InputError.at("remove", "leaves nothing of the design")

    own = history.index.designs_of(design.part) if design.part else []
    before, after = (estimate(predictor, asked.query, own) for asked in (original, variant))
    unknown = variant.unknown(history)
    notes = [ASSOCIATION, *caveats(predictor, after), *unknown_name_notes(unknown)]
    risks, known = after.risks, {key: name for key, name in added.items() if key in history.index.spellings}
    if len(known) < len(added):
        # Such a feature only makes the design less like the parts with defects, which must not be taken for a cure.
        without = _changed(history, original, known, _removed(history, original, known, remove), resize)
        risks = np.maximum(risks, estimate(predictor, without.query, own).risks)
        notes.append(
            "The history cannot say what a feature does that was never cast. "
            "An unchanged risk does not show that it is safe."
        )
    return WhatIf(
        tuple(name for key, name in added.items() if key not in original.spellings),
        tuple(original.spellings[key] for key in removed),
        _shifts(history, before.risks, risks),
        _suggestions(predictor, variant, after, own),
        after.precedent,
        tuple(unknown),
        predictor.behind,
        tuple(notes),
    )


def _changed(
    history: CastingHistory,
    original: CaseQuery,
    added: dict[str, str],
    removed: Sequence[str],
    resize: Mapping[str, float],
) -> CaseQuery:
    features = [name for key, name in (original.spellings | added).items() if key not in removed]
    return CaseQuery.of(history, Design(features, original.design.measures | dict(resize), original.design.part))


def _removed(
    history: CastingHistory, original: CaseQuery, added: Mapping[str, str], remove: Sequence[str]
) -> list[str]:
    """The keys of the features named, and of those that an added one takes the place of."""
    keys = [history.vocabulary.key("feature", name) for name in remove]
    for key, name in zip(keys, remove, strict=True):
        if key in added:
            raise InputError.at("remove", f"{name!r} is also to be added")
        if key not in original.spellings:
            nearest = nearest_spellings(name, original.spellings.values(), 1)
            raise InputError.at("remove", f"the design has no {name!r}" + "".join(f"; is it {n!r}?" for n in nearest))
    choices = {_choice(history, key) for key in added} - {None}
    displaced = [key for key in original.spellings if key not in added and _choice(history, key) in choices]
    return list(dict.fromkeys(keys + displaced))


def _choice(history: CastingHistory, key: str) -> str | None:
    """The column of a feature such as `alloy: A356`, if parts have just one of its kind."""
    column, colon, _ = key.partition(":")
    return column if colon and column not in history.memo("lists", lambda: _list_columns(history)) else None


def _list_columns(history: CastingHistory) -> set[str]:
    """The columns of which some cast part has two features, so that one does not replace another."""
    found: set[str] = set()
    for segment, first in history.index.segments():
        designs = segment.designs
        columns = np.array([key[: key.find(":") + 1] for key in designs.feature_keys], object)
        owners, numbers = Ragged(designs.starts, designs.features).owners(), np.unique(columns, return_inverse=True)[1]
        # Keys are sorted, so the features of one column are next to each other.
        twice = (
            (np.diff(owners) == 0) & (np.diff(numbers[designs.features]) == 0) & history.index.live[first + owners[1:]]
        )
        found.update(name[:-1] for name in columns[np.unique(designs.features[1:][twice])])
    return found


def _shifts(history: CastingHistory, before: NDArray[np.float64], after: NDArray[np.float64]) -> tuple[Shift, ...]:
    shifts = [
        Shift(name, old, new, new - old)
        for name, old, new, defect_counts in zip(
            history.defect_names, before.tolist(), after.tolist(), history.defect_counts.tolist(), strict=True
        )
        if defect_counts
    ]
    return tuple(sorted(shifts, key=lambda shift: (-abs(shift.change), -shift.after, shift.defect)))


def _suggestions(
    predictor: RiskPredictor, asked: CaseQuery, now: RiskEstimate, own: Sequence[int]
) -> tuple[Suggestion, ...]:
    """Single steps toward the similar sound parts that lower the risks, the greatest fall first."""
    history, query = predictor.history, asked.query
    if not query.features:
        return ()
    sound = history.memo("sound", lambda: history.index.mask(np.flatnonzero(history.sound)))
    examples: dict[_Edit, list[tuple[int, float]]] = defaultdict(list)
    for case, similarity in zip(*history.index.search(query, N_NEIGHBOURS, sound), strict=True):
        if similarity >= query.precedent:
            for edit in _edits(history, query.features, history.index.keys_of(case)):
                examples[edit].append((case, similarity))

    lower = []
    for edit in sorted(examples, key=lambda edit: -sum(similarity for _, similarity in examples[edit]))[:_CANDIDATES]:
        features = [key for key in (*query.features, edit[0]) if key and key != edit[1]]
        then = estimate(predictor, query._replace(features=features), own)
        if then.precedent and (change := float((then.risks - now.risks).sum())) < -_MIN_CHANGE:
            lower.append((change, edit, then.risks))

    suggestions = []
    for change, edit, risks in sorted(lower, key=lambda each: each[0])[:_SUGGESTIONS]:
        add, remove = edit[0] and history.index.spellings[edit[0]], edit[1] and asked.spellings[edit[1]]
        shifts = _shifts(history, now.risks, risks)
        text = _describe(add, remove, shifts, len(examples[edit]))
        parts = cast_parts(history, *zip(*examples[edit][:_SHOWN], strict=True))
        suggestions.append(Suggestion(add, remove, change, shifts[:_SHOWN], parts, text))
    return tuple(suggestions)


def _describe(add: str | None, remove: str | None, shifts: Sequence[Shift], examples: int) -> str:
    """The greatest fall in words, and what it costs."""
    fall, rise = (end(shifts, key=lambda shift: shift.change) for end in (min, max))
    how = f"with {add} in place of {remove}" if add and remove else f"with {add}" if add else f"without {remove}"
    text = f"Designs {how} tend to have less {fall.defect} (risk {fall.before:.0%} → {fall.after:.0%})"
    if rise.change >= _MIN_CHANGE:
        text += f", but more {rise.defect} ({rise.before:.0%} → {rise.after:.0%})"
    return f"{text}. Cast sound that way: {counted(examples, 'similar part')}."


def _edits(history: CastingHistory, ours: Sequence[str], theirs: Sequence[str]) -> list[_Edit]:
    """The single steps from our features toward theirs. A choice, such as the alloy, is swapped and never dropped.

    A feature that was never cast stays: the history has nothing against it.
    """
    missing, extra = sorted({*theirs} - {*ours}), sorted({*ours} - {*theirs})
    chosen = {column: key for key in extra if (column := _choice(history, key))}
    additions: list[_Edit] = [(key, chosen.get(_choice(history, key) or "")) for key in missing]
    return additions + [(None, key) for key in extra if key in history.index.spellings and key not in chosen.values()]
