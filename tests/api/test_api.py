import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pandas as pd
import pytest

from api.jobs import MAX_RUNNING
from api.parsing import JSON_BYTES
from api.writers import MAX_WAITING
from cbr.schemas import answer_schema, to_json

SIMILAR = "/api/v1/similar"


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ("{}", 422, "features"),
        ('{"feature": ["rib"]}', 422, "feature"),
        ('{"features": "rib"}', 422, "features"),
        ('{"measures": {"weight": NaN}}', 422, "measures.weight"),
        ('{"measures": {"weight": 1e999}}', 422, "measures.weight"),
        ('{"features": ["rib"], "limit": 1.5}', 422, "limit"),
        ("[]", 422, "body"),
        ('{"features": ', 400, None),
        ('{"part": "99"}', 404, "part"),
        ('{"features": ["rib"], "limit": 1001}', 413, "limit"),
        pytest.param(json.dumps({"features": [f"f{n}" for n in range(2001)]}), 413, "features", id="features"),
        pytest.param(json.dumps({"features": ["f"] * 500_000}), 413, "features", id="items"),
        pytest.param("[" * 17 + "]" * 17, 413, "body", id="nested"),
        pytest.param("[" * 100_000, 413, "body", id="deeply nested"),
        pytest.param(" " * (JSON_BYTES + 1), 413, "body", id="large"),
    ],
)
def test_a_bad_request_gets_the_one_error_shape(five_designs, client, body, status, field):
    response = client.post(SIMILAR, data=body, content_type="application/json")
    assert response.status_code == status
    assert list(response.json) == ["error"]
    assert list(response.json["error"]) == ["code", "message", "fields"]
    assert list(response.json["error"]["fields"]) == ([field] if field else [])


def test_mistakes_about_http_have_that_shape_too(five_designs, client):
    assert client.get("/api/v1/nothing").json["error"]["code"] == "not_found"
    assert "POST" in client.get(SIMILAR).headers["Allow"]
    assert client.put("/api/v1/parts/6", data='{"name": "x"}').json["error"]["code"] == "unsupported_media_type"
    assert client.get("/api/v1/episodes?defcet=misrun").json["error"]["fields"] == {"defcet": ["Unknown field."]}


def test_a_fault_in_the_server_tells_the_client_nothing(book, client, monkeypatch):
    monkeypatch.setattr(book._store, "reading", lambda: {}["a secret"])
    response = client.get("/api/v1/parts")
    assert (response.status_code, response.json["error"]["code"]) == (500, "internal_error")
    assert "secret" not in response.text


@pytest.mark.parametrize(
    ("part", "path"), [("A/12", "A/12"), ("/A//B/", "%2FA%2F%2FB%2F"), ("00#1 ?é", "00%231%20%3F%C3%A9")]
)
def test_any_id_can_be_put_read_and_deleted(client, part, path):
    address = f"/api/v1/parts/{path}"
    assert client.put(address, json={"features": ["rib"]}).json["part"] == part
    assert client.get(address).json["features"] == ["rib"]
    assert client.delete(address).json["part"] == part
    assert client.get(address).status_code == 404


def test_running_jobs_are_limited_and_a_failed_one_says_why(five_designs, client, finish):
    release = threading.Event()
    jobs = [client.application.extensions["jobs"].start("rebuild", release.wait, "") for _ in range(MAX_RUNNING)]
    assert client.post("/api/v1/rebuild").status_code == 429
    assert client.get(f"/api/v1/rebuild/results/{jobs[0].id}").status_code == 409
    release.set()
    assert all(job.finished.wait(60) for job in jobs)
    failed = finish(client.post("/api/v1/rebuild", json={"radii": [2]})).json
    assert (failed["state"], list(failed["error"]["fields"])) == ("failed", ["radii"])


def test_finished_jobs_do_not_hoard_large_tables(client, monkeypatch):
    monkeypatch.setattr("api.jobs.MAX_CELLS", 30)
    jobs, started = client.application.extensions["jobs"], []
    for answer in ["small", *[pd.DataFrame({"cell": range(20)})] * 4]:
        started.append(jobs.start("export", lambda answer=answer: answer, ""))
        assert started[-1].finished.wait(60)
    assert [client.get(f"/api/v1/jobs/{job.id}").status_code for job in started] == [200, 404, 200, 200, 200]


def test_the_quick_json_is_what_the_schema_would_dump(five_designs):
    five_designs.record("4", "misrun", conditions={"heat": "H7", "temperature": 1390})
    for answer in (five_designs.similar(["blind hole", "bos"]), five_designs.cluster(0), five_designs.episodes()):
        assert json.loads(to_json(answer)) == answer_schema(type(answer))().dump(answer)


def test_an_argument_in_the_wrong_place_is_refused(five_designs, client):
    assert client.put("/api/v1/parts/3?revision=B", json={"features": ["boss"]}).status_code == 422
    assert client.delete("/api/v1/parts/3", json={"revision": "B"}).status_code == 422
    assert client.post("/api/v1/rebuild?passes=1").status_code == 422
    assert five_designs.part("3").features == ("top face pocket",)


def test_waiting_writes_are_limited_so_that_questions_go_on(five_designs, client):
    def put(number):
        return client.application.test_client().put(f"/api/v1/parts/N{number}", json={}).status_code

    with ThreadPoolExecutor(MAX_WAITING + 1) as pool:
        with five_designs._store.writing():
            writes = [pool.submit(put, number) for number in range(MAX_WAITING + 1)]
            assert next(as_completed(writes, 60)).result() == 429
            assert client.get("/api/v1/health").status_code == 200
        assert sorted(write.result() for write in writes) == [200] * MAX_WAITING + [429]
    assert put(0) == 200


def test_empty_text_clears_a_count(five_designs, client, run):
    five_designs.record("1", "misrun", poured=40, scrapped=9, episode="E1")
    assert client.patch("/api/v1/episodes/E1", json={"scrapped": ""}).json["scrapped"] is None
    assert client.patch("/api/v1/episodes/E1", json={"scrapped": "many"}).status_code == 422
    assert "not a valid integer" in run("episode", "update", "E1", "--poured", "many", code=2).output
    assert five_designs.episode("E1").poured == 40
    run("episode", "update", "E1", "--poured", "")
    assert five_designs.episode("E1").poured is None
