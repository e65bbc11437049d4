"""Demand groups as tables: by part, by group, and the parts that move like one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.demand.directions import Rule, arrows, up_or_down
from cbr.demand.grouping import UNMATCHED, Grouping
from cbr.demand.history import DemandHistory
from cbr.demand.matching import chance_of_matching, match


def text_column(texts: Sequence[str]) -> Any:
    """It ends with a missing value, so that `take` gives one for the place -1."""
    return pd.Series([*texts, None], dtype=str).array


def about(history: DemandHistory, rule: Rule) -> dict[str, Any]:
    """What is true of a whole table that compares the last periods by `rule`."""
    compared, notes = history.last_names(rule.periods), list(history.notes)
    if len(compared) < rule.needed:
        notes.append(f"A match needs {rule.needed} {history.grain}s, and only {len(compared)} are on record.")
    return asdict(rule) | {"min_matches": rule.needed, "grain": history.grain, "compared": compared, "notes": notes}


def members_table(history: DemandHistory, grouping: Grouping) -> pd.DataFrame:
    """A row for each part. `matches` and `chance` of an unmatched part are those with the closest basis."""
    names = text_column(history.parts)
    table = pd.DataFrame(
        {
            "part": names[:-1],
            "basis": names.take(grouping.basis),
            "matches": grouping.matches,
            "chance": grouping.chance,
            "yearly": grouping.yearly,
            "volume_class": grouping.classes + 1,
            "unmatched": text_column(UNMATCHED).take(grouping.reasons()),
        },
        copy=False,
    )
    table.attrs = _about_groups(history, grouping)
    return table


def groups_table(history: DemandHistory, grouping: Grouping) -> pd.DataFrame:
    """A row for each basis, largest group first. `members` and `yearly` include the basis; `matches` does not."""
    bases, basis, directions = grouping.bases, grouping.basis, grouping.directions

    def total(values: NDArray | None) -> NDArray:
        weights = None if values is None else values[grouping.matched]
        return np.bincount(basis[grouping.matched], weights, len(basis))[bases]

    members = total(None)
    others = np.where(members > 1, members - 1, np.nan)
    compared = min(grouping.rule.periods, history.demand.shape[1])
    words = zip(directions.up[bases].tolist(), directions.known[bases].tolist(), strict=True)
    table = pd.DataFrame(
        {
            "basis": pd.Series([history.parts[row] for row in bases], dtype=str),
            "members": members,
            "matches": (total(grouping.matches) - grouping.matches[bases]) / others,
            "chance": grouping.chance_by_basis(),
            "yearly": total(np.nan_to_num(grouping.yearly)),
            "volume_class": grouping.classes[bases] + 1,
            "pattern": pd.Series([arrows(*word, compared) for word in words], dtype=str),
        }
    ).sort_values("members", ascending=False, kind="stable", ignore_index=True)
    table.attrs = _about_groups(history, grouping)
    return table


def alike_table(history: DemandHistory, row: int, rule: Rule, limit: int) -> pd.DataFrame:
    """The parts that match one: most matches first, then by the correlation of their demand, then by id."""
    rule = rule.within(history.demand.shape[1])
    directions = up_or_down(history.demand, rule)
    basis = directions.take(np.array([row]))
    found = match(directions, basis, rule.needed)
    found.matched[row] = False
    rows = np.flatnonzero(found.matched)
    correlation = _correlation(history.demand[rows, -rule.periods :], history.demand[row, -rule.periods :])
    order = np.lexsort((-correlation.round(9), -found.matches[rows]))[:limit]
    table = pd.DataFrame(
        {
            "part": pd.Series([history.parts[each] for each in rows[order]], dtype=str),
            "matches": found.matches[rows[order]],
            "chance": found.chance[rows[order]],
            "correlation": correlation[order],
            "yearly": history.yearly(rows[order]),
        }
    )
    by_luck = chance_of_matching(directions, basis, rule.needed)[0] * (len(history.parts) - 1)
    table.attrs = about(history, rule) | {"part": history.parts[row], "matching": len(rows), "by_luck": float(by_luck)}
    if basis.flat[0]:
        table.attrs["notes"].append(f"{history.parts[row]} neither rises nor falls, so nothing moves like it.")
    return table


def _about_groups(history: DemandHistory, grouping: Grouping) -> dict[str, Any]:
    counts = np.bincount(grouping.reasons() + 1, minlength=len(UNMATCHED) + 1).tolist()
    facts = about(history, grouping.rule)
    for row in grouping.bases[(grouping.directions.flat | grouping.short)[grouping.bases]]:
        facts["notes"].append(
            f"The basis {history.parts[row]} is flat or has too few periods, so nothing can match it."
        )
    unmatched = dict(zip(UNMATCHED, counts[1:], strict=True))
    return facts | {"groups": len(grouping.bases), "matched": counts[0], "unmatched": unmatched}


def _correlation(demand: NDArray[np.float64], basis: NDArray[np.float64]) -> NDArray[np.float64]:
    both = ~np.isnan(demand + basis)
    x, y = (np.where(both, series, 0) for series in (demand, basis))
    x, y = ((series - series.sum(axis=1, keepdims=True) / both.sum(axis=1, keepdims=True)) * both for series in (x, y))
    with np.errstate(invalid="ignore"):
        return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
