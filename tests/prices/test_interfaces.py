import json

import pandas as pd
import pytest

from tests.prices.catalogues import castings, load


@pytest.fixture(autouse=True)
def catalogue(book):
    parts = castings(60)
    parts.loc["twin"] = parts.loc["P002"]
    parts.loc["twin", "price"] *= 1.1
    parts.loc["P001", "price"] *= 3
    parts.loc["P004", "weight"] *= 1000
    load(book, parts)


@pytest.mark.parametrize(
    ("name", "first", "words"),
    [
        ("prices", "P001", "1 of 61 prices need a check"),
        ("records", "P004", "grams entered as kilograms"),
        ("duplicates", "twin", "1 part could be replaced"),
    ],
)
def test_a_list_is_the_same_by_command_and_by_http(run, client, finish, tmp_path, name, first, words):
    assert client.get("/api/v1/anomalies").json[name] is False
    served = finish(client.post(f"/api/v1/anomalies/{name}", json={})).json

    assert client.get("/api/v1/anomalies").json[name] is True
    assert served["rows"][0]["part"] == first
    assert served == json.loads(run("anomalies", name, "--json").stdout)
    assert words in run("anomalies", name).stdout
    run("anomalies", name, "--output", tmp_path / "list.csv")
    assert len(pd.read_csv(tmp_path / "list.csv")) == served["total"]


def test_a_verdict_is_the_same_by_command_and_by_http(run, client):
    served = client.post("/api/v1/anomalies/verdict", json={"part": "P001"}).json
    assert served == json.loads(run("anomalies", "verdict", "P001", "--json").stdout)
    assert served["verdict"] == "overpriced"
    assert served["reason"] in run("anomalies", "verdict", "P001").stdout
    assert client.post("/api/v1/anomalies/verdict", json={"part": "none"}).status_code == 404


def test_an_expected_price_is_the_same_by_command_and_by_http(run, client):
    served = client.post("/api/v1/expected-price", json={"measures": {"weight": 12}, "quantity": 50}).json
    command = ("expected-price", "-m", "weight=12", "--quantity", "50")
    assert served == json.loads(run(*command, "--json").stdout)
    assert f"Expect {served['expected']:,.2f} a piece in an order of 50." in run(*command).stdout
    assert "give a feature or a measure" in run("expected-price", code=1).stderr
