"""The face adjacency graph: which faces are blends, and which hang together across valleys."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cbr.intake.cad.boxtree import Ints
from cbr.intake.cad.solid import Edge, Solid
from cbr.intake.cad.surface import Samples, Surface, dot, sine, unit

TANGENT = 2.0
"""Degrees. Faces that turn by less run into each other smoothly."""


class Link(NamedTuple):
    """A face's neighbour, at a sharp edge or beyond a blend. `angle` is positive over a ridge."""

    face: int
    angle: float
    length: float


class FaceGraph:
    """The faces of a solid, with patches of one surface joined, since each CAD system splits them in its own way.

    A set of faces is a mask, with one more place at the end that is never set: the face -1 of a ray that met nothing.
    """

    def __init__(self, solid: Solid, edges: list[Edge]) -> None:
        flat = 0.1 / np.ptp(solid.corners.reshape(-1, 3), axis=0).max()
        count = max([solid.faces.max(), *(max(edge.faces) for edge in edges)]) + 1
        whole = _components(count, [edge.faces for edge in edges if _is_seam(edge, flat)])
        self.count = int(whole.max()) + 1
        self.surface = Surface(solid.corners, whole[solid.faces], solid.tolerance)
        joined = (edge._replace(faces=tuple(whole[list(edge.faces)].tolist())) for edge in edges)
        self.edges = [edge for edge in joined if edge.faces[0] != edge.faces[1]]
        self.areas = np.bincount(self.surface.faces, self.surface.areas, self.count + 1)
        sums = np.zeros((self.count + 1, 3))
        np.add.at(sums, self.surface.faces, self.surface.normals * self.surface.areas[:, None])
        self.normals = unit(sums)
        self.planar = np.linalg.norm(sums, axis=1) > 0.9995 * self.areas
        self._rounds, self._fillets = self._blends(flat), self._blends(-flat)
        self.rounds = self.mask(self._rounds)
        self.fillets = self.mask(self._fillets) & ~self.rounds

    def mask(self, faces: Iterable[int]) -> np.ndarray:
        mask = np.zeros(self.count + 1, bool)
        mask[list(faces)] = True
        mask[-1] = False
        return mask

    def samples(self, faces: np.ndarray) -> Samples:
        return self.surface.samples[faces[self.surface.samples.faces]]

    def turn(self, face: int) -> float:
        """The widest angle between two of a face's normals, in degrees."""
        normals = self.surface.normals[slice(*np.searchsorted(self.surface.faces, [face, face + 1]))]
        if not len(normals):
            return 0.0
        farthest = normals[(normals @ normals[0]).argmin()]
        return float(np.degrees(np.arccos((normals @ farthest).min().clip(-1, 1))))

    @cached_property
    def links(self) -> list[list[Link]]:
        """Each face's neighbours, as they would be if every blend were a sharp edge."""
        links: list[list[Link]] = [[] for _ in range(self.count)]

        def link(one: int, other: int, angle: float, length: float) -> None:
            links[one].append(Link(other, angle, length))
            links[other].append(Link(one, angle, length))

        for edge in self.edges:
            if abs(edge.angle) > TANGENT:
                link(*edge.faces, edge.angle, edge.length)
        for sign, blends in ((1, self._rounds), (-1, self._fillets)):
            for blend, sides in blends.items():
                for (one, _), (other, length) in combinations(sides.most_common(2), 2):
                    planar = self.planar[one] and self.planar[other]
                    cosine = (self.normals[one] @ self.normals[other]).clip(-1, 1)
                    angle = np.degrees(np.arccos(cosine)) if planar else min(self.turn(blend), 90)
                    link(one, other, sign * float(angle), length)
        return links

    @cached_property
    def chamfers(self) -> np.ndarray:
        """Narrow faces that cut off a square ridge."""
        found = []
        for face in np.flatnonzero(~(self.rounds | self.fillets)[:-1]):
            bevels = [link for link in self.links[face] if 12 < link.angle < 78]
            lengths: Counter[int] = Counter()
            for link in bevels:
                lengths[link.face] += link.length  # type: ignore[assignment]
            if any(self._is_chamfer(face, *pair, lengths) for pair in combinations(bevels[:12], 2)):
                found.append(face)
        return self.mask(found)

    def basins(self) -> Iterator[np.ndarray]:
        """The sets of faces that hang together across valleys, sharp or filleted, and lone hollow faces.

        Every hollow lies in one, and so does whatever stands on a face. Cuts that cross meet in ridges, so they stay
        apart.
        """
        valleys = [edge.faces for edge in self.edges if _is_valley(edge)]
        labels = np.append(_components(self.count, valleys), -1)
        shaping = ~(self.rounds | self.chamfers) & (self.areas > 0)
        for label in np.unique(labels[shaping]):
            basin = labels == label
            if basin.sum() > 1 or (self.hollow & basin).any():
                yield basin

    @cached_property
    def hollow(self) -> np.ndarray:
        """Curved faces whose normals converge, as a hole's do."""
        samples = self.surface.samples
        outward = np.zeros(self.count + 1)
        centres = np.zeros((self.count + 1, 3))
        np.add.at(centres, samples.faces, samples.points * (samples.areas / self.areas[samples.faces])[:, None])
        np.add.at(outward, samples.faces, dot(samples.points - centres[samples.faces], samples.normals))
        return ~self.planar & (outward < 0)

    def _blends(self, least: float) -> dict[int, Counter[int]]:
        """The faces that curve the way of `least` between smooth neighbours, and the length shared with each."""
        sides: dict[int, Counter[int]] = {}
        for edge in self.edges:
            for own in (0, 1):
                bend, beyond = edge.bends[own] / least, edge.bends[1 - own] / least
                if abs(edge.angle) <= TANGENT and bend > max(1, beyond):
                    sides.setdefault(edge.faces[own], Counter())[edge.faces[1 - own]] += edge.length  # type: ignore[assignment]
        return {face: lengths for face, lengths in sides.items() if len(lengths) > 1}

    def _is_chamfer(self, face: int, one: Link, other: Link, lengths: Counter[int]) -> bool:
        if one.face == other.face or not 78 < one.angle + other.angle < 102:
            return False
        askew = abs(self.normals[one.face] @ self.normals[other.face]) > sine(12)
        if askew and self.planar[[face, one.face, other.face]].all():
            return False
        length = (lengths[one.face] + lengths[other.face]) / 2
        return bool(self.areas[face] < min(length**2, 0.9 * max(self.areas[one.face], self.areas[other.face])))


def _is_seam(edge: Edge, flat: float) -> bool:
    one, other = edge.bends
    return abs(edge.angle) <= TANGENT and abs(one - other) <= max(flat, 0.1 * max(abs(one), abs(other)))


def _is_valley(edge: Edge) -> bool:
    if abs(edge.angle) > TANGENT:
        return edge.angle < 0
    # Where a fillet runs straight into a round, the hollow ends.
    return max(edge.bends) < -0.25 * min(edge.bends)


def _components(count: int, pairs: list[tuple[int, int]]) -> Ints:
    ends = np.array(pairs, np.int64).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), (ends[0], ends[1])), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)
