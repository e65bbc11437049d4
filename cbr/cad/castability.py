"""What a founder looks for in a shape: sections that freeze badly, and faces that will not leave the mould."""

import numpy as np

from cbr.cad.graph import FaceGraph
from cbr.cad.sections import SLACK, Sections
from cbr.cad.surface import sine
from memory.designs import Floats

THIN_WALL = 3.0
"""In mm. A wall is also thin if the part is over a hundred times as long."""
HEAVY_SECTION = 50.0
"""In mm. A section is also heavy if it is over twice the typical wall."""
MIN_DRAFT = 0.25
"""In degrees."""


def casting_features(graph: FaceGraph, sections: Sections, length: float, pull: Floats) -> set[str]:
    samples = graph.samples(~graph.lettering)
    lifted = samples.points + samples.normals * 2 * graph.surface.tolerance
    up, down = graph.surface.cast(lifted, np.array([pull, -pull])[:, None]).met
    hidden = up & down
    # What a core forms does not slide on the mould, so it needs no draft along the pull.
    upright = ~hidden & (np.abs(samples.normals @ pull) < sine(MIN_DRAFT))

    def share(marked: np.ndarray, of_face: float) -> float:
        """The share of the skin that is `marked`, on faces of which at least that much is."""
        areas = graph.total(samples.faces, samples.areas * marked)
        return float(areas[areas > of_face * graph.areas].sum() / graph.areas.sum())

    corners = (edge for edge in graph.edges if edge.angle < -30)
    present = {
        "thin wall": sections.least_wall * SLACK < max(THIN_WALL, length / 100),
        "heavy section": sections.thickest > SLACK * min(HEAVY_SECTION, 2 * sections.typical_wall),
        "thick-to-thin junction": sections.thick_meets_thin,
        "sharp inside corner": any(not graph.lettering[list(edge.faces)].any() for edge in corners),
        "no draft": share(upright, 0.4) > 0.005,
        "undercut": share(hidden, 0.2) > 0.0005,
    }
    return {name for name, there in present.items() if there}
