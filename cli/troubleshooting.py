"""The defects to expect, and the cures that worked."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli.design import design_options
from cli.options import (
    EXISTING_FILE,
    NEW_FILE,
    condition_option,
    json_option,
    open_book,
    output_option,
    pairs_option,
    table_options,
)
from cli.output import emit, emit_table, new_file, note, notes, print_frame, print_table, save_table, say

if TYPE_CHECKING:
    import pandas as pd

    from cbr.troubleshooting.answers import (
        AliasList,
        Case,
        Cure,
        DefectList,
        Fitted,
        Postmortem,
        Prediction,
        PredictionBatch,
        Risk,
        WhatIf,
    )

_RISKS_SHOWN, _CASES_SHOWN = 5, 3
_NO_PRECEDENT = "No precedent: these are guesses, not a clean bill."


@click.command()
@design_options
@click.option("--batch", type=EXISTING_FILE, help="A table of designs, laid out like a parts table.")
@click.option("-n", "--limit", type=int, help="How many defects.  [default: all; 10 for each design of a batch]")
@json_option
@output_option
def predict(design: dict[str, Any], batch: Path | None, limit: int | None, as_json: bool, output: Path | None) -> None:
    """Say which defects to expect of a design, on what evidence, and what cured them."""
    book = open_book()
    options: dict[str, Any] = {} if limit is None else {"limit": limit}
    answer: Prediction | PredictionBatch
    if batch is None:
        answer = book.predict(**design, **options)
    elif any(design.values()):
        raise click.UsageError("give either --batch or one design")
    else:
        answer = book.predict_batch(book.read_queries(batch), **options)
    if output:
        save_table(answer.table(), output)
    if as_json or not output:
        emit(answer, as_json, _show_batch if batch else lambda one: show_prediction(one, limit or _RISKS_SHOWN))  # type: ignore[arg-type]
    book.refit_apart()


def show_prediction(answer: "Prediction", most: int = _RISKS_SHOWN) -> None:
    if answer.risks and not answer.precedent:
        say(_NO_PRECEDENT, bold=True)
    for risk in answer.risks[:most]:
        _show_risk(risk)
    if rest := answer.risks[most:]:
        listed = ", ".join(f"{risk.defect} {_percent(risk.probability)}" for risk in rest[:20])
        say(f"Less likely: {listed}{f', and {len(rest) - 20:,} more' if len(rest) > 20 else ''}")
    notes(answer.notes)


def _show_risk(risk: "Risk") -> None:
    evidence = risk.evidence
    say(f"{risk.defect}  {_percent(risk.probability)}  (all cast parts: {_percent(risk.base_rate)})", bold=True)
    interval = f" ({evidence.low:.0%} to {evidence.high:.0%})" if evidence.of else ""
    say(f"  evidence   {evidence.text}{interval}{_cited(evidence.episodes)}")
    if risk.raised_by:
        say(f"  goes with  {', '.join(f'{driver.feature} (odds ×{driver.odds:.1f})' for driver in risk.raised_by)}")
    if scrap := risk.scrap:
        counts = f"{scrap.scrapped:,} of {scrap.poured:,} poured"
        say(f"  scrap      {_percent(scrap.rate)} where it struck: {counts}, on {scrap.among} parts")
    for place, cure in enumerate(risk.cures):
        say(f"  {'' if place else 'cures':<11}{cure.cure} ({cure.record})")


def _show_batch(batch: "PredictionBatch") -> None:
    rows = [
        (
            each.label,
            "yes" if each.answer.precedent else "NO",
            ", ".join(f"{risk.defect} {_percent(risk.probability)}" for risk in each.answer.risks[:3]),
        )
        for each in batch.answers
    ]
    print_table(["design", "precedent", "likeliest defects"], rows)
    notes(list(dict.fromkeys(text for each in batch.answers for text in each.answer.notes))[:10])


@click.command("what-if")
@design_options
@click.option("--add", multiple=True, metavar="FEATURE", help="A feature to add; `alloy: X` replaces the alloy.")
@click.option("--remove", multiple=True, metavar="FEATURE", help="A feature to remove; with --add, a swap.")
@pairs_option("--resize", help="A measure to change.")
@json_option
def what_if(design: dict[str, Any], as_json: bool, **changes: Any) -> None:
    """Compare a design's risks with a variant's, and suggest changes from similar sound parts."""
    book = open_book()
    emit(book.what_if(**design, **changes), as_json, show_what_if)
    book.refit_apart()


def show_what_if(answer: "WhatIf") -> None:
    changes = [f"+ {feature}" for feature in answer.added] + [f"− {feature}" for feature in answer.removed]
    moved = [shift for shift in answer.shifts if shift.points][:10]
    if changes:
        say(", ".join(changes), bold=True)
    if answer.shifts and not answer.precedent:
        say(_NO_PRECEDENT, bold=True)
    if moved:
        rows = [(s.defect, _percent(s.before), _percent(s.after), f"{s.points:+}") for s in moved]
        print_table(["defect", "before", "after", "points"], rows)
    elif changes and answer.shifts:
        say("No risk differs by as much as a point.")
    say("Worth a look" if answer.suggestions else "No similar sound part suggests a change.", bold=True)
    for suggestion in answer.suggestions:
        say(f"  {suggestion.text} See {', '.join(part.part for part in suggestion.parts)}.")
    notes(answer.notes)


@click.command()
@click.argument("defects", metavar="DEFECT...", nargs=-1, required=True)
@design_options
@condition_option
@click.option("-n", "--limit", default=10, help="How many cures and cases.")
@json_option
def postmortem(defects: Sequence[str], design: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Find the likely causes of a defect, and what cured it on similar parts."""
    book = open_book()
    emit(book.postmortem(defects, **design, **options), as_json, show_postmortem)
    book.refit_apart()


def show_postmortem(answer: "Postmortem", most: int = 5) -> None:
    """`most` limits the causes."""
    if answer.defects:
        say(f"{' and '.join(answer.defects)}: {answer.total:,} on record", bold=True)
    shown = set()
    for cause in answer.causes[:most]:
        say(f"{cause.cause}  ({_percent(cause.share)} of the evidence)", bold=True)
        for cure in cause.cures:
            _show_cure(cure)
            shown.add(cure.cure)
    if others := [cure for cure in answer.cures if cure.cure not in shown and not cure.failed_on_similar]:
        say("Other cures" if answer.causes else "Cures", bold=True)
        for cure in others[: most if answer.causes else None]:
            _show_cure(cure)
    if answer.failed:
        say("Failed on similar parts", bold=True)
        for cure in answer.failed:
            say(f"  {cure.cure} ({cure.record}){_cited(cure.episodes)}")
    if answer.cases and not answer.cures:
        say(f"Cases{_cited(answer.cases)}")
    notes(answer.notes)


def _show_cure(cure: "Cure") -> None:
    warning = "; failed on similar parts" if cure.failed_on_similar else ""
    say(f"  {cure.cure} ({cure.record}{warning}){_cited(cure.episodes)}")


@click.command()
@design_options
@click.option("-n", "--risks", default=20, help="How many defects, likeliest first.")
@table_options
def fmea(design: dict[str, Any], risks: int, as_json: bool, output: Path | None) -> None:
    """Export a design's risks as FMEA rows."""
    book = open_book()
    table = book.fmea(**design, risks=risks)
    emit_table(table, as_json, output, lambda rows: print_frame(rows.drop(columns=["probability", "episodes"])))
    notes(table.attrs["notes"])
    book.refit_apart()


@click.command()
@table_options
def evaluate(as_json: bool, output: Path | None) -> None:
    """Backtest predictions and cures on this shop's own history."""
    emit_table(open_book().evaluate(), as_json, output, _show_evaluation)


def _show_evaluation(table: "pd.DataFrame") -> None:
    about, cures = table.attrs, table.attrs["cures"]
    if about["skill"] is not None:
        say(f"Skill {about['skill']:.2f} (0 is the base rate, 1 is perfect)\n", bold=True)
        shares = table[["predicted", "observed", "precision", "recall"]].astype(float).map(_percent, na_action="ignore")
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
    notes(about["notes"])


@click.command()
@click.argument("kind", default="history", type=click.Choice(["history", "tree"]))
@click.option("--least", default=3, help="Join a feature to a defect only if so many parts had both.")
@click.option("--depth", type=int, help="How many levels of the tree.  [default: all, and the parts]")
@click.option("--json", "as_json", is_flag=True, help="Give node-link JSON instead of GraphML.")
@click.option("-o", "--output", type=NEW_FILE, help="Write a .graphml or .json file.")
def graph(as_json: bool, output: Path | None, **options: Any) -> None:
    """Export the graph of features, defects, causes and cures, or the cluster tree."""
    as_json = as_json or (output is not None and output.suffix.lower() == ".json")
    content = open_book().export_graph(format="json" if as_json else "graphml", **options)
    if output is None:
        click.echo(content)
        return
    with new_file(output) as stream:
        stream.write(content)
    note(f"Wrote {output}")


@click.command()
@json_option
def defects(as_json: bool) -> None:
    """List the defects on record."""

    def show(found: "DefectList") -> None:
        rows = [
            (d.defect, d.parts, d.episodes, d.cures, d.atlas_class and f"{d.atlas_class}: {d.atlas_name}")
            for d in found.defects
        ]
        print_table(["defect", "parts", "episodes", "cures", "Atlas class"], rows)
        note(f"Among {found.cases:,} cast parts")

    emit(open_book().defects(), as_json, show)


@click.command()
@click.argument("kind", required=False, type=click.Choice(["feature", "defect", "cause", "cure"]))
@click.argument("spelling", required=False)
@click.argument("target", required=False)
@click.option("--remove", is_flag=True, help="Let SPELLING stand for itself again.")
@json_option
def alias(kind: Any, spelling: str | None, target: str | None, remove: bool, as_json: bool) -> None:
    """Read SPELLING as TARGET, without rewriting any record. With no arguments, list the aliases."""

    def show(found: "AliasList") -> None:
        print_table(
            ["kind", "spelling", "read as"], [(each.kind, each.spelling, each.target) for each in found.aliases]
        )

    if kind is None and not remove:
        emit(open_book().aliases(), as_json, show)
    elif spelling is not None and remove and target is None:
        emit(open_book().unalias(kind, spelling), as_json, lambda gone: say(f"{gone.spelling} stands for itself"))
    elif spelling is not None and not remove and target is not None:
        new = open_book().alias(kind, spelling, target)
        emit(new, as_json, lambda new: say(f"{new.spelling} is read as {new.target}"))
    else:
        raise click.UsageError("give KIND SPELLING TARGET, or KIND SPELLING --remove")


@click.command()
@json_option
def refit(as_json: bool) -> None:
    """Bring the risk model up to date now, instead of in the background."""

    def show(fitted: "Fitted") -> None:
        blend = ", ".join(f"{method} {say:.0%}" for method, say in fitted.blend.items())
        say(f"Learned {fitted.defects:,} defects from {fitted.cases:,} cast parts: {blend}")

    emit(open_book().refit(), as_json, show)


def _percent(share: float) -> str:
    """Rounding must make nothing look impossible or certain."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _cited(cases: "Sequence[Case]") -> str:
    parts = list(dict.fromkeys(case.part or "handbook" for case in cases))
    return f": {', '.join(parts[:_CASES_SHOWN])}" if parts else ""


COMMANDS: list[click.Command] = [predict, what_if, postmortem, fmea, evaluate, defects, alias, graph, refit]
