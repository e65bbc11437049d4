"""STL meshes, through trimesh."""

import io

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cbr.cad.solid import Solid
from memory.errors import InputError

_HEADER, _TRIANGLE = 84, 50


def read_stl(content: bytes, millimetres: float) -> Solid:
    """The one closed body in a binary or text STL file, whose unit is so many `millimetres`."""
    mesh = trimesh.load_mesh(io.BytesIO(_whole(content)), file_type="stl")
    mesh.update_faces((mesh.faces != np.roll(mesh.faces, 1, axis=1)).all(axis=1))
    if not len(mesh.faces):
        raise InputError("holds no triangles")
    uses = np.bincount(mesh.edges_unique_inverse)
    if loose := np.count_nonzero(uses % 2):
        raise InputError(f"is an open mesh: {loose:,} of its edges border a gap; close it and export it again")
    if not mesh.is_winding_consistent:
        trimesh.repair.fix_winding(mesh)
    corners = (mesh.triangles - mesh.vertices[0]) * millimetres
    links = coo_array((np.ones(len(mesh.edges)), mesh.edges.T), shape=(len(mesh.vertices),) * 2)
    shells = connected_components(links, directed=False)[1][mesh.faces[:, 0]]
    volumes = np.bincount(shells, np.linalg.det(corners) / 6)
    if volumes.sum() < 0:
        corners, volumes = corners[:, ::-1], -volumes
    # The skin of a closed cavity faces inward, so its volume is negative and it is no body.
    if (bodies := np.count_nonzero(volumes > 0)) > 1:
        raise InputError(f"is an assembly of {bodies} bodies; export the casting alone")
    area = float(mesh.area) * millimetres**2
    if volumes.sum() <= 1e-9 * area**1.5:
        raise InputError("is an open mesh: it encloses no volume")
    return Solid(corners, np.zeros(len(corners), np.int64), 0.0, float(volumes.sum()), area)


def _whole(content: bytes) -> bytes:
    """The file without padding, and with lines that end in LF. trimesh would read a truncated one as empty."""
    # The count of a binary file has a zero byte, up to the size limit; its header may well begin with "solid".
    if b"\0" in content[:_HEADER]:
        promised = int.from_bytes(content[_HEADER - 4 : _HEADER], "little")
        held = max(len(content) - _HEADER, 0) // _TRIANGLE
        if held < promised:
            raise InputError(f"is truncated: it holds {held:,} of its {promised:,} triangles; export or copy it again")
        return content[: _HEADER + promised * _TRIANGLE]
    if b"solid" not in content[:_HEADER].lower():
        raise InputError("is not an STL file")
    if b"endsolid" not in content[-4096:].lower():
        raise InputError("is truncated: it stops before `endsolid`; export or copy it again")
    return content.replace(b"\r", b"\n")
