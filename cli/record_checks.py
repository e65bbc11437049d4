"""Records that look wrong."""

from typing import TYPE_CHECKING

from cli.commands import runs
from cli.output import say
from cli.prices import anomalies, print_findings, scope_options

if TYPE_CHECKING:
    import pandas as pd


@anomalies.command()
@scope_options
@runs("record_anomalies", table=True)
def records(table: "pd.DataFrame") -> None:
    """List the records that look wrong, with the field at fault and the reason."""
    say(f"{table.attrs['flagged']:,} of {len(table):,} records look wrong.", bold=True)
    print_findings(table[table["flagged"]], ["part", "field", "reason", "comparables"])
