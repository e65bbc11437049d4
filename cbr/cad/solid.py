"""What a file's reader hands to the analysis."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from memory.designs import Floats, Ints


def area_vectors(corners: Floats) -> Floats:
    """For each of the triangles `corners` (triangles, 3, 3), its outward normal times its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


class Edge(NamedTuple):
    """Where two faces meet, judged at its middle.

    `angle` is the turn from one face to the other in degrees, positive over a ridge and negative across a valley.
    `bends` is each face's curvature across the edge in 1/mm, with the same signs.
    """

    faces: tuple[int, int]
    angle: float
    bends: tuple[float, float]
    length: float


@dataclass(frozen=True)
class Solid:
    """One closed body, in mm. Triangle i has `corners[i]`, anticlockwise from outside, and lies on face `faces[i]`.

    A mesh is one face, and has no `edges`.
    """

    corners: Floats
    faces: Ints
    tolerance: float
    volume: float
    area: float
    edges: list[Edge] | None = None

    def turned(self, rotation: Floats) -> "Solid":
        """Rotated, and moved to the origin, where rounding errors are least."""
        return replace(self, corners=(self.corners - self.corners[0, 0]) @ rotation.T)
