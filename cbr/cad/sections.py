"""How thick the metal is: its walls, its thickest section and where the two meet."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from cbr.cad.surface import Surface, dot, sine, spread
from memory.designs import Floats

MIN_SHARE = 0.002
"""The share of all wall that must be as thin as the least wall, so that lettering or a sliver does not set it."""
SLACK = 1.02
"""A thickness must pass a threshold by this factor, so that a round figure does not flicker with the facets."""
JUNCTION_RATIO = 2 * SLACK  # of thick to thin, from which a junction counts


@dataclass(frozen=True)
class Sections:
    least_wall: float
    typical_wall: float
    thickest: float
    thick_meets_thin: bool


def measure_sections(surface: Surface) -> Sections:
    """A wall lies between two nearly parallel faces; a section is as thick as the largest ball that fits in it."""
    samples = surface.samples
    across = surface.cast(samples.points, -samples.normals)
    samples, depths, far_normals = samples[across.met], across.distances[across.met], across.normals[across.met]
    middles = samples.points - samples.normals * depths[:, None] / 2
    room = surface.clearance(middles)[0]
    # Without room for half its ball, a ray ran along a plate from rim to rim rather than through it.
    wall = (dot(samples.normals, far_normals) < -sine(70)) & (room > depths / 4)

    roomiest = np.concatenate([room.argsort()[-50:], spread(len(room), 500)])
    centres, radii = _grow_balls(surface, np.concatenate([middles[roomiest], _junction_seeds(surface)]), 5, 0.8)
    largest = radii.argsort()[-24:]
    centres[largest], radii[largest] = _grow_balls(surface, centres[largest], 60, 0.9)
    thickest = 2 * float(radii.max())
    if samples.areas[wall].sum() < 0.02 * samples.areas.sum():
        return Sections(thickest, thickest, thickest, False)

    least, typical = np.quantile(depths[wall], [MIN_SHARE, 0.5], weights=samples.areas[wall], method="inverted_cdf")
    thin = np.flatnonzero(wall & (depths >= least) & (depths * JUNCTION_RATIO <= thickest))
    thin = thin[spread(len(thin), 1500)]
    junction = _thick_meets_thin(surface, middles[thin], depths[thin], centres, radii)
    return Sections(min(float(least), thickest), min(float(typical), thickest), thickest, junction)


def _junction_seeds(surface: Surface) -> Floats:
    """Points in the metal behind inside corners: a junction is too small a target for points spread by area."""
    points, normals = surface.creases()
    chosen = spread(len(points), 1000)
    behind = surface.cast(points[chosen], -normals[chosen])
    chosen = chosen[behind.met]
    return points[chosen] - normals[chosen] * behind.distances[behind.met, None] / 2


def _grow_balls(surface: Surface, centres: Floats, steps: int, decay: float) -> tuple[Floats, Floats]:
    """Climb the distance to the skin: each ball backs away from what it touches, by less than its radius.

    This finds the peaks of the distance transform without its grid, which a large thin casting would outgrow.
    """
    best, largest = centres.copy(), np.zeros(len(centres))
    for step in range(steps):
        radii, away = surface.clearance(centres)
        grown = radii > largest
        best[grown], largest[grown] = centres[grown], radii[grown]
        centres = centres + away * radii[:, None] * 0.5 * decay**step
    return best, largest


def _thick_meets_thin(surface: Surface, middles: Floats, walls: Floats, centres: Floats, radii: Floats) -> bool:
    """Whether a wall runs into a section twice as thick, through metal, more abruptly than a taper of 1 in 4."""
    gaps = cdist(middles, centres)
    wall, ball = np.nonzero((2 * radii >= JUNCTION_RATIO * walls[:, None]) & (gaps < 1.5 * radii + 2 * walls[:, None]))
    chosen = spread(len(wall), 5000)
    wall, ball = wall[chosen], ball[chosen]
    towards = (centres[ball] - middles[wall]) / gaps[wall, ball, None]
    return bool((surface.cast(middles[wall], towards).distances > gaps[wall, ball]).any())
