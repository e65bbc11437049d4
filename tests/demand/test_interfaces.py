import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.demand.tables import NAN, long, seasonal, wide

API = "/api/v1/demand"
ODD = r"A/$\x$<b>"


@pytest.fixture
def stocked(book):
    book.import_demand(wide(seasonal(40, 30, level=5)[0]).replace({"part": {"P0000": ODD}}))
    return book


@pytest.mark.parametrize(
    ("command", "body"),
    [
        (["groups", "-b", "P0001", "--criterion", "moving"], {"basis": ["P0001"], "criterion": "moving"}),
        (["groups", "--by", "group", "--classes", 2], {"by": "group", "classes": 2}),
        (["verify", "--negatives", "clip"], {"negatives": "clip"}),
        (["forecast", "--horizon", 2], {"horizon": 2}),
        (["backtest", "--origins", 2], {"origins": 2}),
    ],
)
def test_a_command_and_its_job_give_the_same_table(stocked, run, client, finish, command, body):
    answer = finish(client.post(f"{API}/{command[0]}", json=body)).json
    assert answer["rows"]
    assert json.loads(run("demand", *command, "--json").stdout) == answer


@pytest.mark.parametrize(("command", "path"), [("show", "parts"), ("like", "like"), ("convert", "conversion")])
def test_a_command_and_its_route_say_the_same_of_a_part(stocked, run, client, command, path):
    answer = client.get(f"{API}/{path}/A/$%5Cx$<b>")
    assert answer.status_code == 200
    assert json.loads(run("demand", command, ODD, "--json").stdout) == answer.json


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["groups"], "agreeing on 9 or more of the 12 months to 2022-06"),
        (["groups", "--by", "part"], "P0001"),
        (["like", "P0001"], "parts match P0001"),
        (["verify"], "zero by construction"),
        (["convert", "P0001", "P0005"], "after"),
        (["forecast"], "40 parts, 12 months ahead"),
        (["backtest"], "seasonal naive"),
        (["show", "P0001"], "2023-06"),
    ],
)
def test_commands_word_their_answers(stocked, run, command, words):
    assert words in run("demand", *command).stdout


def test_tables_and_plots_go_to_files(stocked, run, tmp_path):
    run("demand", "forecast", "-o", tmp_path / "forecast.csv")
    assert len(pd.read_csv(tmp_path / "forecast.csv")) == 480
    for command in (["verify", "-b", ODD], ["convert", ODD], ["show", ODD]):
        run("demand", *command, "--plot", plot := tmp_path / f"{command[0]}.svg")
        assert ElementTree.parse(plot).getroot().tag.endswith("svg")
    assert "must end in .svg" in run("demand", "show", ODD, "--plot", tmp_path / "plot.png", code=2).stderr


def test_single_periods_by_command_and_route(book, run, client):
    run("demand", "put", "A", "2024-01", 5)
    run("demand", "put", "A", "2024-02", -2)
    assert client.put(f"{API}/parts/A", json={"period": "2024-03", "quantity": 7}).status_code == 200
    assert [past["demand"] for past in client.get(f"{API}/parts/A").json["history"]] == [3, 0, 7]
    assert client.delete(f"{API}/parts/A?period=2024-02").json["entries"] == 1
    run("demand", "delete", "A", code=2)
    assert "2 periods" in run("demand", "delete", "A", "--all").stdout
    assert client.get(f"{API}/parts/A").status_code == 404


@pytest.mark.parametrize(
    "demand",
    [None, long(("A", "2024-03-15", 1)), wide({"A": [1]}), wide({"A": [0] * 20, "B": [NAN] * 19 + [1e30]})],
    ids=["none", "one day", "one month", "odd"],
)
def test_empty_and_tiny_castbooks_give_answers_or_clear_errors(book, run, client, finish, demand):
    book.put_part("A", ["rib"])
    if demand is not None:
        book.import_demand(demand)
    for job, body in ("groups", {}), ("groups", {"by": "group"}), ("verify", {"by": "group"}), ("forecast", {}):
        assert "rows" in finish(client.post(f"{API}/{job}", json=body)).json
        run("demand", job)
    for job, body in ("backtest", {}), ("verify", {"basis": ["A"]}), ("groups", {"basis": ["A"], "by": "group"}):
        answer = finish(client.post(f"{API}/{job}", json=body)).json
        assert "rows" in answer or answer["error"]["code"] in ("invalid_input", "not_found")
    for path in "parts", "like", "conversion", "plots/forecast", "plots/conversion":
        assert client.get(f"{API}/{path}/A").status_code in (200, 404)
    run("demand", "show", "A")
