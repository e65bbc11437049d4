"""A solid's skin as triangles, and the points on it from which the solid is probed."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cbr.cad.boxtree import build_tree, cast_rays, find_nearest
from cbr.cad.solid import area_vectors
from memory.designs import Floats, Ints

SAMPLES = 3_000  # points on the whole surface
SAMPLES_PER_FACE = 12  # at least, so that a small face is seen


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-300)


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def sine(degrees: float) -> float:
    return float(np.sin(np.radians(degrees)))


def square_to(axes: Floats) -> Floats:
    """A unit vector at right angles to each of `axes`."""
    return unit(np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=-1)]))


def fan(axes: Floats, starts: Floats, count: int) -> Floats:
    """For each of `starts`, `count` directions evenly round its axis, the first as near to it as may be."""
    first = unit(starts - dot(starts, axes)[..., None] * axes)
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
    return np.cos(angles) * first[..., None, :] + np.sin(angles) * np.cross(axes, first)[..., None, :]


def spread(count: int, most: int) -> Ints:
    """Up to `most` places, evenly through `count`."""
    return ((np.arange(min(count, most)) + 0.5) * count / max(min(count, most), 1)).astype(np.int64)


@dataclass(frozen=True)
class Samples:
    """Points on the skin, with the outward normal, the area that each stands for and its face."""

    points: Floats
    normals: Floats
    areas: Floats
    faces: Ints

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, rows: Any) -> "Samples":
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def few(self, most: int) -> "Samples":
        return self[spread(len(self), most)]

    def few_a_face(self, about: int) -> "Samples":
        rank = np.arange(len(self)) - np.searchsorted(self.faces, self.faces)
        return self[rank % np.maximum(np.bincount(self.faces)[self.faces] // about, 1) == 0]


class Hits(NamedTuple):
    """Where rays end. A ray that meets nothing has the distance inf, the face -1 and a normal of zeros."""

    distances: Floats
    faces: Ints
    normals: Floats

    @property
    def met(self) -> np.ndarray:
        return self.faces >= 0


class Surface:
    """Triangles `corners` (triangles, 3, 3), anticlockwise from outside, and the face that each belongs to.

    They lie within `tolerance` of the true skin.
    """

    def __init__(self, corners: Floats, faces: Ints, tolerance: float) -> None:
        facets = area_vectors(corners)
        areas = np.linalg.norm(facets, axis=1)
        self.size = float(np.ptp(corners.reshape(-1, 3), axis=0).max())
        real = np.flatnonzero(areas > (self.size * 1e-8) ** 2)
        real = real[faces[real].argsort(kind="stable")]
        self.corners, self.faces, self.areas = corners[real], faces[real], areas[real]
        self.normals = unit(facets[real])
        self.tolerance = tolerance
        self._all_faces = np.ones(faces.max() + 1, bool)
        self._tree = build_tree(self.corners)

    @cached_property
    def samples(self) -> Samples:
        """Spread by area, in order of face, with a few on even the smallest face."""
        face_areas = np.bincount(self.faces, self.areas)
        counts = np.maximum(SAMPLES * face_areas / face_areas.sum(), SAMPLES_PER_FACE * (face_areas > 0)).astype(int)
        faces = np.repeat(np.arange(len(counts)), counts)
        areas = face_areas[faces] / counts[faces]
        triangles = np.searchsorted(self.areas.cumsum(), areas.cumsum() - areas / 2).clip(max=len(self.areas) - 1)
        # Multiples of the plastic number's inverse powers fill a square evenly; folding makes it a triangle.
        shares = (0.5 + np.arange(len(faces))[:, None] * [0.7548776662, 0.5698402910]) % 1
        shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
        weights = 0.01 + 0.97 * np.column_stack([1 - shares.sum(axis=1), shares])
        points = np.einsum("sc,scx->sx", weights, self.corners[triangles])
        return Samples(points, self.normals[triangles], areas, faces)

    def cast(self, origins: Floats, directions: Floats, only: np.ndarray | None = None) -> Hits:
        """Follow rays, whose origins and unit directions broadcast. `only` marks the faces that stop them."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)[:-1]
        rays = np.empty((*shape, 2, 3))
        rays[..., 0, :], rays[..., 1, :] = origins, directions
        distances, triangles = np.empty(shape), np.empty(shape, np.int64)
        stops, skip = self._all_faces if only is None else only, self.size * 1e-7
        cast_rays(self._tree, rays.reshape(-1, 2, 3), skip, self.faces, stops, distances.ravel(), triangles.ravel())
        met = triangles >= 0
        return Hits(distances, np.where(met, self.faces[triangles], -1), self.normals[triangles] * met[..., None])

    def clearance(self, points: Floats) -> tuple[Floats, Floats]:
        """How far each point is from the skin, and the direction in which that distance grows."""
        offsets = np.zeros(points.shape)
        find_nearest(self._tree, np.ascontiguousarray(points), offsets)
        return np.linalg.norm(offsets, axis=1), unit(offsets)

    def creases(self) -> tuple[Floats, Floats]:
        """The middle of each side at which two triangles meet in a valley, and the mean of their normals."""
        starts, ends = self.corners.reshape(-1, 3), np.roll(self.corners, -1, axis=1).reshape(-1, 3)
        middles = (starts + ends) / 2
        order = np.lexsort(np.round(middles / (self.size * 1e-6)).T)
        paired = np.abs(np.diff(middles[order], axis=0)).max(axis=1) < self.size * 1e-6
        one, other = order[:-1][paired], order[1:][paired]
        normal, beyond = self.normals[one // 3], self.normals[other // 3]
        valley = dot(np.cross(normal, beyond), unit(ends[one] - starts[one])) < -sine(3)
        return middles[one[valley]], unit(normal + beyond)[valley]


def compile_kernels() -> None:
    """Compile or load the kernels now, so that no model's time limit pays for it."""
    triangle = Surface(np.eye(3)[None], np.zeros(1, np.int64), 0.0)
    triangle.cast(np.zeros((1, 3)), np.eye(3))
    triangle.clearance(np.zeros((1, 3)))
