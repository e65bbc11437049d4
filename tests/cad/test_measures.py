import math

import numpy as np
import pytest
import trimesh
from scipy.ndimage import distance_transform_edt

from cbr import read_cad
from cbr.cad.sections import measure_sections
from cbr.cad.surface import Surface, unit
from tests.cad.solids import block, cut, housing, join, moved, prism, rod, save


def tee(size=100, wall=8):
    return join(block(size, 0.6 * size, wall), block(wall, 0.6 * size, size / 2))


def walls(model):
    return [model.measures[name] for name in ("least_wall", "typical_wall", "thickest_section")]


def test_a_plate_gives_every_measure(read):
    assert read(block(60, 100, 5), density=7.2).measures == {
        "length": 100,
        "width": 60,
        "height": 5,
        "solid_volume": 30_000,
        "surface_area": 13_600,
        "casting_modulus": 2.20588,
        "least_wall": 5,
        "typical_wall": 5,
        "thickest_section": 5,
        "weight": 0.216,
    }


@pytest.mark.parametrize("name", ["part.step", "part.STL"])
@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda: cut(rod(80, 120), rod(68, 120)), [6, 6, 6]),
        (tee, [8, 8, 8 * 1.25]),
        (lambda: tee(2000, 4), [4, 4, 4 * 1.25]),
        (lambda: join(block(100, 60, 8, (0, 0, 46)), block(8, 60, 100)), [8, 8, 8 * math.sqrt(2)]),
        (lambda: join(block(100, 60, 10), block(100, 4, 30)), [4, 10, 10.4]),
    ],
    ids=["tube", "T", "large thin T", "X", "thin rib"],
)
def test_known_thicknesses(read, shape, expected, name):
    assert walls(read(shape(), name, unit="mm")) == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize(
    ("shape", "sides"),
    [
        (tee, [100, 60, 50]),
        (lambda: rod(40, 90), [90, 40, 40]),
        (lambda: prism([(0, 0), (80, 0), (0, 60)], (0, 0, 0), 10), [80, 60, 10]),
        (lambda: housing(2), [200, 150, 60]),
    ],
    ids=["T", "rod", "wedge", "housing"],
)
def test_no_measure_depends_on_the_pose(read, shape, sides):
    upright, askew = read(shape()).measures, read(moved(shape(), (3, -1, 2), 71, (5000, 20, -300))[0]).measures
    assert [askew["length"], askew["width"], askew["height"]] == pytest.approx(sides, rel=0.005)
    assert askew == pytest.approx(upright, rel=0.015)


def test_a_mesh_gives_measures_in_the_unit_stated(read):
    model = read(block(4, 2, 1), "plate.stl", unit="in")
    assert (model.part, model.format, model.features) == ("plate", "stl", ())
    assert (model.measures["length"], model.measures["solid_volume"]) == pytest.approx((101.6, 8 * 25.4**3), rel=1e-5)


@pytest.mark.parametrize(
    "form", ["text", "CR", "CRLF", "upper case", "inside out", "one facet flipped", "solid header", "padded"]
)
def test_meshes_as_they_are_really_saved(tmp_path, form):
    box = trimesh.creation.box((40, 30, 10))
    flipped = {"inside out": slice(None), "one facet flipped": slice(1)}.get(form, slice(0))
    box.faces[flipped] = box.faces[flipped, ::-1]
    binary, text = box.export(file_type="stl"), box.export(file_type="stl_ascii").encode()
    saved = {
        "text": text,
        "CR": text.replace(b"\n", b"\r"),
        "CRLF": text.replace(b"\n", b"\r\n"),
        "upper case": text.upper(),
        "solid header": b"solid" + binary[5:],
        "padded": binary + b"\n\n",
    }
    (path := tmp_path / "box.stl").write_bytes(saved.get(form, binary))
    model = read_cad(path, unit="mm")
    assert (model.measures["solid_volume"], model.measures["typical_wall"]) == (12_000, 10)


def test_a_closed_cavity_in_a_mesh_is_no_second_body(read):
    hollow = cut(block(60, 60, 60), block(50, 50, 50, (0, 0, 5)))
    measures = read(hollow, "hollow.stl", unit="mm").measures
    assert (measures["solid_volume"], measures["typical_wall"]) == (60**3 - 50**3, 5)


@pytest.mark.parametrize("seed", range(4))
def test_the_thickest_section_agrees_with_a_voxel_distance_transform(tmp_path, seed):
    rng, voxels, blocks = np.random.default_rng(seed), np.zeros((124,) * 3, bool), []
    for _ in range(5):
        low, high = 30 - rng.integers(2, 9, 3), 30 + rng.integers(2, 9, 3)
        long = rng.integers(3)
        low[long], high[long] = 2, 60
        voxels[tuple(slice(2 * a, 2 * b + 1) for a, b in zip(low, high, strict=True))] = True
        blocks.append(block(*map(float, high - low), (*(low + high)[:2] / 2, low[2])))
    mesh = trimesh.load_mesh(save(join(*blocks), tmp_path / "star.stl"))
    thickest = measure_sections(Surface(np.array(mesh.triangles), np.zeros(len(mesh.faces), np.int64), 0)).thickest
    # The grid is 0.5 mm, and the nearest empty voxel lies one step outside the skin.
    assert thickest == pytest.approx(distance_transform_edt(voxels).max() - 1, abs=0.8)


@pytest.mark.parametrize("count", [1, 5, 300])
def test_the_box_tree_agrees_with_trying_every_triangle(count):
    rng = np.random.default_rng(count)
    corners = rng.uniform(-5, 5, (count, 1, 3)) + rng.normal(0, 2, (count, 3, 3))
    points = rng.uniform(-6, 6, (60, 3))
    ways = unit(corners[rng.integers(count, size=60)].mean(axis=1) + rng.normal(0, 0.5, (60, 3)) - points)
    surface = Surface(corners, np.arange(count), 0)
    hits, gaps = surface.cast(points, ways), surface.clearance(points)[0]

    for point, way, distance, gap in zip(points, ways, hits.distances, gaps, strict=True):
        sides = np.stack([corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], np.tile(-way, (count, 1))], 2)
        u, v, along = np.linalg.solve(sides, (point - corners[:, 0])[..., None])[..., 0].T
        assert distance == pytest.approx(along[(u >= 0) & (v >= 0) & (u + v <= 1) & (along > 0)].min(initial=np.inf))
        nearest = trimesh.triangles.closest_point(corners, np.tile(point, (count, 1)))
        assert gap == pytest.approx(np.linalg.norm(nearest - point, axis=1).min())
    assert hits.met.any()
