"""From a file's bytes to its features and measures. This runs in the worker."""

from typing import Any

import numpy as np

from cbr.cad.box import own_axes
from cbr.cad.castability import casting_features
from cbr.cad.features import shape_features
from cbr.cad.graph import FaceGraph
from cbr.cad.sections import measure_sections
from cbr.cad.solid import Solid
from cbr.cad.surface import Surface


def analyse(solid: Solid, pull: list[float], front: list[float]) -> dict[str, Any]:
    """`pull` and `front` are unit vectors at right angles, in the file's axes."""
    rotation = own_axes(solid.corners)
    solid = solid.turned(rotation)
    graph = None if solid.edges is None else FaceGraph(solid, solid.edges)
    sections = measure_sections(graph.surface if graph else Surface(solid.corners, solid.faces, solid.tolerance))
    height, width, length = np.sort(np.ptp(solid.corners.reshape(-1, 3), axis=0)).tolist()
    features: set[str] = set()
    if graph:
        features |= shape_features(graph, rotation @ pull, rotation @ front)
        features |= casting_features(graph, sections, length, rotation @ pull)
    measures = {
        "length": length,
        "width": width,
        "height": height,
        "solid_volume": solid.volume,
        "surface_area": solid.area,
        "casting_modulus": solid.volume / solid.area,
        "least_wall": sections.least_wall,
        "typical_wall": sections.typical_wall,
        "thickest_section": sections.thickest,
    }
    return {"features": sorted(features), "measures": measures}
