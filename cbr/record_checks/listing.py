"""The list of wrong records."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbr.families.algorithms.default import default_labels
from cbr.families.algorithms.names import MAX_MEASURES
from cbr.families.algorithms.preparation import prepare
from cbr.formatting import counted
from cbr.record_checks.comparison import physical_measures, traits
from cbr.record_checks.findings import ALL_SIDES, Finding
from cbr.record_checks.measures import UNJUDGED, check_measures
from cbr.record_checks.misfits import alone, classification_columns, misclassed
from cbr.record_checks.neighbours import NeighbourSearch
from cbr.record_checks.placeholders import without_placeholders
from memory.designs import SIDES, Designs, Floats, with_derived
from memory.progress import stage


def record_table(designs: Designs) -> pd.DataFrame:
    """Each measured part with its strongest finding, most suspect first. `family` is for the price model."""
    given = physical_measures(designs.measures)
    measures = without_placeholders(given)
    families = _families(measures, len(designs))
    scores = np.full(len(designs), UNJUDGED)
    findings: list[Finding] = []
    if given:
        scores, findings = check_measures(given, NeighbourSearch(traits(designs)))
        singletons = list(alone(designs, measures, families))
        # No one measure is to blame where a part is unlike the others in several.
        unlike = {each.row for each in singletons if np.isnan(each.expected)}
        findings = [each for each in findings if each.kind != "outlier" or each.row not in unlike] + singletons
    with stage("Checking classifications"):
        for column in classification_columns(designs):
            findings += misclassed(designs, measures, column)

    strongest = {each.row: each for each in sorted(findings, key=lambda each: (each.kind == "placeholder", each.score))}
    found = pd.DataFrame(list(strongest.values()), list(strongest), Finding._fields).reindex(range(len(designs)))
    flagged = found["row"].notna().to_numpy()
    named = {row: "; ".join(designs.parts[other] for other in each.comparables) for row, each in strongest.items()}
    table = pd.DataFrame(
        {
            "part": pd.Series(designs.parts, dtype="str"),
            "name": pd.Series(designs.names, dtype="str"),
            "score": np.fmax(found["score"].to_numpy(float), scores).round(3),
            "flagged": flagged,
            **{name: found[name].astype("str") for name in ("kind", "field")},
            **{name: found[name].astype(float) for name in ("value", "expected")},
            "reason": found["reason"].astype("str"),
            "comparables": pd.Series({row: text for row, text in named.items() if text}, found.index, "str"),
            "family": families,
        }
    )
    listed = np.any([flagged, *(~np.isnan(values) for values in given.values())], axis=0)
    table = table[listed].sort_values("score", ascending=False, kind="stable", ignore_index=True)
    notes = (
        [f"Left out because they have no measure: {counted(int((~listed).sum()), 'part')}."] if not listed.all() else []
    )
    if len(given) > MAX_MEASURES:
        notes.append(f"Only the {MAX_MEASURES} measures that most parts have were compared.")
    table.attrs = {"notes": notes}
    return table


def wrong_measures(records: pd.DataFrame) -> pd.DataFrame:
    return records[records["flagged"] & ~records["kind"].isin(["alone", "classification"])]


def corrected_measures(designs: Designs, records: pd.DataFrame) -> dict[str, Floats]:
    """The physical measures, with each wrong one as comparable parts suggest it, or else missing."""
    measures = without_placeholders(physical_measures(designs.measures))
    wrong = wrong_measures(records)
    rows = pd.Index(designs.parts).get_indexer(wrong["part"])
    for row, field, value, expected in zip(rows, wrong["field"], wrong["value"], wrong["expected"], strict=True):
        if row >= 0 and field in measures:
            measures[field][row] = expected
        elif row >= 0 and field == ALL_SIDES:
            for side in set(SIDES) & set(measures):
                measures[side][row] *= np.cbrt(expected / value)
    return measures


def _families(measures: Mapping[str, Floats], count: int) -> NDArray[np.int64]:
    """Each part's default family, or -1 if it has no measure."""
    prepared = prepare(with_derived(measures), count)
    families = np.full(count, -1)
    families[prepared.rows] = default_labels(prepared.points)
    return families
