"""A part's demand with its forecast, and a group before and after conversion."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from cbr.demand.results import ConvertedGroup, PartDemand
from cbr.plots.style import COLOURS, line_styles, new_figure, plain, to_svg

_TITLES = {"normal": "After standard normal conversion", "mean": "After mean conversion"}
_LONGEST_LABEL = 24


def plot_part_demand(answer: PartDemand) -> str:
    """History, forecast and 80% band, as SVG."""
    figure, (axes,) = new_figure(size=(8, 3))
    # Fixed margins: working them out would draw the figure twice, and a page waits for it.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.09, right=0.97, bottom=0.11, top=0.88)
    past, coming = answer.history, answer.forecast
    if past:
        demand = np.array([each.demand for each in past], float)
        axes.plot(demand, color=COLOURS[0], marker="o", markersize=2.5, linewidth=1.5, label="Demand")
    if coming:
        ahead = len(past) + np.arange(len(coming))
        forecast, low, high = np.array([(each.forecast, each.low, each.high) for each in coming]).T
        axes.plot(ahead, forecast, color=COLOURS[1], linestyle="--", marker="s", markersize=2.5, label="Forecast")
        axes.fill_between(ahead, low, high, color=COLOURS[1], alpha=0.15, linewidth=0, label="80% band")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9, borderaxespad=0)
    _label_axes(axes, [each.period for each in past] + [each.period for each in coming], ticks=7)
    axes.set_ylim(bottom=0)
    return to_svg(figure)


def plot_conversion(group: ConvertedGroup) -> str:
    """The demand paper's Figure 1, as SVG."""
    figure, (before, after) = new_figure(1, 2, size=(9, 3.8))
    styles = line_styles(len(group.series))
    styles[0] |= {"linewidth": 2.5, "zorder": 3}
    for series, style in zip(group.series, styles, strict=True):
        before.plot(np.array(series.before, float), **style)
        after.plot(np.array(series.after, float), **style)
    for axes, title in ((before, "As recorded"), (after, _TITLES[group.conversion])):
        axes.set_title(title, fontsize=10, loc="left")
        _label_axes(axes, group.periods, ticks=4)
    labels = [plain(_shortened(series.part)) for series in group.series]
    labels[0] += " (basis)"
    figure.legend(before.get_lines(), labels, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return to_svg(figure)


def _label_axes(axes: Axes, periods: Sequence[str], ticks: int) -> None:
    step = -(-len(periods) // ticks) or 1
    axes.set_xticks(range(0, len(periods), step), periods[::step])
    axes.locator_params(axis="y", nbins=4)
    axes.yaxis.set_major_formatter("{x:,.10g}")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
