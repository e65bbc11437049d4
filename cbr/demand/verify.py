"""How closely the members of each group follow their basis, before and after conversion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cbr.demand.answers import ConvertedGroup, ConvertedSeries, or_none
from cbr.demand.groups import about, text_column
from memory.demand.conversion import SIGNAL_LIMIT, Conversion, Errors, Negatives, convert, correct_negatives, errors
from memory.demand.groups import Grouping
from memory.demand.history import History

STAGES = ("before", "after")


def errors_by_part(history: History, grouping: Grouping, conversion: Conversion, negatives: Negatives) -> pd.DataFrame:
    """Each member against its basis, and each unmatched part against the closest one. Bases have no row."""
    rows = np.flatnonzero((grouping.closest >= 0) & (grouping.closest != np.arange(len(history.parts))))
    bases, matched = grouping.closest[rows], grouping.matched[rows]
    recent = history.demand[:, -grouping.rule.periods :] if len(rows) else np.empty((len(history.parts), 1))
    before = recent[rows], recent[bases]
    # The unmatched are shifted apart from the members, so that they leave the group's figures alone.
    after = correct_negatives(convert(*before, conversion), before[1], 2 * bases + matched, negatives)
    names = text_column(history.parts)
    columns = {"part": names[rows], "basis": names[bases], "matched": matched, "matches": grouping.matches[rows]}
    for stage, series in zip(STAGES, (before, after), strict=True):
        found = errors(*series)
        columns |= {f"{name}_{stage}": values for name, values in found._asdict().items()}
        columns[f"signal_ok_{stage}"] = np.abs(found.signal) <= SIGNAL_LIMIT
        columns[f"peak_ok_{stage}"] = np.abs(found.peak_signal) <= SIGNAL_LIMIT
    table = pd.DataFrame(columns, copy=False)
    overall = _averaged(table, ["matched"]).to_dict("records")
    table.attrs = about(history, grouping.rule) | {"conversion": conversion, "negatives": negatives, "overall": overall}
    return table


def errors_by_group(by_part: pd.DataFrame) -> pd.DataFrame:
    """Means over each basis's members, and over the unmatched parts closest to it. Verdicts become shares."""
    table = _averaged(by_part, ["basis", "matched"])
    table.attrs = by_part.attrs
    return table


def converted_group(
    history: History, rows: Sequence[int], periods: int, conversion: Conversion, negatives: Negatives
) -> ConvertedGroup:
    """The first of `rows` is the basis."""
    before = history.demand[rows, -periods:]
    basis = np.broadcast_to(before[0], before.shape)
    after, _ = correct_negatives(convert(before, basis, conversion), basis, np.zeros(len(rows), np.int64), negatives)
    series = tuple(
        ConvertedSeries(history.parts[row], tuple(map(or_none, was)), tuple(map(or_none, became)))
        for row, was, became in zip(rows, before.tolist(), after.tolist(), strict=True)
    )
    return ConvertedGroup(series[0].part, conversion, negatives, tuple(history.last_names(periods)), series)


def _averaged(by_part: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Signals are averaged by size: those of opposite sign would cancel."""
    signals = [f"{name}_{stage}" for stage in STAGES for name in Errors._fields if name.endswith("signal")]
    figures = by_part.drop(columns=[name for name in ("part", "basis") if name not in keys])
    grouped = figures.assign(**figures[signals].abs()).groupby(keys)
    table = pd.concat([grouped.size().rename("parts"), grouped.mean()], axis=1).reset_index()
    return table.sort_values(keys, ascending=[key != "matched" for key in keys], ignore_index=True)
