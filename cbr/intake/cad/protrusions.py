"""What stands on a face: bosses and ribs."""

import numpy as np

from cbr.intake.cad.boxtree import Floats
from cbr.intake.cad.graph import FaceGraph
from cbr.intake.cad.rings import RAYS, Ring, rings, surround, walls_along
from cbr.intake.cad.surface import dot, fan, sine, square_to, unit

SLENDER = 3.0
"""A rib is at least this many times as long as it is thick; a boss is less."""


def boss_faces(graph: FaceGraph, basin: np.ndarray, axes: Floats) -> np.ndarray:
    """The walls in `basin` that close round a stout column of metal, whether or not it is bored."""
    found = graph.mask([])
    samples = graph.samples(basin & ~graph.fillets & ~graph.hollow)
    for axis in axes:
        walls = walls_along(samples, axis)
        if len(walls) == len(samples):
            continue  # there is nothing for a boss to stand on
        for ring in rings(graph, basin, axis, walls.few(24 + 2 * basin.sum()), -1):
            faces = ring.hits.faces[ring.walls]
            if not found[faces].all():
                found[_boss_walls(graph, ring)] = True
    return found


def _boss_walls(graph: FaceGraph, ring: Ring) -> np.ndarray:
    faces, reach = ring.hits.faces, ring.hits.distances
    # A body as large as the part is no boss on its flange.
    if reach[0] > 0.35 * graph.surface.size or not surround(ring.hits.normals[ring.walls], ring.axis):
        return faces[:0]
    # A round boss is known by its own wall, even where ribs or a side wall join it.
    arc = ring.walls & ~graph.planar[faces] & (np.abs(reach - reach[0]) < 0.15 * reach[0])
    if arc.mean() > 0.6:
        return faces[arc]
    chords = reach[: RAYS // 2] + reach[RAYS // 2 :]
    stout = ring.cover == 1 and chords.max() < min(SLENDER * chords.min(), 0.7 * graph.surface.size)
    return faces if stout else faces[:0]


def rib_faces(graph: FaceGraph, rooted: np.ndarray) -> np.ndarray:
    """The flanks of ribs among the `rooted` faces: thin walls with a base on both sides and a free top."""
    surface = graph.surface
    samples = graph.samples(rooted & ~graph.rounds & ~graph.fillets)
    rank = np.arange(len(samples)) - np.searchsorted(samples.faces, samples.faces)
    counts = np.bincount(samples.faces, minlength=graph.count + 1)
    samples = samples[rank % np.maximum(counts[samples.faces] // 6, 1) == 0]
    tried = np.bincount(samples.faces, minlength=graph.count + 1)

    across = surface.cast(samples.points, -samples.normals)
    wall = rooted[across.faces] & (dot(across.normals, samples.normals) < -sine(70))
    wall &= across.distances < surface.size / SLENDER
    samples, thickness = samples[wall], across.distances[wall, None]
    normals = unit(samples.normals - across.normals[wall])  # of the middle plane, which draft does not tilt
    middles = samples.points - samples.normals * thickness / 2
    ways = fan(normals, square_to(normals), 12)
    metal = surface.cast(middles[:, None], ways).distances
    depth, top = metal, np.roll(metal, 6, axis=1)
    length = np.roll(metal, 3, axis=1) + np.roll(metal, -3, axis=1)

    stands = length >= SLENDER * thickness
    for side in (1, -1):
        air = surface.cast((middles + side * normals * thickness)[:, None], ways)
        based = (dot(air.normals, ways) < -sine(55)) & (air.distances < depth)
        free = np.roll(air.distances, 6, axis=1) > top + thickness / 2
        stands &= based & free & (air.distances + top >= 0.75 * thickness)
    return np.bincount(samples.faces[stands.any(axis=1)], minlength=graph.count + 1) > 0.5 * np.maximum(tried, 1)


def with_tops(graph: FaceGraph, flanks: np.ndarray) -> np.ndarray:
    """`flanks`, with the tops and ends that lie over a ridge from them."""
    beyond = [link.face for face in np.flatnonzero(flanks) for link in graph.links[face] if link.angle > 0]
    return flanks | graph.mask(beyond)
