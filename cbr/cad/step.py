"""STEP files, through Open CASCADE."""

import io
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve2d, BRepAdaptor_Surface
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepBuilderAPI import BRepBuilderAPI_Sewing
from OCP.BRepGProp import BRepGProp
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.collections import IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher as ShapeMap
from OCP.GeomAbs import GeomAbs_BSplineSurface
from OCP.gp import gp_Pnt, gp_Pnt2d, gp_Vec, gp_Vec2d
from OCP.GProp import GProp_GProps
from OCP.IFSelect import IFSelect_RetDone
from OCP.ShapeFix import ShapeFix_Solid
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE, TopAbs_REVERSED, TopAbs_SHELL, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS

from cbr.cad.solid import Edge, Solid, area_vectors
from memory.designs import Floats
from memory.errors import InputError

FACET_ANGLE = 0.4
"""Radians. With the tolerance, it sets how finely curved faces are cut into triangles."""


class _Side(NamedTuple):
    """One face at the middle of one of its edges. The face lies to the left of `tangent`, seen from outside."""

    face: int
    normal: Any
    tangent: Any
    bend: float
    length: float


def read_step(content: bytes) -> Solid:
    """The one solid in a STEP file, in mm whatever the file's unit."""
    solid = _only_solid(_parse(content))
    volume, area, box = GProp_GProps(), GProp_GProps(), Bnd_Box()
    BRepGProp.VolumeProperties_s(solid, volume)
    BRepGProp.SurfaceProperties_s(solid, area)
    BRepBndLib.Add_s(solid, box)
    if volume.Mass() <= 0:
        raise InputError("is damaged: its solid encloses no volume")
    # About 1% of a wall, since volume over area is half of one.
    size = math.sqrt(box.SquareExtent())
    tolerance = max(0.02 * volume.Mass() / area.Mass(), 2e-5 * size)
    BRepMesh_IncrementalMesh(solid, tolerance, False, FACET_ANGLE, False)
    faces = [TopoDS.Face(face) for face in within(solid, TopAbs_FACE)]
    patches = [_triangles(face) for face in faces]
    corners = np.concatenate(patches)
    # Open CASCADE builds what it can of a damaged file. Its triangles then disagree with its own volume or area.
    covered = np.linalg.norm(area_vectors(corners), axis=1).sum() / area.Mass()
    filled = np.linalg.det(corners - volume.CentreOfMass().Coord()).sum() / 6 / volume.Mass()
    if not (0.95 < covered < 1.05 and 0.95 < filled < 1.05):
        raise InputError("is damaged: some of its faces cannot be built; heal it in a CAD system and export it again")
    owners = np.repeat(np.arange(len(faces)), [len(patch) for patch in patches])
    return Solid(corners, owners, tolerance, volume.Mass(), area.Mass(), _edges(faces))


def _parse(content: bytes) -> Any:
    if (start := content.find(b"ISO-10303-21", 0, 4096)) < 0:
        raise InputError("is not a STEP file: it does not begin with ISO-10303-21")
    if b"END-ISO-10303-21" not in content:
        raise InputError("is truncated: it stops before END-ISO-10303-21; export or copy it again")
    reader = STEPControl_Reader()
    if reader.ReadStream("model", io.BytesIO(content[start:])) != IFSelect_RetDone:
        raise InputError("is damaged: its STEP text cannot be parsed")
    # Left to itself, Open CASCADE would build a different solid from the rest. A fault in a colour or note is harmless.
    model = reader.StepModel()
    for number in filter(model.IsErrorEntity, range(1, model.NbEntities() + 1)):
        if model.Value(number).DynamicType().Name().startswith(("StepShape_", "StepGeom_")):
            raise InputError("is damaged: some of its geometry is missing or garbled; export or copy it again")
    reader.TransferRoots()
    shape = reader.OneShape()
    if shape.IsNull() or not any(within(shape, TopAbs_FACE)):
        if b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" in content:
            raise InputError("is an assembly whose parts are in other files; give the file of one part")
        raise InputError("holds no solid")
    return shape


def _only_solid(shape: Any) -> Any:
    solids = list(within(shape, TopAbs_SOLID)) or _sewn_solids(shape)
    if len(solids) > 1:
        raise InputError(f"is an assembly of {len(solids)} solids; export the casting alone")
    if not solids or not all(BRep_Tool.IsClosed_s(shell) for shell in within(solids[0], TopAbs_SHELL)):
        raise InputError("is an open surface, not a solid: its faces leave gaps")
    return solids[0]


def _sewn_solids(shape: Any) -> list[Any]:
    """Some systems export a solid as its loose faces."""
    sewing = BRepBuilderAPI_Sewing(1e-3)
    sewing.Add(shape)
    sewing.Perform()
    shells = [TopoDS.Shell(shell) for shell in within(sewing.SewedShape(), TopAbs_SHELL)]
    return [ShapeFix_Solid().SolidFromShell(shell) for shell in shells if BRep_Tool.IsClosed_s(shell)]


def within(shape: Any, kind: Any) -> Iterator[Any]:
    explorer = TopExp_Explorer(shape, kind)
    while explorer.More():
        yield explorer.Current()
        explorer.Next()


def _triangles(face: Any) -> Floats:
    place = TopLoc_Location()
    mesh = BRep_Tool.Triangulation_s(face, place)
    if mesh is None or not mesh.NbTriangles():
        return np.empty((0, 3, 3))
    move = place.Transformation()
    nodes = np.array([mesh.Node(i + 1).Transformed(move).Coord() for i in range(mesh.NbNodes())])
    corners = nodes[np.array([mesh.Triangle(i + 1).Get() for i in range(mesh.NbTriangles())]) - 1]
    return corners[:, ::-1] if face.Orientation() == TopAbs_REVERSED else corners


def _edges(faces: list[Any]) -> list[Edge]:
    known = ShapeMap()
    sides: dict[int, list[_Side]] = {}
    for number, face in enumerate(faces):
        surface = BRepAdaptor_Surface(face)
        for edge in map(TopoDS.Edge, within(face, TopAbs_EDGE)):
            if not BRep_Tool.Degenerated_s(edge) and (side := _side(number, face, surface, edge)):
                sides.setdefault(known.Add(edge), []).append(side)
    edges = []
    for one, other in (pair for pair in sides.values() if len(pair) == 2 and pair[0].face != pair[1].face):
        turn = math.atan2(one.normal.Crossed(other.normal).Dot(one.tangent), one.normal.Dot(other.normal))
        edges.append(Edge((one.face, other.face), math.degrees(turn), (one.bend, other.bend), one.length))
    return edges


def _side(number: int, face: Any, surface: Any, edge: Any) -> _Side | None:
    curve, at, along = BRepAdaptor_Curve2d(edge, face), gp_Pnt2d(), gp_Vec2d()
    first, last = curve.FirstParameter(), curve.LastParameter()
    curve.D1((first + last) / 2, at, along)
    du, dv = gp_Vec(), gp_Vec()
    surface.D1(at.X(), at.Y(), gp_Pnt(), du, dv)
    tangent, normal = du * along.X() + dv * along.Y(), du.Crossed(dv)
    if min(tangent.Magnitude(), normal.Magnitude()) < 1e-12:
        return None
    outward = -1.0 if face.Orientation() == TopAbs_REVERSED else 1.0
    length = tangent.Magnitude() * (last - first)
    tangent = tangent.Normalized() * (-1.0 if edge.Orientation() == TopAbs_REVERSED else 1.0)
    normal = normal.Normalized() * outward
    return _Side(number, normal, tangent, outward * _bend(surface, at.X(), at.Y(), normal.Crossed(tangent)), length)


def _bend(surface: Any, u: float, v: float, way: Any) -> float:
    """The surface's curvature in the direction `way`, positive where it falls away from its own normal."""
    if surface.GetType() == GeomAbs_BSplineSurface:
        # A blend of continuous curvature is flat at its very edge, so look a little way in.
        u += 0.1 * (surface.FirstUParameter() + surface.LastUParameter() - 2 * u)
        v += 0.1 * (surface.FirstVParameter() + surface.LastVParameter() - 2 * v)
    du, dv, duu, dvv, duv = (gp_Vec() for _ in range(5))
    surface.D2(u, v, gp_Pnt(), du, dv, duu, dvv, duv)
    normal = du.Crossed(dv)
    if (square := normal.SquareMagnitude()) < 1e-24:
        return 0.0
    a, b = way.Crossed(dv).Dot(normal) / square, du.Crossed(way).Dot(normal) / square
    return -(a * a * duu.Dot(normal) + 2 * a * b * duv.Dot(normal) + b * b * dvv.Dot(normal)) / math.sqrt(square)
