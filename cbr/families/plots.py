"""The map of the parts, the dendrogram of their families, and a study's curves."""

from functools import lru_cache
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cbr.families.algorithms.names import HIGHER_IS_BETTER
from cbr.families.clustering import Clustering
from cbr.formatting import counted
from cbr.plots.style import COLOURS, FAINT, INK, line_styles, new_figure, plain, to_svg

if TYPE_CHECKING:
    import pandas as pd

INDEX_NAMES = {"sse": "SSE", "ssw": "SSW", "ssb": "SSB", "ch": "CH", "wb": "WB", "si": "Silhouette"}
_MAX_DOTS, _MAX_NUMBERED, _MAX_BRANCHES = 1_500, 20, 40


def family_map(families: Clustering, label: int | None = None, place: int | None = None) -> str:
    """The parts on their two principal components, with the family of `label` and the part at `place` picked out."""
    figure, axes = _with_margins(height=5, left=0.4, bottom=0.35, top=0.5)
    axes.set(xticks=[], yticks=[])
    if not len(families.ids):
        axes.set_title("No part has a usable measure", loc="left", fontsize=10, color=FAINT)
        return to_svg(figure)

    labels = families.labels
    # A sample alone would miss the parts that stand apart, which are the ones worth seeing.
    dots = np.union1d(_some(np.arange(len(labels)), _MAX_DOTS), families.typical[np.argsort(families.sizes)[:100]])
    shown = f"{len(dots):,} of {len(labels):,}" if len(dots) < len(labels) else f"{len(dots):,}"
    title = f"Parts: {shown}. Families: {len(families.ids):,}."
    dot: dict[str, Any] = {"linestyle": "", "markeredgewidth": 0}
    spots = _fenced(families.map)
    if label is None:
        styles = line_styles(len(COLOURS))
        for number, style in enumerate(styles):
            alike = dots[families.ids[labels[dots]] % len(styles) == number]
            axes.plot(*spots[alike].T, **style | dot, alpha=0.6)
        largest = np.argsort(-families.sizes, kind="stable")[: 2 * _MAX_NUMBERED]
        _number(axes, spots[families.typical[largest]], families.ids[largest])
        title += " Large ones are numbered."
    else:
        members = _some(np.flatnonzero(labels == label), _MAX_DOTS // 3)
        axes.plot(*spots[dots].T, ".", color=FAINT, alpha=0.35, **dot)
        axes.plot(*spots[members].T, "s", color=COLOURS[0], markersize=4, **dot)
        title += f" Squares are family {families.ids[label]}."
    if len(strays := spots[dots][(spots[dots] != families.map[dots]).any(axis=1)]):
        axes.plot(*strays.T, "o", color=INK, markerfacecolor="none", markersize=9, markeredgewidth=0.8)
        title += " Ringed parts lie further out."
    if place is not None:
        axes.plot(*spots[place], "*", color=COLOURS[1], markersize=15, markeredgecolor="white")
        title += f" The star is {families.member(place).part[:30]}."
    axes.set_title(plain(fill(title, 100)), loc="left", fontsize=10, color=INK)
    across, up = (f": grows with {measure[:40]}" if measure else "" for measure in families.map_follows)
    axes.set_xlabel(plain(f"First principal component{across}"), color=FAINT)
    axes.set_ylabel(plain(f"Second principal component{up}"), color=FAINT)
    return to_svg(figure)


def _fenced(spots: np.ndarray) -> np.ndarray:
    """With the few that lie far out drawn in to the edge, where one mistyped weight cannot squash the rest."""
    low, high = np.quantile(_some(spots, 20_000), [0.01, 0.99], axis=0)
    reach = np.where(high > low, 0.25 * (high - low), np.inf)
    return np.clip(spots, low - reach, high + reach)


def _number(axes: Axes, spots: np.ndarray, numbers: np.ndarray) -> None:
    """Label the spots in turn, leaving out any label that would cover an earlier one."""
    room = np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1) * (0.045, 0.06)
    box = {"boxstyle": "round,pad=0.25", "facecolor": INK, "edgecolor": "white"}
    taken: list[np.ndarray] = []
    for spot, number in zip(spots, numbers, strict=True):
        if len(taken) < _MAX_NUMBERED and all((abs(spot - other) > room).any() for other in taken):
            x, y = spot
            axes.text(x, y, str(number), color="white", fontsize=9, weight="bold", ha="center", va="center", bbox=box)
            taken.append(spot)


def dendrogram(families: Clustering) -> str:
    """The top of the hierarchy above the families. A branch that holds several is named for its largest."""
    count = len(families.ids)
    figure, axes = _with_margins(height=1.2 + 0.2 * min(count, _MAX_BRANCHES), left=3.6, bottom=0.55, top=0.1)
    axes.grid(False)
    axes.set_xlabel("Distance at which branches join" if count else "No part has a usable measure", color=FAINT)
    names: list[str] = []
    forks: list[list[tuple[float, float]]] = []

    def draw(branch: _Subtree) -> tuple[float, float]:
        if not branch.sides:
            names.append(plain(_branch_name(families, branch.labels)))
            return 0, len(names) - 1
        (x1, y1), (x2, y2) = map(draw, branch.sides)
        forks.append([(x1, y1), (branch.height, y1), (branch.height, y2), (x2, y2)])
        return branch.height, (y1 + y2) / 2

    if count:
        draw(_top_of_hierarchy(families))
    axes.add_collection(LineCollection(forks, colors=COLOURS[0], linewidths=1.2))
    axes.autoscale_view()
    for row, name in enumerate(names):  # as ticks they would take twice as long
        axes.text(
            -0.01, row, name, transform=axes.get_yaxis_transform(), ha="right", va="center", fontsize=8, color=FAINT
        )
    axes.set(yticks=[], xlim=(0, None), ylim=(max(len(names), 1) - 0.5, -0.5))
    return to_svg(figure)


def study_curves(scores: "pd.DataFrame") -> str:
    """A panel for each index, with a curve over k for each algorithm."""
    return _draw_curves(
        tuple(scores.columns), tuple(scores.astype(object).where(scores.notna(), None).itertuples(False, None))
    )


@lru_cache(maxsize=4)
def _draw_curves(columns: tuple[str, ...], rows: tuple[tuple[Any, ...], ...]) -> str:
    """Remembered, because six panels are slow to draw and a page asks for the same ones again and again."""
    import pandas as pd

    scores = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(INDEX_NAMES, float))
    figure, panels = new_figure(2, 3, size=(10, 6.4))
    curves = scores.groupby("algorithm", sort=False)
    for axes, (index, title) in zip(panels, INDEX_NAMES.items(), strict=True):
        for (name, curve), style in zip(curves, line_styles(len(curves)), strict=True):
            axes.plot(curve["k"], curve[index], label=name, **style)
        # DBSCAN is often far from the rest, whose curves a linear scale would then press into one.
        if index != "si" and 0 < 20 * scores[index].min() < scores[index].max():
            axes.set_yscale("log")
            axes.minorticks_off()
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        better = "higher" if HIGHER_IS_BETTER[index] else "lower"
        axes.set_title(f"{title} by k ({better} is better)", loc="left", fontsize=10, color=INK)
    figure.legend(handles=list(panels[0].lines), loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    return to_svg(figure)


def _with_margins(height: float, left: float, bottom: float, top: float) -> tuple[Figure, Axes]:
    """A figure with fixed margins, in inches: fitting them to the labels would double the time."""
    figure, (axes,) = new_figure(size=(8, height))
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / 8, bottom / height, 0.98, 1 - top / height)
    return figure, axes


def _some(places: np.ndarray, most: int) -> np.ndarray:
    return places if len(places) <= most else np.random.default_rng(0).choice(places, most, replace=False)


class _Subtree(NamedTuple):
    labels: np.ndarray
    height: float = 0
    sides: "tuple[_Subtree, ...]" = ()


def _top_of_hierarchy(families: Clustering) -> _Subtree:
    """The root of a tree that has at most `_MAX_BRANCHES` tips."""
    roots = np.arange(len(families.ids))
    branches = {label: _Subtree(np.array([label])) for label in range(len(roots))}
    for pair, height in zip(*families.merges or (), strict=True):
        shown, (kept, gone) = len(branches) <= _MAX_BRANCHES, roots[pair].tolist()
        sides = branches[kept], branches.pop(gone)
        roots[sides[1].labels] = kept
        branches[kept] = _Subtree(np.concatenate([side.labels for side in sides]), height, sides if shown else ())
    return branches.popitem()[1]


def _branch_name(families: Clustering, labels: np.ndarray) -> str:
    sizes = families.sizes[labels]
    largest = labels[sizes.argmax()]
    typical = families.member(families.typical[largest])
    others = f" and {len(labels) - 1:,} more" if len(labels) > 1 else ""
    like = shorten(typical.name, 26, placeholder="…") if typical.name else typical.part[:26]
    return f"{families.ids[largest]} ({like}){others}, {counted(sizes.sum(), 'part')}"
