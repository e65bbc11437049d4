"""What stands on a face: bosses and ribs."""

from typing import NamedTuple

import numpy as np

from cbr.cad.graph import FaceGraph, Faces
from cbr.cad.rings import RAYS, Ring, rings, surround, walls_along
from cbr.cad.surface import dot, fan, sine, square_to, unit
from memory.designs import Floats

SLENDER = 3.0
"""A rib is at least this many times as long as it is thick; a boss is less."""


class Columns(NamedTuple):
    """The walls of bosses, of bodies that stand on their own flange, and of waists between two flanges."""

    bosses: Faces
    bodies: Faces
    waists: Faces


def find_columns(graph: FaceGraph, basin: Faces, axes: Floats) -> Columns:
    """The walls in `basin` that close round a stout column, whether or not it is bored."""
    bosses, bodies, waists = found = Columns(graph.mask([]), graph.mask([]), graph.mask([]))
    samples = graph.samples(basin & ~graph.fillets & ~graph.hollow)
    for axis in axes:
        walls = walls_along(samples, axis)
        if len(walls) < len(samples) and surround(walls.normals, axis):
            for ring in rings(graph, basin, axis, walls.few(24 + 2 * basin.sum()), -1):
                known = np.any(found, axis=0)[ring.hits.faces[ring.walls]].all()
                if not known and (rays := _column(graph, ring)).any():
                    column = graph.mask(ring.hits.faces[rays])
                    topped = (graph.beside(column, ridge=True) & ~column).any()
                    large = graph.is_whole_body(ring.hits.distances[rays].max())
                    (waists if not topped else bodies if large else bosses)[column] = True
    return found


def _column(graph: FaceGraph, ring: Ring) -> np.ndarray:
    """The rays of `ring` that end on a column's wall."""
    reach = ring.hits.distances
    # A round boss is known by its own wall, even where ribs or a side wall join it.
    arc = ring.walls & ~graph.planar[ring.hits.faces] & (np.abs(reach - reach[0]) < 0.15 * reach[0])
    if arc.mean() > 0.6:
        return arc
    chords = reach[: RAYS // 2] + reach[RAYS // 2 :]
    return ring.walls & (ring.cover == 1 and chords.max() < SLENDER * chords.min())


def rib_faces(graph: FaceGraph, rooted: Faces) -> Faces:
    """The flanks of ribs among the `rooted` faces: thin walls with a base on both sides and a free top."""
    surface = graph.surface
    samples = graph.samples(rooted & ~graph.rounds & ~graph.fillets).few_a_face(6)
    tried = graph.total(samples.faces, np.ones(len(samples)))
    across = surface.cast(samples.points, -samples.normals)
    wall = rooted[across.faces] & (dot(across.normals, samples.normals) < -sine(70))
    wall &= across.distances < surface.size / SLENDER
    samples, thickness = samples[wall], across.distances[wall, None]
    normals = unit(samples.normals - across.normals[wall])  # of the middle plane, which draft does not tilt
    middles = samples.points - samples.normals * thickness / 2

    # Each of twelve ways within the wall is tried as the way down to its base: six further round is up, three is along.
    ways = fan(normals, square_to(normals), 12)
    down = surface.cast(middles[:, None], ways).distances
    up = np.roll(down, 6, axis=1)
    stands = np.roll(down, 3, axis=1) + np.roll(down, -3, axis=1) >= SLENDER * thickness
    for side in (1, -1):
        air = surface.cast((middles + side * normals * thickness)[:, None], ways)
        square = np.where(graph.fillets[air.faces], sine(30), sine(55))
        based = (dot(air.normals, ways) < -square) & (air.distances < down)
        free = np.roll(air.distances, 6, axis=1) > up + thickness / 2
        stands &= based & free & (air.distances + up >= 0.75 * thickness)
    return graph.total(samples.faces, stands.sum(axis=1) > 0) > tried / 2
