"""Hollows with walls all round: pockets, holes, windows, ring grooves and cavities."""

from dataclasses import dataclass

import numpy as np

from cbr.cad.graph import FaceGraph, Faces
from cbr.cad.rings import Ring, rings, surround, walls_along
from cbr.cad.surface import Samples, dot, sine, square_to, unit
from memory.designs import Floats


@dataclass(frozen=True)
class Shaft:
    """`mouths` are the directions along its axis in which no floor closes it. A round one has a `radius`."""

    faces: Faces
    ring: Ring
    mouths: tuple[Floats, ...]
    centre: Floats
    radius: float | None
    is_groove: bool = False


def find_shaft(graph: FaceGraph, faces: Faces, axes: Floats) -> Shaft | None:
    """The walls among `faces` that surround one of `axes`, if any do."""
    samples = graph.samples(faces)
    found = [ring for axis in axes if (ring := _fullest_ring(graph, faces, samples, axis, axes))]
    if not found:
        return None
    ring = max(found, key=lambda ring: ring.cover - ring.lean)
    ends = [(way, faces & (graph.facing @ way < -0.4)) for way in (ring.axis, -ring.axis)]
    mouths = tuple(way for way, floor in ends if graph.areas[floor].sum() < 0.002 * samples.areas.sum())
    if graph.is_sealed(faces):
        mouths = ()  # the inside of a ball has no floor either
    flat_sided = graph.planar[walls_along(samples, ring.axis).faces].any()
    centre, radius = (ring.centre, None) if flat_sided else _fit_circle(ring, graph.surface.tolerance)
    if not flat_sided and not radius and len(mouths) == 2:
        radius = _bent_radius(graph, faces, ring)
    # Breached by another cut, a shaft is still one; a dovetail slot, which is open along its length, is not.
    breached = ring.cover < (0.6 if radius or len(mouths) < 2 else 0.85)
    if breached and not graph.surface.cast(ring.centre, ring.directions).met.all():
        return None
    return Shaft(faces, ring, mouths, centre, radius)


class Shafts:
    """All of a part's shafts, which may be thousands, to be looked up by where they run."""

    def __init__(self, shafts: list[Shaft]) -> None:
        self._shafts = shafts
        self._centres = np.reshape([shaft.ring.centre for shaft in shafts], (-1, 3))
        self._axes = np.reshape([shaft.ring.axis for shaft in shafts], (-1, 3))
        self._reaches = np.array([shaft.ring.hits.distances[shaft.ring.walls].max() for shaft in shafts])

    def through(self, point: Floats) -> list[Shaft]:
        """Those that would come near `point` if they ran on."""
        aside = np.linalg.norm(np.cross(point - self._centres, self._axes), axis=1)
        return [self._shafts[row] for row in np.flatnonzero(aside <= 1.1 * self._reaches)]


def name_shaft(graph: FaceGraph, shaft: Shaft, shafts: Shafts, footings: Faces) -> str | None:
    """None for a counterbore, or the upper length of another shaft. `footings` are the faces that bosses stand on."""
    in_line = shafts.through(shaft.centre)
    others = [other for other in in_line if other is not shaft and abs(other.ring.axis @ shaft.ring.axis) > sine(85)]
    if shaft.is_groove:
        return "groove"
    if not shaft.mouths:
        return "cavity"
    if len(shaft.mouths) == 2:
        if any(_ends_in(graph, shaft, other) for other in others if len(other.mouths) < 2):
            return None
        return "through hole" if shaft.radius else "window"
    if not shaft.radius or graph.is_whole_body(shaft.radius) or (shaft.faces & footings).any():
        return "pocket"
    return None if any(_is_counterbore(graph, shaft, other) for other in others) else "blind hole"


def lines_up(graph: FaceGraph, points: Floats, shaft: Shaft) -> bool:
    """Whether `points` lie where the walls of `shaft` would be if it ran on."""
    ring = shaft.ring
    level = points + np.outer((ring.centre - points) @ ring.axis, ring.axis)
    reach = np.linalg.norm(level - ring.centre, axis=1)
    walls = graph.surface.cast(ring.centre, unit(level - ring.centre), shaft.faces)
    return bool((np.abs(walls.distances - reach) < 0.05 * reach).mean() > 0.5)


def is_ring_groove(graph: FaceGraph, faces: Faces, axes: Floats) -> bool:
    """Whether `faces` are a floor between two round walls about one axis, as for an O-ring, or a piece of that."""
    samples = graph.samples(faces & ~graph.fillets)
    for axis in axes:
        walls = walls_along(samples, axis)
        if 0 < len(walls) < len(samples) and not graph.planar[walls.faces].any():
            outer, inner = walls[graph.hollow[walls.faces]], walls[~graph.hollow[walls.faces]]
            if len(outer) and len(inner) and _is_groove(graph, outer, inner, axis):
                return True
    return False


def _fullest_ring(graph: FaceGraph, faces: Faces, samples: Samples, axis: Floats, axes: Floats) -> Ring | None:
    walls = walls_along(samples, axis)
    # Seen askew, a blind slot's walls close up; but none of them stands in the way of its open side.
    sideways = axes[np.abs(axes @ axis) < 0.5]
    if not surround(walls.normals, axis) or (walls.normals @ np.r_[sideways, -sideways].T > -sine(3)).all(axis=0).any():
        return None
    probes = sorted(rings(graph, faces, axis, walls.few(24), 1), key=lambda ring: -ring.cover)
    return next((ring for ring in probes if surround(ring.hits.normals[ring.walls], axis)), None)


def _fit_circle(ring: Ring, tolerance: float) -> tuple[Floats, float | None]:
    """The centre and radius of the ring if it is a circle, else its own centre and None."""
    plane = np.array([square_to(ring.axis), np.cross(ring.axis, square_to(ring.axis))])
    flat = (ring.points - ring.centre) @ plane.T
    centre = np.linalg.lstsq(np.column_stack([2 * flat, np.ones(len(flat))]), dot(flat, flat))[0][:2]
    radii = np.linalg.norm(flat - centre, axis=1)
    radius = float(radii.mean())
    if np.ptp(radii) > 0.02 * radius + min(tolerance, 0.03 * radius):
        return ring.centre, None
    return ring.centre + centre @ plane, radius


def _bent_radius(graph: FaceGraph, faces: Faces, ring: Ring) -> float | None:
    """A bent bore is round only when it is cut square to its run just there."""
    for _ in range(3):
        normals = ring.hits.normals[ring.walls]
        axis = np.linalg.eigh(normals.T @ normals)[1][:, 0]
        start = Samples(ring.points[:1], normals[:1], np.ones(1), ring.hits.faces[:1])
        ring = next(rings(graph, faces, axis, start, 1), ring)
    return _fit_circle(ring, graph.surface.tolerance)[1]


def _ends_in(graph: FaceGraph, upper: Shaft, lower: Shaft) -> bool:
    """Whether the two are one blind shaft: flared at its mouth, or cut in two by something that crosses it."""
    if len(lower.mouths) != 1 or (upper.centre - lower.centre) @ lower.mouths[0] <= 0:
        return False
    below = graph.surface.cast(upper.centre[None], -lower.mouths[0]).faces[0]
    flared = lower.faces[below] and (graph.beside(upper.faces, ridge=True) & lower.faces).any()
    return bool(flared) or lines_up(graph, upper.ring.points, lower)


def _is_counterbore(graph: FaceGraph, shaft: Shaft, other: Shaft) -> bool:
    mouth, offset = shaft.mouths[0], other.centre - shaft.centre
    if not shaft.radius or not other.radius or other.radius > shaft.radius or offset @ mouth > 0:
        return False
    coaxial = np.linalg.norm(np.cross(offset, mouth)) < 0.05 * shaft.radius
    return bool(coaxial and not shaft.faces[graph.surface.cast(shaft.centre[None], -mouth).faces[0]])


def _is_groove(graph: FaceGraph, outer: Samples, inner: Samples, axis: Floats) -> bool:
    """Whether all their normals pass through one line along `axis`, with the island wide enough to leave a groove."""
    points = np.concatenate([outer.points, inner.points])
    tangents = unit(np.cross(np.concatenate([outer.normals, inner.normals]), axis))
    centre = np.linalg.lstsq(tangents, dot(tangents, points), rcond=1e-3)[0]
    radii = np.linalg.norm(np.cross(points - centre, axis), axis=1)
    if (np.abs(dot(points - centre, tangents)) > 0.25 * radii).any():
        return False
    rim, island = np.median(radii[: len(outer)]), np.median(radii[len(outer) :])
    return bool((0.7 if graph.is_whole_body(rim) else 0.3) < island / rim < 1)
