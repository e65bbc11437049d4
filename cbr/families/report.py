"""A study as one HTML page that needs no other file."""

from html import escape

import pandas as pd

from cbr.families.plots import INDEX_NAMES
from cbr.families.results import Study
from cbr.plots.style import FAINT, GRID, INK

_STYLE = f"""
body {{ font: 16px/1.5 system-ui, sans-serif; color: {INK}; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; display: block; overflow-x: auto }}
th, td {{ padding: .25rem .8rem; text-align: right; border-bottom: 1px solid {GRID} }}
svg {{ width: 100%; height: auto }}
small, li {{ color: {FAINT} }}
"""


def study_report(study: Study) -> str:
    options = study.options
    compared = ", ".join(study.measures + (("features",) if options.distance == "gower" else ()))
    facts = [
        f"{study.parts:,} parts, compared by {compared}.",
        f"Transform: {options.transform}. Distance: {options.distance}.",
        f"Best of {options.runs} runs, seed {options.seed}.",
        *([f"Only parts with {'; '.join(options.features)}."] if options.features else []),
        *(["Only parts with recent demand."] if options.recent_demand else []),
        *([] if study.current else ["The parts have changed since this study was run."]),
        *study.notes,
    ]
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Study of part families</title>
<style>{_STYLE}</style>
<main>
<h1>Study of part families</h1>
<ul>{"".join(f"<li>{escape(fact)}</li>" for fact in facts)}</ul>
{_findings(study)}
{_findings(study.without_pca) if study.without_pca else ""}
</main>
</html>
"""


def _findings(study: Study) -> str:
    title = f"With PCA, in {study.dimensions} dimensions" if study.options.pca else "Without PCA"
    return f"""<h2>{"By Gower's distance" if study.options.distance == "gower" else title}</h2>
<p>Recommended: <strong>{study.algorithm}</strong> with <strong>k = {study.k:,}</strong>.</p>
<h3>Ranking</h3>
<p><small>For each index the worst algorithm gets 1 point and the best {len(study.ranking)}; ties share their points.
</small></p>
{_table(study.ranking)}
<h3>Curves</h3>
<p><small>As the paper defines them, all but the silhouette improve as k grows: they compare algorithms, and only the
silhouette chooses k.</small></p>
{study.plot()}
<details><summary>All scores</summary>{_table(study.scores)}</details>"""


def _table(table: pd.DataFrame) -> str:
    shown = table.rename(columns=lambda name: INDEX_NAMES.get(name, name))
    return shown.to_html(
        index=False, border=0, na_rep="", float_format=lambda x: f"{x:,.0f}" if x >= 1e3 else f"{x:.4g}"
    )
