"""A solid's shape, in the words that designers use.

A basin of faces is named by the ways in which one can leave it, which neither draft nor fillets change.
"""

from dataclasses import replace

import numpy as np

from cbr.cad.channels import is_step, name_channel
from cbr.cad.graph import FaceGraph
from cbr.cad.protrusions import find_columns, rib_faces
from cbr.cad.rings import likely_axes
from cbr.cad.shafts import Shafts, find_shaft, is_ring_groove, name_shaft
from memory.designs import Floats


def shape_features(graph: FaceGraph, top: Floats, front: Floats) -> set[str]:
    found: set[str | None] = set()
    shafts, open_basins = [], []
    bosses, rooted = graph.mask([]), graph.mask([])
    for basin in graph.basins():
        axes, faces = likely_axes(graph, basin), basin & graph.shaping
        if is_ring_groove(graph, faces, axes):
            found.add("groove")
            if shaft := find_shaft(graph, faces & (graph.hollow | graph.planar), axes):
                shafts.append(replace(shaft, is_groove=True))
            continue
        if basin.sum() > 1:
            columns = find_columns(graph, basin, axes)
            bosses |= columns.bosses
            rooted |= basin & ~np.any(columns, axis=0)
            faces &= ~(columns.bosses | columns.waists | graph.blends_on(columns.bosses | columns.waists))
        if shaft := find_shaft(graph, faces, axes):
            shafts.append(shaft)
        else:
            open_basins.append((faces, axes))

    footings, all_shafts = graph.beside(bosses, ridge=False), Shafts(shafts)
    for shaft in shafts:
        found.add(name := name_shaft(graph, shaft, all_shafts, footings))
        if name == "pocket":
            found.add(f"{_side(shaft.mouths[0], top, front)} face pocket")
            floor = shaft.faces & (graph.facing @ shaft.mouths[0] > 0.9)
            rooted &= ~floor  # it is no rib, however it is pierced
    ribs = rib_faces(graph, rooted)
    standing = bosses | ribs | graph.beside(bosses | ribs, ridge=True)
    for faces, axes in open_basins:
        channel = name_channel(graph, faces, axes, ribs, all_shafts)
        found.add(channel or ("step" if is_step(graph, faces & ~standing) else None))
    # A half cylinder between parallel faces is the end of a slot or a lug, not a blended edge.
    blended = any(abs(blend.angle) < 150 and not graph.lettering[blend.sides[0]] for blend in graph.blends.values())
    present = {"boss": bosses.any(), "rib": ribs.any(), "chamfer": graph.chamfers.any(), "fillet": blended}
    return {name for name in found if name} | {name for name, there in present.items() if there}


def _side(way: Floats, top: Floats, front: Floats) -> str:
    right = np.cross(top, front)
    sides = {"top": top, "bottom": -top, "front": front, "back": -front, "right": right, "left": -right}
    return max(sides, key=lambda side: float(sides[side] @ way))
