"""The defects to expect, and the cures that worked."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from cbr.formatting import percent
from cli.commands import castbook, runs
from cli.design import ask_one_or_batch, batch_option, design_options
from cli.options import (
    pairs_option,
    table_options,
)
from cli.output import notes, print_frame, print_table, say
from cli.postmortem import cited

if TYPE_CHECKING:
    import pandas as pd

    from cbr.predict import results

_RISKS_SHOWN = 5
_NO_PRECEDENT = "No precedent: these are guesses, and not evidence that the design is safe."


@castbook.command()
@design_options
@batch_option
@click.option("-n", "--limit", type=int, help="How many defects.  [default: all; 10 for each design of a batch]")
@table_options
def predict(limit: int | None, **arguments: Any) -> None:
    """Say which defects to expect of a design, on what evidence, and what cured them."""
    show = partial(_show_prediction, shown=limit or _RISKS_SHOWN)
    arguments |= {} if limit is None else {"limit": limit}
    ask_one_or_batch("predict", show, _show_batch, **arguments)


def _show_prediction(answer: "results.Prediction", shown: int) -> None:
    if answer.risks and not answer.precedent:
        say(_NO_PRECEDENT, bold=True)
    for risk in answer.risks[:shown]:
        _show_risk(risk)
    if rest := answer.risks[shown:]:
        listed = ", ".join(f"{risk.defect} {percent(risk.probability)}" for risk in rest[:20])
        say(f"Less likely: {listed}{f', and {len(rest) - 20:,} more' if len(rest) > 20 else ''}")
    notes(answer.notes)


def _show_risk(risk: "results.Risk") -> None:
    evidence = risk.evidence
    say(f"{risk.defect}  {percent(risk.probability)}  (all cast parts: {percent(risk.base_rate)})", bold=True)
    interval = f" ({evidence.low:.0%} to {evidence.high:.0%})" if evidence.of else ""
    say(f"  evidence   {evidence.text}{interval}{cited(evidence.episodes)}")
    if risk.raised_by:
        say(f"  goes with  {', '.join(f'{driver.feature} (odds ×{driver.odds:.1f})' for driver in risk.raised_by)}")
    if scrap := risk.scrap:
        counts = f"{scrap.scrapped:,} of {scrap.poured:,} poured"
        say(f"  scrap      {percent(scrap.rate)} in runs with this defect: {counts}, on {scrap.among} parts")
    for place, cure in enumerate(risk.cures):
        say(f"  {'' if place else 'cures':<11}{cure.cure} ({cure.record})")


def _show_batch(batch: "results.PredictionBatch") -> None:
    rows = [
        (
            each.label,
            "yes" if each.answer.precedent else "NO",
            ", ".join(f"{risk.defect} {percent(risk.probability)}" for risk in each.answer.risks[:3]),
        )
        for each in batch.answers
    ]
    print_table(["design", "precedent", "likeliest defects"], rows)
    notes(list(dict.fromkeys(text for each in batch.answers for text in each.answer.notes))[:10])


@castbook.command("what-if")
@design_options
@click.option("--add", multiple=True, metavar="FEATURE", help="A feature to add; `alloy: X` replaces the alloy.")
@click.option("--remove", multiple=True, metavar="FEATURE", help="A feature to remove; with --add, a swap.")
@pairs_option("--resize", help="A measure to change.")
@runs("what_if")
def what_if(answer: "results.WhatIf") -> None:
    """Compare a design's risks with a variant's, and suggest changes from similar sound parts."""
    changes = [f"+ {feature}" for feature in answer.added] + [f"− {feature}" for feature in answer.removed]
    moved = [shift for shift in answer.shifts if shift.points][:10]
    if changes:
        say(", ".join(changes), bold=True)
    if answer.shifts and not answer.precedent:
        say(_NO_PRECEDENT, bold=True)
    if moved:
        rows = [(s.defect, percent(s.before), percent(s.after), f"{s.points:+}") for s in moved]
        print_table(["defect", "before", "after", "points"], rows)
    elif changes and answer.shifts:
        say("No risk differs by as much as a point.")
    say("Suggested changes" if answer.suggestions else "No similar sound part suggests a change.", bold=True)
    for suggestion in answer.suggestions:
        say(f"  {suggestion.text} See {', '.join(part.part for part in suggestion.parts)}.")
    notes(answer.notes)


@castbook.command()
@design_options
@click.option("-n", "--risks", default=20, help="How many defects, likeliest first.")
@runs("fmea", table=True)
def fmea(rows: "pd.DataFrame") -> None:
    """Export a design's risks as FMEA rows."""
    print_frame(rows.drop(columns=["probability", "episodes"]))


@castbook.command()
@runs("evaluate", table=True)
def evaluate(table: "pd.DataFrame") -> None:
    """Backtest predictions and cures on this shop's own history."""
    about, cures = table.attrs, table.attrs["cures"]
    if about["skill"] is not None:
        say(f"Skill {about['skill']:.2f} (0 is the base rate, 1 is perfect)\n", bold=True)
        shares = table[["predicted", "observed", "precision", "recall"]].astype(float).map(percent, na_action="ignore")
        skill = table["skill"].astype(float).round(2) + 0.0
        print_frame(table[["defect", "tested"]].assign(skill=skill, **shares, verdict=table["verdict"]))
        say()
        bands = [
            (f"{b['low']:.0%} to {b['high']:.0%}", b["cases"], f"{b['predicted']:.1%}", f"{b['observed']:.1%}")
            for b in about["calibration"]
        ]
        print_table(["risks of", "cases", "predicted", "came true"], bands)
    if cures["asked"]:
        say(
            f"\nEpisodes with a cure to find: {cures['asked']:,}. It was among the first three in "
            f"{cures['first_three']:.0%}, and among the defect's three commonest in {cures['commonest_three']:.0%}."
        )


@castbook.command()
@runs("refit")
def refit(fitted: "results.Fitted") -> None:
    """Bring the risk model up to date now, instead of in the background."""
    blend = ", ".join(f"{method} {weight:.0%}" for method, weight in fitted.blend.items())
    say(f"Learned {fitted.defects:,} defects from {fitted.cases:,} cast parts: {blend}")
