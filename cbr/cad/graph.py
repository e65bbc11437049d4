"""The face adjacency graph: which faces are blends, and which hang together across valleys."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cbr.cad.solid import Edge, Solid
from cbr.cad.surface import Samples, Surface, dot, sine, unit
from memory.designs import Floats, Ints

TANGENT = 2.0
"""Degrees. Faces that turn by less run into each other smoothly."""
LETTERING = 2.2
"""In mm. Lower relief is taken for lettering, if it is also small beside the part and its walls."""

Faces = NDArray[np.bool_]
"""A mask over faces, with one more place at the end that is never set: the face -1 of a ray that met nothing."""


class FaceLink(NamedTuple):
    """A face's neighbour, at a sharp edge or beyond a blend. `angle` is in degrees, and positive over a ridge."""

    face: int
    angle: float
    length: float


class Blend(NamedTuple):
    """A face that curves from one of its `sides` to the other, through `angle` degrees."""

    sides: tuple[int, int]
    angle: float
    length: float


class FaceGraph:
    """The faces of a solid, with patches of one surface joined, since each CAD system splits them in its own way.

    `facing` is each face's mean normal, which is nought for a tube. `rounds` blend ridges and `fillets` valleys.
    """

    def __init__(self, solid: Solid, edges: list[Edge]) -> None:
        flat = 0.1 / np.ptp(solid.corners.reshape(-1, 3), axis=0).max()
        patches = max([solid.faces.max(), *(max(edge.faces) for edge in edges)]) + 1
        whole = _components(patches, [edge.faces for edge in edges if _is_seam(edge, flat)])
        self.count = int(whole.max()) + 1
        self.surface = surface = Surface(solid.corners, whole[solid.faces], solid.tolerance)
        joined = (edge._replace(faces=tuple(whole[list(edge.faces)].tolist())) for edge in edges)
        self.edges = [edge for edge in joined if edge.faces[0] != edge.faces[1]]
        self._ends = np.array([edge.faces for edge in self.edges], np.int64).reshape(-1, 2)
        self.areas = self.total(surface.faces, surface.areas)
        shares = surface.areas / self.areas[surface.faces]
        self.facing = self._total_vectors(surface.faces, surface.normals * shares[:, None])
        self.normals = unit(self.facing)
        self.planar = np.linalg.norm(self.facing, axis=1) > 0.9995
        rounds, fillets = self._find_blends(flat), self._find_blends(-flat)
        self.blends = fillets | rounds
        self.rounds, self.fillets = self.mask(rounds), self.mask(fillets.keys() - rounds.keys())
        self._relief = min(LETTERING, 0.01 * surface.size, 0.8 * solid.volume / solid.area)

    def mask(self, faces: Iterable[int]) -> Faces:
        mask = np.zeros(self.count + 1, bool)
        mask[list(faces)] = True
        return mask

    def total(self, faces: Ints, values: np.ndarray) -> Floats:
        """The sum of `values` for each face."""
        return np.bincount(faces, values, self.count + 1).astype(np.float64)

    def samples(self, faces: Faces) -> Samples:
        return self.surface.samples[faces[self.surface.samples.faces]]

    def largest(self, faces: Faces, most: int) -> Ints:
        numbers = np.flatnonzero(faces)
        return numbers[np.argsort(-self.areas[numbers], kind="stable")[:most]]

    def is_whole_body(self, radius: float) -> bool:
        """Whether something this wide is the part itself, as a pot or a wheel is, rather than a detail of it."""
        return 2 * radius > 0.75 * self.surface.size

    def beside(self, faces: Faces, *, ridge: bool) -> Faces:
        """The faces that lie over a ridge from `faces`, or else across a valley."""
        links = (link for face in np.flatnonzero(faces) for link in self.links[face])
        return self.mask(link.face for link in links if (link.angle > 0) == ridge)

    def is_sealed(self, faces: Faces) -> bool:
        """Whether no edge leads out of `faces`."""
        return bool((faces[self._ends[:, 0]] == faces[self._ends[:, 1]]).all())

    def blends_on(self, faces: Faces) -> Faces:
        return self.mask(face for face, blend in self.blends.items() if faces[list(blend.sides)].any())

    @cached_property
    def links(self) -> list[list[FaceLink]]:
        """Each face's neighbours, as they would be if every blend were a sharp edge."""
        links: list[list[FaceLink]] = [[] for _ in range(self.count)]
        sharp = [(edge.faces, edge.angle, edge.length) for edge in self.edges if abs(edge.angle) > TANGENT]
        for (one, other), angle, length in (*sharp, *self.blends.values()):
            links[one].append(FaceLink(other, angle, length))
            links[other].append(FaceLink(one, angle, length))
        return links

    @cached_property
    def lettering(self) -> Faces:
        """The sides of part numbers, logos and other low relief, which would else be pockets, bosses and ribs."""

        def is_low(face: int) -> bool:
            feet = [link.length for link in self.links[face] if link.angle < -30]
            brows = [link.length for link in self.links[face] if link.angle > 30]
            run = max((min(a, b) for a in feet[:20] for b in brows[:20] if abs(a - b) < 0.3 * a), default=0)
            return bool(self.areas[face] < self._relief * run)

        return self.mask(filter(is_low, range(self.count)))

    @cached_property
    def chamfers(self) -> Faces:
        """Narrow faces that cut off a square ridge."""
        return self.mask(filter(self._is_chamfer, np.flatnonzero(~(self.rounds | self.fillets)[:-1])))

    @cached_property
    def shaping(self) -> Faces:
        """The faces that make a feature what it is, rather than trim its ridges."""
        trim = self.chamfers | self.lettering
        corners = self.mask(face for face, blend in self.blends.items() if trim[list(blend.sides)].all())
        return ~(self.rounds | trim | corners) & (self.areas > 0)

    @cached_property
    def hollow(self) -> Faces:
        """Curved faces whose normals converge, as a hole's do."""
        samples = self.surface.samples
        shares = samples.areas / self.areas[samples.faces]
        centres = self._total_vectors(samples.faces, samples.points * shares[:, None])
        outward = self.total(samples.faces, dot(samples.points - centres[samples.faces], samples.normals))
        return ~self.planar & (outward < 0)

    def basins(self) -> Iterator[Faces]:
        """The sets of faces that hang together across valleys, sharp or filleted, and lone hollow faces.

        Every hollow lies in one, and so does whatever stands on a face. Cuts that cross meet in ridges, so they stay
        apart.
        """
        labels = np.append(_components(self.count, [edge.faces for edge in self.edges if _is_valley(edge)]), -1)
        for label in np.unique(labels[self.shaping]):
            basin = (labels == label) & ~self.lettering
            if basin.sum() > 1 or (self.hollow & basin).any():
                yield basin

    def _total_vectors(self, faces: Ints, vectors: Floats) -> Floats:
        return np.column_stack([self.total(faces, column) for column in vectors.T])

    def _find_blends(self, least: float) -> dict[int, Blend]:
        """The faces that curve between smooth neighbours by more than `least`, with its sign."""
        shared: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        curvature: dict[int, float] = defaultdict(float)
        for edge in (edge for edge in self.edges if abs(edge.angle) <= TANGENT):
            for own in (0, 1):
                bend, beyond = edge.bends[own] / least, edge.bends[1 - own] / least
                if bend > max(1, beyond, -0.25 * beyond):
                    shared[edge.faces[own]][edge.faces[1 - own]] += edge.length
                    curvature[edge.faces[own]] += edge.bends[own] * edge.length
        blends = {}
        for face, lengths in shared.items():
            if len(lengths) > 1:
                one, other = sorted(lengths, key=lengths.__getitem__)[-2:]
                length = (lengths[one] + lengths[other]) / 2
                turn = curvature[face] / sum(lengths.values()) * self.areas[face] / length
                blends[face] = Blend((one, other), float(np.degrees(turn)), length)
        return blends

    def _is_chamfer(self, face: int) -> bool:
        bevels = sorted((link for link in self.links[face] if 12 < link.angle < 78), key=lambda link: -link.length)
        for one, other in combinations(bevels[:12], 2):
            beside = [one.face, other.face]
            if one.face == other.face or not 78 < one.angle + other.angle < 102:
                continue
            if self.planar[beside].all() and abs(self.normals[one.face] @ self.normals[other.face]) > sine(12):
                continue
            length = sum(link.length for link in bevels if link.face in beside) / 2
            if self.areas[face] < min(length**2, 0.9 * self.areas[beside].max()):
                return True
        return False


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
