import json

import pandas as pd
import pytest

from cbr.schemas import to_json

THIN = ["alloy: iron", "thin wall", "boss"]
FLAGS = ["-f", ";".join(THIN), "-m", "weight=4"]
DESIGN = {"features": THIN, "measures": {"weight": 4}}


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (["predict"], {}),
        (["what-if", "--remove", "thin wall"], {"remove": ["thin wall"]}),
        (["postmortem", "misrun"], {"defect": "misrun"}),
        (["postmortem", "misrun", "dent", "-c", "heat=7"], {"defect": ["misrun", "dent"], "conditions": {"heat": 7}}),
        (["fmea"], {}),
    ],
)
def test_python_the_command_and_the_api_give_one_answer(shop, run, client, command, arguments):
    answer = json.loads(to_json(getattr(shop, command[0].replace("-", "_"))(**DESIGN, **arguments)))

    assert json.loads(run(*command, *FLAGS, "--json").stdout) == answer
    assert client.post(f"/api/v1/{command[0]}", json=DESIGN | arguments).json == answer


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["predict", *FLAGS], ["misrun", "most similar cast parts", "goes with  thin wall", "pour hotter (worked"]),
        (["predict", "-f", "impeller"], ["No precedent", "no similar part has been cast"]),
        (["what-if", *FLAGS, "--add", "alloy: steel"], ["+ alloy: steel, − alloy: iron", "without thin wall"]),
        (["postmortem", "misrun", *FLAGS], ["cold metal", "pour hotter (worked"]),
        (["postmortem", "misrum"], ["Did you mean 'misrun'?"]),
        (["fmea", *FLAGS], ["recommended_action", "add a riser"]),
        (["defects"], ["E: Metal that is missing"]),
        (["graph"], ["<graphml", "cause: cold metal"]),
        (["refit"], ["Learned 3 defects from 400 cast parts"]),
    ],
)
def test_commands_word_their_answers(shop, run, command, words):
    output = run(*command).output

    assert [word for word in words if word not in output] == []


def test_a_batch_from_a_file(shop, run, client, tmp_path):
    (tmp_path / "new.csv").write_text("part,features,weight\nN1,thin wall;boss;rib,4\nN2,impeller,\n")
    shown = run("predict", "--batch", tmp_path / "new.csv").stdout.splitlines()
    run("predict", "--batch", tmp_path / "new.csv", "-o", tmp_path / "risks.csv")
    answers = client.post("/api/v1/predict/batch", json={"queries": [DESIGN, {"part": "P0001"}]}).json["answers"]

    assert [line.split()[:3] for line in shown[1:]] == [["N1", "yes", "misrun"], ["N2", "NO", "misrun"]]
    assert pd.read_csv(tmp_path / "risks.csv")["query"].tolist() == ["N1"] * 3 + ["N2"] * 3
    assert [each["label"] for each in answers] == ["1", "P0001"]


def test_evaluate_is_a_job_and_a_command(shop, run, client, finish):
    assert finish(client.post("/api/v1/evaluate")).json == json.loads(run("evaluate", "--json").stdout)
    assert "the history cannot predict it" in run("evaluate").stdout


def test_aliases_and_graphs_over_http_and_by_command(shop, run, client, tmp_path):
    alias = {"kind": "cure", "spelling": "pour faster", "target": "pour hotter"}
    assert client.put("/api/v1/aliases", json=alias).json == alias
    assert "pour faster" in run("alias").stdout
    run("graph", "-o", tmp_path / "graph.json")
    assert client.get("/api/v1/graph").json == json.loads((tmp_path / "graph.json").read_text())
    assert client.get("/api/v1/graph?kind=tree&format=graphml").mimetype == "application/graphml+xml"

    run("alias", "cure", "pour faster", "--remove")
    assert client.get("/api/v1/aliases").json == {"aliases": []}
    assert client.delete("/api/v1/aliases?kind=cure&spelling=x").status_code == 404
    run("alias", "cure", "pour faster", code=2)


@pytest.mark.parametrize("command", [["predict"], ["what-if"], ["postmortem", "scab"], ["fmea"]])
def test_a_castbook_without_history_answers(book, run, command):
    book.create()

    assert "No " in run(*command, *FLAGS).stderr
    assert all(run(name).exit_code == 0 for name in ("defects", "evaluate", "graph", "refit", "alias"))
