import io
import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from cbr import InputError, listening
from cbr.cad import batch
from tests.api.processes import python, server
from tests.cad.solids import PAPER, block, paper_design, save


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for number in PAPER:
        save(paper_design(number, 1), folder / f"00{number}.step")
    return folder


@pytest.fixture
def upload(tmp_path):
    """A solid as the uploads that `import_cad` takes."""
    return lambda shape, name="A.step": {name: save(shape, tmp_path / name).read_bytes()}


@pytest.fixture
def foundry(book, models):
    book.import_cad(models)
    book.record("004", "blowhole", cure="vent the core", outcome="worked")
    book.record("002", "misrun", cure="pour hotter", outcome="worked")
    return book


def test_a_folder_loads_around_its_bad_files(book, run, models, tmp_path):
    (below := tmp_path / "in" / "old").mkdir(parents=True)
    good = (models / "003.step").read_bytes()
    files = {"Gehäuse 1.2.STP": good, "Gehäuse 1.2.stl": b"x", "../cut.step": good[:900], "notes.txt": b"x"}
    for name, content in (files | {"twice.step": good, "../twice.stp": good, "._x.step": b"x"}).items():
        (below / name).write_bytes(content)

    result = run("import", "cad", below.parent, code=1)
    assert "1 added" in result.stdout
    assert re.findall(r"Skipped: (\S+ is \w+)", result.stderr) == [
        "cut.step is truncated",
        "old/twice.step is one",
        "twice.stp is one",
    ]
    assert [part.part for part in book.parts().parts] == ["Gehäuse 1.2"]


def test_several_workers_read_what_one_does_and_show_progress(foundry, models, monkeypatch):
    monkeypatch.setattr(batch, "BYTES_FOR_A_WORKER", 1)
    progress = []
    with listening(lambda stage: progress.append((stage.label, stage.done, stage.total))):
        assert foundry.import_cad(models).unchanged == 5
    assert {("Reading models", done, 5) for done in range(6)} <= set(progress)
    assert len(batch.WORKERS._idle) == 1


def test_importing_again_changes_nothing(foundry, models):
    again = foundry.import_cad(models, pull="z")
    assert (again.added, again.changed, again.unchanged, again.skipped, again.kept) == (0, 0, 5, (), ())


def test_nothing_readable_creates_no_castbook(book, tmp_path):
    with pytest.raises(InputError, match="holds no STEP"):
        book.import_cad(tmp_path)
    assert [each.problem for each in book.import_cad({"a.step": b""}).skipped] == ["is empty"]
    assert not book.path.exists()


def test_a_new_model_replaces_only_what_the_old_one_gave(book, upload):
    book.import_parts(pd.DataFrame({"part": ["A"], "material": ["GJS-400"], "features": ["rib"], "cores": [2]}))
    book.import_cad(upload(paper_design(4)), density=7.0)
    assert {"blind hole", "rib", "material: GJS-400"} < set(book.part("A").features)

    assert book.import_cad(upload(block(100, 50, 20, draft=0))).kept == ()
    part = book.part("A")
    assert set(part.features) == {"no draft", "rib", "material: GJS-400"}
    assert [part.measures[name] for name in ("length", "cores", "weight")] == pytest.approx([100, 2, 0.7], rel=1e-4)

    book.import_cad(upload(block(110, 50, 20), "A.stl"), unit="mm")
    assert (book.part("A").features, book.part("A").measures["length"]) == (part.features, 110)


def test_your_own_sizes_and_weight_stay_unless_you_consent(book, upload):
    book.put_part("A", measures={"length": 50, "weight": 0.9})
    model = upload(block(100, 50, 20))
    for _ in range(2):
        kept = book.import_cad(model, density=7.0).kept
        assert [(each.measure, each.stored, each.model) for each in kept] == [("weight", 0.9, 0.7)]
        measures = book.part("A").measures
        assert (measures["length"], measures["weight"], measures["typical_wall"]) == (50, 0.9, 20)
        assert "width" not in measures

    book.import_cad(model, density=7.0, overwrite=True)
    assert [book.part("A").measures[name] for name in ("length", "width", "weight")] == [100, 50, 0.7]


def test_a_new_revision_takes_the_models_sizes_and_leaves_the_old_one(book, upload):
    book.put_part("A", ["boss"], {"length": 90}, revision="A")
    book.import_cad(upload(block(100, 50, 20)), revision="B")
    assert (book.part("A").revision, book.part("A").measures["length"]) == ("B", 100)
    assert book.part("A", revision="A").measures == {"length": 90}


def test_each_revision_remembers_what_its_own_model_gave(book, upload):
    for revision, length in [("A", 100), ("B", 110), ("A", 101), (None, 111)]:
        book.import_cad(upload(block(length, 50, 20)), revision=revision)
    assert [book.part("A", revision=revision).measures["length"] for revision in "AB"] == [101, 111]


def test_a_part_made_again_keeps_its_typed_sizes(book, upload):
    book.import_cad(upload(block(100, 50, 20)))
    book.delete_part("A")
    book.put_part("A", measures={"length": 100})
    book.import_cad(upload(block(110, 50, 20)))
    assert book.part("A").measures["length"] == 100


def test_sizes_that_a_revision_inherited_from_a_model_give_way_to_its_own_model(book, upload):
    book.import_cad(upload(block(100, 50, 20)), revision="A")
    book.put_part("A", revision="B")
    book.import_cad(upload(block(110, 50, 20)))
    assert [book.part("A", revision=revision).measures["length"] for revision in "AB"] == [100, 110]


def test_questions_take_a_model(foundry, run, tmp_path):
    design = ("--cad", save(paper_design(4, 2), tmp_path / "new.step"), "--density", 7.2, "--json")
    similar = run("similar", *design, "-f", "green sand", "-m", "length_cm=12")
    best = json.loads(similar.stdout)["matches"][0]
    assert (best["part"], best["missing"]) == ("004", ["green sand"])
    assert "new.step: blind hole;" in similar.stderr
    assert json.loads(run("predict", *design).stdout)["risks"][0]["defect"] == "blowhole"
    assert json.loads(run("postmortem", "blowhole", *design).stdout)["cures"][0]["cure"] == "vent the core"
    assert "needs --cad" in run("similar", "-f", "rib", "--pull", "-y", code=2).stderr


def test_the_command_and_the_api_give_one_answer(run, client, models):
    path = models / "003.step"
    answer = client.post("/api/v1/cad?pull=-z&density=2.7", data={"file": (path.open("rb"), f"C:/cad/{path.name}")})
    assert answer.json == json.loads(run("cad", path, "--pull", "-z", "--density", 2.7, "--json").stdout)
    assert (answer.json["part"], answer.json["features"][0]) == ("003", "bottom face pocket")
    assert re.search(r"length +120 +mm", run("cad", path).stdout)


def test_the_api_imports_uploads_and_refuses_bad_ones(book, client, finish, models):
    files = [((models / "003.step").open("rb"), "003.step"), (io.BytesIO(b"x"), "bad.step")]
    result = finish(client.post("/api/v1/import/cad?revision=C", data={"file": files})).json
    assert (result["added"], result["skipped"][0]["file"], book.part("003").revision) == (1, "bad.step", "C")

    refused = client.post("/api/v1/cad", data={"file": (io.BytesIO(b"x"), "a.stl")})
    assert (refused.status_code, list(refused.json["error"]["fields"])) == (422, ["unit"])
    assert client.post("/api/v1/cad").status_code == 422


def test_the_client_in_the_docs_runs_on_the_standard_library_alone(foundry, models, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "cad.md").read_text(encoding="utf-8")
    (script := tmp_path / "review.py").write_text(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    (broken := tmp_path / "broken.step").write_bytes(b"ISO-10303-21;")
    token = "a-token-for-this-test-alone"

    def review(model):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": {"CASTBOOK_TOKEN": token}}
        with python("-I", "-S", script, running.address, model, **options) as process:
            return process.communicate()[0]

    with server(foundry.path, CASTBOOK_TOKEN=token) as running:
        assert re.search(r"blind hole.*\n +\d+% blowhole: vent the core", review(models / "004.step"))
        assert review(broken).startswith("broken.step is truncated")
