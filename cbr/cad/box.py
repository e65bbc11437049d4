"""The part's own axes, and so the box that holds it however it is posed."""

import numpy as np
from scipy.spatial import ConvexHull

from cbr.cad.solid import area_vectors
from cbr.cad.surface import square_to, unit
from memory.designs import Floats


def own_axes(corners: Floats) -> Floats:
    """A rotation whose rows are the axes of a tight box round the triangles `corners` (triangles, 3, 3).

    The very smallest box lies askew on a T or L section, where nobody would measure it. So a box's volume is weighed by
    how far the faces are from square to it.
    """
    points = corners.reshape(-1, 3)
    hull = ConvexHull(points)
    outline = points[hull.vertices]
    facets = area_vectors(corners)
    normals, areas = _main_directions(facets, 300)
    hull_areas = np.linalg.norm(area_vectors(points[hull.simplices]), axis=1)
    resting = _main_directions(hull.equations[:, :3] * hull_areas[:, None], 10)[0]
    principal = np.linalg.eigh(facets.T @ unit(facets))[1].T
    ups = np.concatenate([resting, normals[:6], principal])
    repeated = np.tril(np.abs(ups @ ups.T) > 1 - 1e-9, -1).any(axis=1)
    frames = np.concatenate([_frames(outline, up) for up in ups[~repeated]])
    volumes = np.array([np.ptp(frame @ outline.T, axis=1).prod() for frame in frames])
    skew = np.abs(frames @ normals.T).sum(axis=1) @ areas
    return frames[(volumes * skew**2).argmin()]


def _main_directions(vectors: Floats, most: int) -> tuple[Floats, Floats]:
    """The directions in which most of the length of `vectors` points, and how much."""
    bins = np.round(unit(vectors) * 100).astype(np.int64) @ [1, 201, 201**2]
    members = np.unique(bins, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(members, column) for column in vectors.T]).astype(np.float64)
    lengths = np.linalg.norm(sums, axis=1)
    main = np.argsort(-lengths, kind="stable")[: min(most, np.count_nonzero(lengths))]
    return unit(sums[main]), lengths[main]


def _frames(points: Floats, up: Floats) -> Floats:
    """Frames with the third axis `up` and the first along one of the longest sides of the outline seen from there."""
    plane = np.array([square_to(up), np.cross(up, square_to(up))])
    flat = points @ plane.T
    outline = flat[ConvexHull(flat).vertices]
    along = _main_directions((np.roll(outline, -1, axis=0) - outline) @ plane, 12)[0]
    return np.stack([along, np.cross(up, along), np.broadcast_to(up, along.shape)], axis=1)
