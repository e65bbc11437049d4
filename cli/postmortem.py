"""The causes of a defect, and the cures that worked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from cbr.formatting import percent
from cli.commands import castbook, runs
from cli.design import design_options
from cli.options import condition_option
from cli.output import note, notes, print_table, say

if TYPE_CHECKING:
    from cbr.postmortem import results

_OTHER_CURES = 5
_CASES_SHOWN = 3


@castbook.command()
@click.argument("defect", metavar="DEFECT...", nargs=-1, required=True)
@design_options
@condition_option
@click.option("-n", "--limit", default=10, help="How many cures and cases.")
@runs("postmortem")
def postmortem(answer: "results.Postmortem") -> None:
    """Find the likely causes of a defect, and what cured it on similar parts."""
    if answer.defects:
        say(f"{' and '.join(answer.defects)}: {answer.total:,} on record", bold=True)
    shown = set()
    for cause in answer.causes:
        say(f"{cause.cause}  ({percent(cause.share)} of the evidence)", bold=True)
        for cure in cause.cures:
            _show_cure(cure)
            shown.add(cure.cure)
    if others := [cure for cure in answer.cures if cure.cure not in shown and not cure.failed_on_similar]:
        say("Other cures" if answer.causes else "Cures", bold=True)
        for cure in others[: _OTHER_CURES if answer.causes else None]:
            _show_cure(cure)
    if answer.failed:
        say("Failed on similar parts", bold=True)
        for cure in answer.failed:
            say(f"  {cure.cure} ({cure.record}){cited(cure.episodes)}")
    if answer.cases and not answer.cures:
        say(f"Cases{cited(answer.cases)}")
    notes(answer.notes)


def _show_cure(cure: "results.Cure") -> None:
    warning = "; failed on similar parts" if cure.failed_on_similar else ""
    say(f"  {cure.cure} ({cure.record}{warning}){cited(cure.episodes)}")


@castbook.command()
@runs("defects")
def defects(found: "results.DefectList") -> None:
    """List the defects on record."""
    rows = [
        (d.defect, d.parts, d.episodes, d.cures, d.atlas_class and f"{d.atlas_class}: {d.atlas_name}")
        for d in found.defects
    ]
    print_table(["defect", "parts", "episodes", "cures", "Atlas class"], rows)
    note(f"Among {found.cases:,} cast parts")


def cited(cases: "Sequence[results.Case]") -> str:
    parts = list(dict.fromkeys(case.part or "handbook" for case in cases))
    return f": {', '.join(parts[:_CASES_SHOWN])}" if parts else ""
