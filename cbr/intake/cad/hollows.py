"""What is taken out of a body: pockets, holes, windows, slots and steps.

A basin of faces is named by the ways in which one can leave it. Draft and fillets change none of them.
"""

from dataclasses import dataclass

import numpy as np

from cbr.intake.cad.boxtree import Floats
from cbr.intake.cad.graph import FaceGraph
from cbr.intake.cad.rings import WALL, Ring, fit_circle, rings, surround, walls_along
from cbr.intake.cad.surface import Samples, dot, sine, unit


@dataclass(frozen=True)
class Hollow:
    """`mouth` is the direction in which a pocket opens."""

    kind: str
    mouth: Floats | None = None


@dataclass(frozen=True)
class Shaft:
    """A hollow with walls all round. `floors` tells whether it is closed against `ring.axis`, and along it."""

    faces: np.ndarray
    ring: Ring
    floors: tuple[bool, bool]
    circle: tuple[Floats, float] | None

    @property
    def centre(self) -> Floats:
        return self.circle[0] if self.circle else self.ring.centre


def find_shaft(graph: FaceGraph, faces: np.ndarray, axes: Floats) -> Shaft | None:
    """The walls among `faces` that surround some axis, if any do."""
    samples, found = graph.samples(faces), []
    for axis in axes:
        walls = walls_along(samples, axis)
        if surround(walls.normals, axis):
            probes = sorted(rings(graph, faces, axis, walls.few(24), 1), key=lambda ring: -ring.cover)
            found += [ring for ring in probes if surround(ring.hits.normals[ring.walls], axis)][:1]
    if not found:
        return None
    ring = max(found, key=lambda ring: ring.cover - ring.lean)
    facing = samples.normals @ ring.axis
    least = 0.002 * samples.areas.sum()
    floors = bool(samples.areas[facing > 0.45].sum() > least), bool(samples.areas[facing < -0.45].sum() > least)
    flat_sided = graph.planar[walls_along(samples, ring.axis).faces].any()
    circle = None if flat_sided else fit_circle(ring.points, ring.axis, graph.surface.tolerance)
    # Breached by another cut, a shaft is still one; a dovetail slot or the corner between three bosses is not.
    if ring.cover < (0.6 if circle or any(floors) else 0.85) and not _enclosed(graph, ring):
        return None
    return Shaft(faces, ring, floors, circle)


def name_shaft(graph: FaceGraph, shaft: Shaft, shafts: list[Shaft]) -> Hollow | None:
    """None for a shaft that is only the upper length of another."""
    axis = shaft.ring.axis
    if all(shaft.floors):
        return Hollow("cavity")
    if not any(shaft.floors):
        if any(_continues(graph, shaft, other) for other in shafts if any(other.floors)):
            return None
        return Hollow("through hole" if shaft.circle else "window")
    mouth = axis if shaft.floors[0] else -axis
    if not shaft.circle:
        return Hollow("pocket", mouth)
    if any(_is_counterbore(graph, shaft, other, mouth) for other in shafts if other is not shaft):
        return None
    return Hollow("blind hole")


def is_ring_groove(graph: FaceGraph, faces: np.ndarray, axes: Floats) -> bool:
    """Whether `faces` are a floor between two round walls about one axis, as for an O-ring, or a piece of that."""
    samples = graph.samples(faces & ~graph.fillets)
    if not (graph.hollow[samples.faces].any() and (~graph.hollow & ~graph.planar)[samples.faces].any()):
        return False
    for axis in axes:
        walls = walls_along(samples, axis)
        if 0 < len(walls) < len(samples) and not graph.planar[walls.faces].any():
            outer, inner = walls[graph.hollow[walls.faces]], walls[~graph.hollow[walls.faces]]
            if len(outer) and len(inner) and _concentric(outer, inner, axis):
                return True
    return False


def name_open_hollow(graph: FaceGraph, faces: np.ndarray, ribs: np.ndarray, axes: Floats) -> Hollow | None:
    """A slot, or a window that ridges cut into bays, if two sides of `faces` face each other."""
    samples = graph.samples(faces)
    if not len(samples):
        return None
    along = next((axis for axis in axes if np.abs(samples.normals @ axis).max() < sine(8)), None)
    for way, squareness in _slot_widths(graph, samples, along):
        sides = samples[samples.normals @ way > squareness].few(48)
        across = graph.surface.cast(sides.points, way)
        facing = faces[across.faces] & (across.normals @ way < -squareness) & ~(ribs[sides.faces] & ribs[across.faces])
        if facing.sum() < max(2, 0.1 * len(sides)):
            continue
        widths = across.distances[facing]
        middles = sides.points[facing] + way * widths[:, None] / 2
        if _opens(graph, samples, way, middles, float(widths.max())):
            return Hollow("slot")
        if along is not None and not graph.surface.cast(middles[:, None], np.array([along, -along])).met.any():
            return Hollow("window")
    return None


def is_step(graph: FaceGraph, faces: np.ndarray) -> bool:
    """Whether two of `faces` meet in a valley, about square, and look out on open air."""
    shaping = faces & ~graph.fillets
    links = (link for face in np.flatnonzero(shaping) for link in graph.links[face])
    if not any(shaping[link.face] and -110 < link.angle < -70 for link in links):
        return False
    samples = graph.samples(shaping).few(48)
    return bool(graph.surface.cast(samples.points, samples.normals).met.mean() < 0.35)


def _enclosed(graph: FaceGraph, ring: Ring) -> bool:
    return bool(graph.surface.cast(ring.centre, ring.directions).met.all())


def _continues(graph: FaceGraph, upper: Shaft, lower: Shaft) -> bool:
    """Whether `upper` looks down on the floor of `lower` and is as wide: one blind shaft, cut in two by another."""
    axis = upper.ring.axis
    if abs(axis @ lower.ring.axis) < sine(85) or bool(upper.circle) != bool(lower.circle):
        return False
    points = upper.ring.points + axis * ((lower.ring.centre - upper.ring.centre) @ axis)
    gaps = graph.surface.clearance(points)[0]
    width = np.median(upper.ring.hits.distances[upper.ring.walls])
    ends = graph.surface.cast(upper.centre, np.array([axis, -axis])).faces
    return bool(lower.faces[ends].any() and np.median(gaps) < 0.05 * width)


def _is_counterbore(graph: FaceGraph, shaft: Shaft, other: Shaft, mouth: Floats) -> bool:
    if not shaft.circle or not other.circle or abs(other.ring.axis @ mouth) < sine(85):
        return False
    offset = other.centre - shaft.centre
    coaxial = np.linalg.norm(np.cross(offset, mouth)) < 0.05 * shaft.circle[1]
    below = offset @ mouth < 0 and other.circle[1] < shaft.circle[1]
    return bool(coaxial and below and not shaft.faces[graph.surface.cast(shaft.centre[None], -mouth).faces[0]])


def _concentric(outer: Samples, inner: Samples, axis: Floats) -> bool:
    """Whether all their normals pass through one line along `axis`, with the island wide enough to leave a groove."""
    points = np.concatenate([outer.points, inner.points])
    tangents = unit(np.cross(np.concatenate([outer.normals, inner.normals]), axis))
    centre = np.linalg.lstsq(tangents, dot(tangents, points), rcond=1e-3)[0]
    radii = np.linalg.norm(np.cross(points - centre, axis), axis=1)
    if (np.abs(dot(points - centre, tangents)) > 0.25 * radii).any():
        return False
    return bool(0.3 < np.median(radii[len(outer) :]) / np.median(radii[: len(outer)]) < 1)


def _slot_widths(graph: FaceGraph, samples: Samples, along: Floats | None) -> list[tuple[Floats, float]]:
    """The directions in which a slot's width may lie, and how squarely its sides must face that way.

    A V or an arc that runs right through is a slot when it straddles one of the part's own axes. Seen across its
    diagonal every step would be one, so other directions count only between sides that are nearly parallel.
    """
    widths = [(axis, sine(65) if along is None else sine(10)) for axis in np.eye(3)]
    flats = np.unique(samples.faces[graph.planar[samples.faces]])
    normals = graph.normals[flats[np.argsort(-graph.areas[flats])[:12]]]
    for one, other in zip(*np.nonzero(np.triu(normals @ normals.T < -sine(65))), strict=True):
        way = unit(normals[one] - normals[other])
        if all(abs(way @ known) < sine(80) for known, _ in widths):
            widths.append((way, sine(65)))
    return widths


def _opens(graph: FaceGraph, samples: Samples, way: Floats, middles: Floats, width: float) -> bool:
    """Whether there is open air before a slot's floor and its end. A breached pocket has a wall there."""
    floors = samples[graph.planar[samples.faces] & (np.abs(samples.normals @ way) < WALL / 2)]
    exits = graph.normals[
        [f for f in np.unique(floors.faces) if graph.areas[f] > 0.2 * graph.areas[floors.faces].max()]
    ]
    if not len(exits):
        mean = samples.areas @ samples.normals
        exits = unit(mean - way * (mean @ way))[None]
    clear = graph.surface.cast(middles[:, None], exits).distances > 3 * width
    return bool((clear.mean(axis=0) >= 0.5).all())
