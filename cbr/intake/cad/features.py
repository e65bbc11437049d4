"""A solid's features, in the words that designers and founders use."""

import numpy as np

from cbr.intake.cad.boxtree import Floats
from cbr.intake.cad.graph import FaceGraph
from cbr.intake.cad.hollows import Hollow, find_shaft, is_ring_groove, is_step, name_open_hollow, name_shaft
from cbr.intake.cad.protrusions import boss_faces, rib_faces, with_tops
from cbr.intake.cad.rings import likely_axes
from cbr.intake.cad.sections import Sections
from cbr.intake.cad.surface import sine

THIN_WALL = 3.0
"""In mm. A wall is also thin if the part is over a hundred times as long."""
HEAVY_SECTION = 50.0
"""In mm. A section is also heavy if it is over twice the typical wall."""
LEAST_DRAFT = 0.25
"""In degrees."""


def shape_features(graph: FaceGraph, top: Floats, front: Floats) -> set[str]:
    right = np.cross(top, front)
    sides = {"top": top, "bottom": -top, "front": front, "back": -front, "right": right, "left": -right}
    basins = list(graph.basins())
    ribs = rib_faces(graph, np.any([graph.mask([]), *(basin for basin in basins if basin.sum() > 1)], axis=0))
    found, hollows, shafts = set(), [], []
    for basin in basins:
        axes = likely_axes(graph, basin)
        faces = basin & ~graph.rounds & ~graph.chamfers
        if is_ring_groove(graph, faces, axes):
            found.add("groove")
            continue
        bosses = boss_faces(graph, basin, axes)
        if bosses.any():
            found.add("boss")
        if shaft := find_shaft(graph, faces & ~bosses, axes):
            shafts.append(shaft)
        elif hollow := name_open_hollow(graph, faces & ~bosses, ribs, axes):
            hollows.append(hollow)
        elif is_step(graph, faces & ~with_tops(graph, bosses | ribs & basin)):
            hollows.append(Hollow("step"))
    for hollow in (*hollows, *(name_shaft(graph, shaft, shafts) for shaft in shafts)):
        if hollow:
            found.add(hollow.kind)
        if hollow and (mouth := hollow.mouth) is not None:
            found.add(f"{max(sides, key=lambda side: sides[side] @ mouth)} face pocket")
    present = {"rib": ribs.any(), "chamfer": graph.chamfers.any(), "fillet": _has_fillet(graph)}
    return found | {name for name, there in present.items() if there}


def casting_features(graph: FaceGraph, sections: Sections, length: float, pull: Floats) -> set[str]:
    surface, samples = graph.surface, graph.surface.samples
    lifted = samples.points + samples.normals * 2 * surface.tolerance
    hidden = surface.cast(lifted[:, None], np.array([pull, -pull])).met.all(axis=1)
    # What a core forms does not slide on the mould, so it needs no draft along the pull.
    upright = ~hidden & (np.abs(samples.normals @ pull) < sine(LEAST_DRAFT))

    def share(marked: np.ndarray, of_face: float) -> float:
        """The share of the skin that is `marked`, on faces of which at least that much is."""
        areas = np.bincount(samples.faces, samples.areas * marked, len(graph.areas))
        return float(areas[areas > of_face * graph.areas].sum() / graph.areas.sum())

    present = {
        "thin wall": sections.least_wall < 0.995 * max(THIN_WALL, length / 100),
        "heavy section": sections.thickest > 1.005 * min(HEAVY_SECTION, 2 * sections.typical_wall),
        "thick-to-thin junction": sections.thick_meets_thin,
        "sharp inside corner": any(edge.angle < -30 for edge in graph.edges),
        "no draft": share(upright, 0.4) > 0.005,
        "undercut": share(hidden, 0.2) > 0.0005,
    }
    return {name for name, there in present.items() if there}


def _has_fillet(graph: FaceGraph) -> bool:
    """A half cylinder between parallel faces is the end of a slot or a lug, not a blended edge."""
    blends = np.flatnonzero(graph.rounds | graph.fillets)
    return any(graph.turn(face) < 140 or _curves_both_ways(graph, face) for face in blends)


def _curves_both_ways(graph: FaceGraph, face: int) -> bool:
    normals = graph.samples(graph.mask([face])).normals
    return bool(np.linalg.eigvalsh(normals.T @ normals / max(len(normals), 1))[0] > 0.02)
