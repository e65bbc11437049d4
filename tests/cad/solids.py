"""Synthetic solids, built with Open CASCADE, whose features and thicknesses are known."""

import math

import numpy as np
from OCP.BRep import BRep_Builder
from OCP.BRepAdaptor import BRepAdaptor_Curve
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepBuilderAPI import (
    BRepBuilderAPI_MakeFace,
    BRepBuilderAPI_MakePolygon,
    BRepBuilderAPI_NurbsConvert,
    BRepBuilderAPI_Sewing,
    BRepBuilderAPI_Transform,
)
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepFilletAPI import BRepFilletAPI_MakeChamfer, BRepFilletAPI_MakeFillet
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepPrimAPI import (
    BRepPrimAPI_MakeCone,
    BRepPrimAPI_MakeCylinder,
    BRepPrimAPI_MakeSphere,
    BRepPrimAPI_MakeTorus,
)
from OCP.gp import gp_Ax1, gp_Ax2, gp_Dir, gp_Pnt, gp_Trsf, gp_Vec
from OCP.Interface import Interface_Static
from OCP.Message import Message, Message_Gravity
from OCP.ShapeFix import ShapeFix_Solid
from OCP.ShapeUpgrade import ShapeUpgrade_UnifySameDomain
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.StlAPI import StlAPI_Writer
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE
from OCP.TopoDS import TopoDS, TopoDS_Compound

from cbr.cad.step import within

UP = (0, 0, 1)
SIDES = {
    "top": UP,
    "bottom": (0, 0, -1),
    "front": (0, -1, 0),
    "back": (0, 1, 0),
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
}
PAPER = {
    1: ["top", "front", "left"],
    2: ["top", "front", "left", "back", "right"],
    3: ["top"],
    4: ["top", "blind hole"],
    5: ["top", "blind hole", "bottom"],
}
"""The five designs of Goraya's figure 3: the faces that have a pocket, and any blind hole."""

for printer in Message.DefaultMessenger_s().Printers():
    printer.SetTraceLevel(Message_Gravity.Message_Fail)


def prism(outline, base, height, draft=0, way=UP):
    """An anticlockwise outline, raised from the point `base` along `way`. It narrows by `draft` degrees as it goes."""
    low, way = np.array(outline, float), np.array(way, float)
    sides = np.roll(low, -1, axis=0) - low
    inward = sides[:, ::-1] * [-1, 1] / np.linalg.norm(sides, axis=1, keepdims=True)
    before = np.roll(inward, 1, axis=0)
    mitres = (inward + before) / (1 + (inward * before).sum(axis=1, keepdims=True))
    high = low + mitres * height * math.tan(math.radians(draft))
    across = np.array([0.0, 1, 0] if way[0] else [1.0, 0, 0])
    plane = np.array([across, np.cross(way, across)])
    low, high = base + low @ plane, base + high @ plane + way * height
    sewing = BRepBuilderAPI_Sewing()
    for corners in (low[::-1], high, *([low[i - 1], low[i], high[i], high[i - 1]] for i in range(len(low)))):
        polygon = BRepBuilderAPI_MakePolygon()
        for corner in corners:
            polygon.Add(gp_Pnt(*corner))
        polygon.Close()
        sewing.Add(BRepBuilderAPI_MakeFace(polygon.Wire(), True).Face())
    sewing.Perform()
    return ShapeFix_Solid().SolidFromShell(TopoDS.Shell(sewing.SewedShape()))


def block(length, width, height, base=(0, 0, 0), draft=0, way=UP):
    """`base` is the middle of its first face."""
    x, y = length / 2, width / 2
    return prism([(-x, -y), (x, -y), (x, y), (-x, y)], base, height, draft, way)


def rod(diameter, height, base=(0, 0, 0), draft=0, way=UP):
    place, radius = gp_Ax2(gp_Pnt(*base), gp_Dir(*way)), diameter / 2
    if not draft:
        return BRepPrimAPI_MakeCylinder(place, radius, height).Shape()
    return BRepPrimAPI_MakeCone(place, radius, max(radius - height * math.tan(math.radians(draft)), 0), height).Shape()


def ball(diameter):
    return BRepPrimAPI_MakeSphere(diameter / 2).Shape()


def bend(diameter, radius):
    """A quarter turn of round bar about the y axis, from +z to +x."""
    return BRepPrimAPI_MakeTorus(
        gp_Ax2(gp_Pnt(), gp_Dir(0, 1, 0), gp_Dir(*UP)), radius, diameter / 2, math.pi / 2
    ).Shape()


def as_splines(shape):
    """As systems that know no planes and cylinders export it."""
    return BRepBuilderAPI_NurbsConvert(shape, True).Shape()


def cut(body, *tools):
    for tool in tools:
        body = BRepAlgoAPI_Cut(body, tool).Shape()
    return body


def join(body, *others):
    for other in others:
        body = BRepAlgoAPI_Fuse(body, other).Shape()
    tidy = ShapeUpgrade_UnifySameDomain(body)
    tidy.Build()
    return tidy.Shape()


def together(*shapes):
    """Side by side in one file, not joined."""
    compound, builder = TopoDS_Compound(), BRep_Builder()
    builder.MakeCompound(compound)
    for shape in shapes:
        builder.Add(compound, shape)
    return compound


def faces(shape):
    return list(within(shape, TopAbs_FACE))


def edges(shape, where=lambda x, y, z: True):
    """The edges whose middle satisfies `where`."""
    for edge in map(TopoDS.Edge, within(shape, TopAbs_EDGE)):
        curve = BRepAdaptor_Curve(edge)
        if where(*curve.Value((curve.FirstParameter() + curve.LastParameter()) / 2).Coord()):
            yield edge


def filleted(shape, radius, where=lambda x, y, z: True, maker=BRepFilletAPI_MakeFillet):
    blend = maker(shape)
    for edge in edges(shape, where):
        blend.Add(radius, edge)
    assert BRepCheck_Analyzer(blend.Shape()).IsValid()
    return blend.Shape()


def chamfered(shape, size, where):
    return filleted(shape, size, where, BRepFilletAPI_MakeChamfer)


def moved(shape, axis=UP, degrees=0, shift=(0, 0, 0)):
    """The shape turned and then shifted, and a function that turns a direction with it."""
    move = gp_Trsf()
    move.SetRotation(gp_Ax1(gp_Pnt(), gp_Dir(*axis)), math.radians(degrees))
    move.SetTranslationPart(gp_Vec(*shift))
    return BRepBuilderAPI_Transform(shape, move, True).Shape(), lambda way: gp_Dir(*way).Transformed(move).Coord()


def paper_design(number, draft=0):
    """A block of 120 × 90 × 60 mm. Each pocket and hole is drafted along its own direction."""
    body = block(120, 90, 60, (0, 0, -30), draft)
    for feature in PAPER[number]:
        if feature == "blind hole":
            body = cut(body, rod(14, 26, (38, 10, 31), draft, (0, 0, -1)))
        else:
            way = np.array(SIDES[feature])
            body = cut(body, block(36, 24, 16, way * (61, 46, 31), draft, -way))
    return body


def housing(draft=0):
    """An open box on a flange, with bolt holes, a bored boss and a rib inside, and a window in its floor."""
    box = join(block(200, 150, 10, draft=draft), block(150, 110, 50, (0, 0, 10), draft))
    box = cut(box, block(130, 90, 51, (0, 0, 61), draft, (0, 0, -1)))
    box = join(box, rod(30, 25, (-30, 0, 10), draft), block(8, 50, 20, (10, 0, 10), draft))
    holes = [rod(10, 12, (x, y, 11), draft, (0, 0, -1)) for x in (-88, 88) for y in (-62, 62)]
    bore, window = rod(12, 40, (-30, 0, 36), draft, (0, 0, -1)), block(20, 40, 12, (38, 0, 11), draft, (0, 0, -1))
    return cut(box, *holes, bore, window)


def save(shape, path, unit="MM"):
    """As STEP, or as STL if `path` says so."""
    if path.suffix.lower() == ".stl":
        BRepMesh_IncrementalMesh(shape, 0.02, False, 0.2, False)
        writer = StlAPI_Writer()
        writer.ASCIIMode = False
        assert writer.Write(shape, str(path))
        return path
    writer = STEPControl_Writer()
    Interface_Static.SetCVal_s("write.step.unit", unit)
    writer.Model(True)
    writer.Transfer(shape, STEPControl_AsIs)
    writer.Write(str(path))
    return path
