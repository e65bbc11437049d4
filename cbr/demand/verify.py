"""How closely the members of each group follow their basis, before and after conversion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.demand.conversion import SIGNAL_LIMIT, Conversion, Errors, Negatives, convert, correct_negatives, errors
from cbr.demand.grouping import Grouping
from cbr.demand.history import DemandHistory
from cbr.demand.results import ConvertedGroup, ConvertedSeries, or_none
from cbr.demand.tables import about, text_column

STAGES = ("before", "after")
_BLOCK = 20_000


def errors_by_part(
    history: DemandHistory, grouping: Grouping, conversion: Conversion, negatives: Negatives
) -> pd.DataFrame:
    """Each member against its basis, and each unmatched part against the closest one. Bases have no row."""
    rows = np.flatnonzero((grouping.closest >= 0) & (grouping.closest != np.arange(len(history.parts))))
    bases, matched = grouping.closest[rows], grouping.matched[rows]
    recent = history.demand[:, -grouping.rule.periods :] if len(rows) else np.empty((len(history.parts), 1))
    # The unmatched are shifted apart from the members, so that they leave the group's figures alone.
    sets = 2 * bases + matched
    figures = np.empty((len(STAGES), len(Errors._fields), len(rows)))
    for block in _blocks_of_whole(sets):
        demand, basis = recent[rows[block]], recent[bases[block]]
        after = correct_negatives(convert(demand, basis, conversion), basis, sets[block], negatives)
        figures[..., block] = errors(demand, basis), errors(*after)
    names = text_column(history.parts)
    columns = {"part": names[rows], "basis": names[bases], "matched": matched, "matches": grouping.matches[rows]}
    for stage, found in zip(STAGES, map(Errors._make, figures), strict=True):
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
    history: DemandHistory, rows: Sequence[int], periods: int, conversion: Conversion, negatives: Negatives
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


def _blocks_of_whole(sets: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The places of `sets` in blocks that bound the memory taken, without splitting a set."""
    order = np.argsort(sets, kind="stable")
    return np.split(order, np.unique(np.searchsorted(sets[order], sets[order[_BLOCK::_BLOCK]])))


def _averaged(by_part: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Signals are averaged by size: those of opposite sign would cancel."""
    signals = [f"{name}_{stage}" for stage in STAGES for name in Errors._fields if name.endswith("signal")]
    figures = by_part.drop(columns=[name for name in ("part", "basis") if name not in keys])
    grouped = figures.assign(**figures[signals].abs()).groupby(keys)
    table = pd.concat([grouped.size().rename("parts"), grouped.mean()], axis=1).reset_index()
    return table.sort_values(keys, ascending=[key != "matched" for key in keys], ignore_index=True)
