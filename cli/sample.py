"""A tour of the three main answers, on the synthetic foundry."""

import shlex
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cli.commands import castbook
from cli.options import NEW_FILE
from cli.output import print_table, say

if TYPE_CHECKING:
    from cbr import Castbook

GEOMETRY = ("through hole", "boss", "undercut", "heavy section", "thick-to-thin junction", "sharp inside corner")
FEATURES = (*GEOMETRY, "material: GS-52", "process: no-bake sand", "ncm: 8481.90.90")
MEASURES = {"weight": 14.0}


@castbook.command()
@click.option("--keep", type=NEW_FILE, help="Keep the sample as this new castbook.")
def demo(keep: Path | None) -> None:
    """Try Castbook on a synthetic foundry, in a scratch file. Your own castbook is not touched."""
    from cbr import Castbook

    if keep and keep.exists():
        raise click.UsageError(f"{keep} exists already; name a new file")
    if keep and not keep.parent.is_dir():
        raise click.UsageError(f"there is no folder {keep.parent}")
    with tempfile.TemporaryDirectory() as folder, Castbook(Path(folder) / "sample.db") as book:
        loaded = book.load_sample()
        say(f"A synthetic foundry has {loaded.parts:,} castings and {loaded.episodes:,} episodes on record.")
        say(f"The new design is a sand-cast steel valve body of {MEASURES['weight']:g} kg, with these features:")
        say(", ".join(GEOMETRY))
        _show_similar(book)
        _show_cures(book, _show_risks(book))
        if keep:
            book.backup(keep)
    say(f"\nThe sample is kept in {keep}. To browse it:" if keep else "\nTo keep this sample and browse it:", bold=True)
    if not keep:
        say("  castbook demo --keep sample.db")
    say(f"  castbook --db {shlex.quote(str(keep or 'sample.db'))} serve")


def _show_similar(book: "Castbook") -> None:
    say("\n1. Have we made something like it?  (castbook similar)", bold=True)
    rows = []
    for match in book.similar(FEATURES, MEASURES, limit=3).matches:
        differences = ", ".join([*(f"+{name}" for name in match.extra), *(f"-{name}" for name in match.missing)])
        rows.append((match.part, f"{match.similarity:.0%}", differences or "none", ", ".join(match.defects) or "none"))
    print_table(["part", "similar", "differences", "defects"], rows)


def _show_risks(book: "Castbook") -> str:
    """The answer is the likeliest defect."""
    say("\n2. What will go wrong if we cast it?  (castbook predict)", bold=True)
    risks = book.predict(FEATURES, MEASURES, limit=3).risks
    rows = [
        (
            risk.defect,
            f"{risk.probability:.0%}",
            f"{risk.base_rate:.0%}",
            f"{risk.evidence.had} of {risk.evidence.of}",
            ", ".join(driver.feature for driver in risk.raised_by[:1]),
        )
        for risk in risks
    ]
    print_table(["defect", "risk", "whole shop", "similar parts", "goes with"], rows)
    return risks[0].defect


def _show_cures(book: "Castbook", defect: str) -> None:
    say(f"\n3. It came out with {defect}: what cured that before?  (castbook postmortem)", bold=True)
    cures = book.postmortem(defect, FEATURES, MEASURES, limit=3).cures
    print_table(["cure", "cause", "worked", "failed"], [(c.cure, c.cause, c.worked, c.failed) for c in cures])
