"""Hollows that are open at the side: slots and steps."""

import numpy as np

from cbr.cad.graph import FaceGraph, Faces
from cbr.cad.shafts import Shafts, lines_up
from cbr.cad.surface import Samples, sine, unit
from memory.designs import Floats

PARALLEL = sine(65)
SPLAYED = sine(10)


def name_channel(graph: FaceGraph, faces: Faces, axes: Floats, ribs: Faces, shafts: Shafts) -> str | None:
    """A slot, or one bay of a window, if two sides of `faces` face each other. The gap between two ribs is neither."""
    samples = graph.samples(faces)
    if not len(samples):
        return None
    along = next((axis for axis in axes if np.abs(samples.normals @ axis).max() < sine(8)), None)
    for way, squareness in _widths(graph, faces, splayed=along is not None):
        sides = samples[samples.normals @ way > squareness].few(48)
        across = graph.surface.cast(sides.points, way)
        facing = faces[across.faces] & (across.normals @ way < -squareness) & ~(ribs[sides.faces] & ribs[across.faces])
        if facing.sum() < max(2, 0.1 * len(sides)):
            continue
        spans = np.outer(across.distances[facing], way)
        middles, ends = sides.points[facing] + spans / 2, np.r_[sides.points[facing], sides.points[facing] + spans]
        in_line = shafts.through(middles.mean(axis=0))
        if any(abs(shaft.ring.axis @ way) < SPLAYED and lines_up(graph, ends, shaft) for shaft in in_line):
            return None  # a hole or pocket, laid open here by another cut
        # A keyway looks across its bore, but a V that sees only walls is the corner of some larger opening.
        room = 3 * across.distances[facing].max() if squareness == PARALLEL else np.inf
        if not len(exits := _exits(graph, samples, way)):
            continue
        clear = graph.surface.cast(middles[:, None], exits).distances >= room
        if (clear.mean(axis=0) >= 0.5).all():
            return "slot"
        if along is not None and graph.surface.cast(middles[:, None], np.array([along, -along])).met.mean() < 0.25:
            return "window"
    return None


def is_step(graph: FaceGraph, faces: Faces) -> bool:
    """Whether two of `faces` meet in a valley, about square, and look out on open air."""
    faces = faces & ~graph.fillets
    links = (link for face in np.flatnonzero(faces) for link in graph.links[face])
    if not any(faces[link.face] and -110 < link.angle < -70 for link in links):
        return False
    samples = graph.samples(faces).few(48)
    return bool(graph.surface.cast(samples.points, samples.normals).met.mean() < 0.35)


def _widths(graph: FaceGraph, faces: Faces, splayed: bool) -> list[tuple[Floats, float]]:
    """The directions in which a slot's width may lie, and how squarely its sides must face that way.

    A V or an arc that runs right through is a slot when it straddles one of the part's own axes. Seen across its
    diagonal every step would be one, so other directions count only between sides that are nearly parallel.
    """
    ways = list(np.eye(3))
    normals = graph.normals[graph.largest(faces & graph.planar, 12)]
    for one, other in np.argwhere(np.triu(normals @ normals.T < -PARALLEL)):
        way = unit(normals[one] - normals[other])
        if all(abs(way @ known) < sine(80) for known in ways):
            ways.append(way)
    return [(way, PARALLEL) for way in ways] + [(way, SPLAYED) for way in np.eye(3) if splayed]


def _exits(graph: FaceGraph, samples: Samples, way: Floats) -> Floats:
    """The directions in which a slot must be open: away from its floor, and from its end if it has one."""
    floors = np.unique(samples.faces[graph.planar[samples.faces] & (np.abs(samples.normals @ way) < SPLAYED)])
    if len(floors):
        return graph.normals[floors[graph.areas[floors] > 0.2 * graph.areas[floors].max()]]
    mean = samples.areas @ samples.normals
    mean -= way * (mean @ way)
    # Two flanges face each other and nothing else, so they have no exit of their own.
    return unit(mean)[None] if np.linalg.norm(mean) > 0.02 * samples.areas.sum() else np.empty((0, 3))
