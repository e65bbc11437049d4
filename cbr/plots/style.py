"""One look for every plot. Series differ in marker and dash as well as colour, which is never the only signal."""

import io
from itertools import cycle, islice
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, FAINT, GRID = "#1d2733", "#5b6776", "#e3e7ec"
COLOURS = ("#0b5cad", "#c2410c", "#0f766e", "#7e22ce", "#a16207", "#be185d", "#4d7c0f", "#475569", "#0891b2")
_MARKERS = "os^Dv<>PX"
_DASHES = ("-", "--", "-.", ":")


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 3.6)) -> tuple[Figure, list[Axes]]:
    """A figure of `size` inches and its axes. It shares no state, so threads may draw at once."""
    figure = Figure(figsize=size, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(FAINT)
        axes.tick_params(colors=FAINT, labelsize=9)
        axes.grid(axis="y", color=GRID)
        axes.set_axisbelow(True)
    return figure, panels


def line_styles(count: int) -> list[dict[str, Any]]:
    """Keywords for `Axes.plot`, one set for each series."""
    styles = islice(zip(cycle(COLOURS), cycle(_MARKERS), cycle(_DASHES)), count)
    return [{"color": c, "marker": m, "linestyle": d, "markersize": 4, "linewidth": 1.5} for c, m, d in styles]


def plain(text: str) -> str:
    """Users' text as a label: matplotlib would read `$…$` as a formula."""
    return text.replace("$", r"\$")


def to_svg(figure: Figure) -> str:
    """The figure as an `<svg>` element."""
    stream = io.StringIO()
    figure.savefig(stream, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    document = stream.getvalue()
    return document[document.index("<svg") :]
