"""Walls that close round an axis: round air they make a hole or pocket, round metal a boss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cbr.cad.graph import FaceGraph, Faces
from cbr.cad.surface import Hits, Samples, dot, fan, sine, square_to, unit
from memory.designs import Floats

RAYS = 24  # cast around an axis to find the wall of a ring
WALL = sine(20)
"""A wall leans no further than this from its axis, which leaves room for any draft."""


@dataclass(frozen=True)
class Ring:
    """What a fan of rays from `centre`, square to `axis`, meets. `walls` marks the rays that end on a wall."""

    axis: Floats
    centre: Floats
    directions: Floats
    hits: Hits
    walls: np.ndarray

    @property
    def cover(self) -> float:
        return float(self.walls.mean())

    @property
    def lean(self) -> float:
        return float(np.abs(self.hits.normals[self.walls] @ self.axis).mean())

    @property
    def points(self) -> Floats:
        return self.centre + self.directions[self.walls] * self.hits.distances[self.walls, None]


def likely_axes(graph: FaceGraph, faces: Faces) -> Floats:
    """The directions along which these faces may have been drawn: their floors' normals and what their walls share."""
    candidates = list(graph.normals[graph.largest(faces & graph.planar, 8)])
    for some in (faces & ~graph.rounds, *(graph.mask([face]) for face in graph.largest(faces & ~graph.planar, 4))):
        samples = graph.samples(some)
        if len(samples) > 2:
            # Drafted walls all lean alike, so their normals vary least along the axis.
            spreads, directions = np.linalg.eigh(np.cov(samples.normals.T, aweights=samples.areas, ddof=0))
            if spreads[1] > 1e-4:
                candidates.append(directions[:, 0])
    axes: list[Floats] = []
    for candidate in (*candidates, *np.eye(3)):
        if all(abs(candidate @ axis) < sine(86) for axis in axes):
            axes.append(candidate)
    return np.array(axes)


def rings(graph: FaceGraph, faces: Faces, axis: Floats, starts: Samples, side: int) -> Iterator[Ring]:
    """Probe from half way across the air (`side` 1) or the metal (-1) before each of `starts`, seeing only `faces`."""
    ways = side * unit(starts.normals - np.outer(starts.normals @ axis, axis))
    across = graph.surface.cast(starts.points, ways, faces)
    facing = dot(across.normals, ways) * side < 0
    if not facing.any():
        return
    centres = starts.points[facing] + ways[facing] * across.distances[facing, None] / 2
    directions = fan(axis, ways[facing], RAYS)
    hits = graph.surface.cast(centres[:, None], directions, faces)
    walls = (dot(hits.normals, directions) * side < 0) & (np.abs(hits.normals @ axis) < WALL)
    for row in np.flatnonzero(walls.sum(axis=1) >= RAYS / 3):
        yield Ring(axis, centres[row], directions[row], Hits(*(column[row] for column in hits)), walls[row])


def walls_along(samples: Samples, axis: Floats) -> Samples:
    return samples[np.abs(samples.normals @ axis) < WALL]


def surround(normals: Floats, axis: Floats) -> bool:
    """Whether walls with these normals leave no way out at right angles to `axis`."""
    first = square_to(axis)
    angles = np.sort(np.arctan2(normals @ np.cross(axis, first), normals @ first))
    return len(angles) > 2 and bool(np.diff(angles, append=angles[0] + 2 * np.pi).max() < np.radians(173))
