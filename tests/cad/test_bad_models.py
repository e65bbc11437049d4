import re
import subprocess
import sys
import threading
import time

import pytest
import trimesh

from cbr import InputError, LimitError, MissingExtraError, read_cad
from cbr.cad import model, workers
from memory import limits
from tests.api.processes import python
from tests.cad.solids import block, faces, filleted, housing, paper_design, save, together


def two_blocks():
    return together(block(10, 10, 10), block(10, 10, 10, (30, 0, 0)))


def open_mesh():
    box = trimesh.creation.box()
    return trimesh.Trimesh(box.vertices, box.faces[1:]).export(file_type="stl")


@pytest.fixture
def good(tmp_path):
    return save(block(30, 20, 10), tmp_path / "good.step")


@pytest.fixture
def own_workers(monkeypatch):
    """Workers that a test may ruin, leaving the warm one for the others."""
    monkeypatch.setattr(model, "WORKERS", own := workers.Workers())
    yield own
    own.stop()


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.step", lambda path: save(two_blocks(), path), "is an assembly of 2 solids"),
        ("a.stl", lambda path: save(two_blocks(), path), "is an assembly of 2 bodies"),
        ("a.step", lambda path: save(together(*faces(block(9, 9, 9))[1:]), path), "is an open surface"),
        ("a.stl", lambda path: path.write_bytes(open_mesh()), "is an open mesh: 3 of its edges"),
        ("a.stp", lambda path: path.write_bytes(save(block(9, 9, 9), path).read_bytes()[:5000]), "is truncated"),
        ("a.stl", lambda path: path.write_bytes(open_mesh()[:300]), "is truncated: it holds 4 of its 11"),
        ("a.stl", lambda path: path.write_text("solid a\nfacet normal 0 0 1\nouter loop\n"), "is truncated"),
        ("a.step", lambda path: path.write_text("ISO-10303-21;\nrubbish(\nEND-ISO-10303-21;"), "is damaged"),
        ("a.step", lambda path: path.write_text("part,price"), "is not a STEP file"),
        ("a.stl", lambda path: path.write_text("part,price"), "is not an STL file"),
        ("a.step", lambda path: path.touch(), "is empty"),
        ("a.sldprt", lambda path: path.write_text("x"), "is not a STEP (.step, .stp) or STL"),
        ("a.step", lambda path: None, "cannot be read"),
    ],
)
def test_a_bad_file_says_what_is_wrong_with_it(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(InputError, match=re.escape(f"{name} {message}")):
        read_cad(tmp_path / name, unit="mm")


def test_a_solid_saved_as_loose_faces_is_sewn_up(read):
    assert read(together(*faces(block(30, 20, 10)))).measures["solid_volume"] == 6000


def test_a_solid_that_has_lost_a_face_is_refused(good):
    good.write_text(re.sub(r"CLOSED_SHELL\('',\(#\d+,", "CLOSED_SHELL('',(", good.read_text()))
    with pytest.raises(InputError, match="is an open surface"):
        read_cad(good)


@pytest.mark.parametrize("entity", ["PLANE", "EDGE_CURVE", "ADVANCED_FACE"])
def test_a_file_that_has_lost_a_line_never_gives_a_wrong_volume(tmp_path, entity):
    path = save(paper_design(4), tmp_path / "a.step")
    text, volume, refused = path.read_text(), read_cad(path).measures["solid_volume"], 0
    for line in re.findall(rf"#\d+ = {entity}\(.*?;", text, re.DOTALL)[:5]:
        path.write_text(text.replace(line, ""))
        try:
            assert read_cad(path).measures["solid_volume"] == volume
        except InputError:
            refused += 1
    assert refused


def test_a_byte_order_mark_and_windows_lines_change_nothing(good):
    expected = read_cad(good)
    good.write_bytes(b"\xef\xbb\xbf" + good.read_bytes().replace(b"\n", b"\r\n"))
    assert read_cad(good) == expected


@pytest.mark.parametrize(
    "options",
    [{"pull": "up"}, {"pull": (0, 0, 0)}, {"pull": "1,nan,0"}, {"front": "-z"}, {"density": 7200}, {"unit": "furlong"}],
)
def test_a_bad_option_is_named(good, options):
    with pytest.raises(InputError) as refusal:
        read_cad(good, **options)
    assert refusal.value.fields.keys() == options.keys()


def test_a_mesh_needs_its_unit(read):
    with pytest.raises(InputError, match="does not state its unit"):
        read(block(9, 9, 9), "a.stl")


def test_a_file_past_the_limit_is_refused(good, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(LimitError, match="over the limit"):
        read_cad(good)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit holds on Linux")
def test_a_slow_or_swollen_model_ends_only_its_worker(tmp_path, own_workers, monkeypatch):
    (ball := tmp_path / "ball.stl").write_bytes(trimesh.creation.icosphere(6).export(file_type="stl"))
    with monkeypatch.context() as limits, pytest.raises(InputError, match=r"over the limit of 0\.01 GB"):
        limits.setattr(workers, "GIGABYTES", 0.01)
        read_cad(ball, unit="mm")
    with monkeypatch.context() as limits, pytest.raises(LimitError, match=r"over the limit of 0\.001 seconds"):
        limits.setattr(workers, "SECONDS", 0.001)
        read_cad(ball, unit="mm")


def test_one_worker_stays_warm_and_a_crash_costs_only_that_model(tmp_path, good):
    slow = save(filleted(housing(1), 2), tmp_path / "slow.step")
    read_cad(good)
    worker = workers.WORKERS._idle[0]
    read_cad(good)
    assert workers.WORKERS._idle[0] is worker

    def crash_once_busy():
        while worker in workers.WORKERS._idle:
            time.sleep(0.001)
        time.sleep(0.1)
        worker.process.kill()

    threading.Thread(target=crash_once_busy).start()
    with pytest.raises(InputError, match=r"slow\.step crashed the CAD reader"):
        read_cad(slow)
    assert read_cad(good).measures["length"] == 30


@pytest.mark.parametrize(
    ("failure", "advice"),
    [("No module named 'OCP'", "pip install 'castbook[cad]'"), ("libGL.so.1: cannot open", "apt install libgl1")],
)
def test_what_is_missing_is_named(tmp_path, good, own_workers, monkeypatch, failure, advice):
    (tmp_path / "OCP.py").write_text(f"raise ImportError({failure!r})")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MissingExtraError, match=re.escape(advice)):
        read_cad(good)


def test_a_script_needs_no_main_guard_and_loads_no_geometry_itself(tmp_path, good):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys; from cbr import read_cad\n"
        "print('ran', read_cad(sys.argv[1]).measures['length'], {'OCP', 'numba', 'scipy'} & set(sys.modules))"
    )
    with python(script, good, stdout=subprocess.PIPE) as process:
        assert process.communicate()[0] == "ran 30.0 set()\n"
