import json
import re
import signal
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from api import server as serving
from api.app import create_app
from api.security import Tokens
from cbr import InputError
from tests.api.processes import server

WRITE, READ = "write-0123456789abcdef", "read-0123456789abcdef"
PART = "/api/v1/parts/1"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def guarded(five_designs):
    return create_app(five_designs, Tokens(WRITE, READ)).test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8750"}, 200),
        ({"Host": "[::1]:8750"}, 200),
        ({"Host": "localhost:8750", "Origin": "http://localhost:8750", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example:8750"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8750", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_another_site_can_neither_read_nor_write(five_designs, client, headers, status):
    assert client.get(PART, headers=headers).status_code == status
    assert client.put(PART, json={"name": "new"}, headers=headers).status_code == status
    assert five_designs.part("1").name == ("new" if status == 200 else None)


def test_a_link_from_another_site_opens_but_its_form_does_not(five_designs, client):
    followed = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    response = client.get(PART, headers=followed)
    assert response.status_code == 200
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in response.headers
    assert client.post("/api/v1/rebuild", headers=followed).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "plant.example", "*", ""])
def test_no_other_address_is_opened_without_a_token(book, monkeypatch, host):
    monkeypatch.setattr(serving.waitress, "create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    with pytest.raises(InputError, match="needs a token"):
        serving.serve(book, host, 0, Tokens(), print)
    assert not book.path.exists()


@pytest.mark.parametrize("tokens", [("short", None), (WRITE, WRITE), (None, "has a space in it, though long")])
def test_weak_tokens_are_refused(tokens):
    with pytest.raises(InputError, match="token"):
        Tokens(*tokens)


def every_route(client):
    for rule in client.application.url_map.iter_rules():
        view = client.application.view_functions[rule.endpoint]
        if not getattr(view, "needs_no_token", False) and not rule.endpoint.endswith("static"):
            path = re.sub(r"<any\(([^,)]+)[^>]*>", lambda found: found[1].strip("'\" "), rule.rule)
            yield from ((verb, re.sub("<[^>]+>", "1", path)) for verb in rule.methods - {"HEAD", "OPTIONS"})


@pytest.mark.parametrize("headers", [{}, bearer(WRITE[:-1]), bearer("é"), {"Cookie": f"castbook={WRITE}"}])
def test_every_route_needs_a_token(guarded, headers):
    for verb, path in every_route(guarded):
        response = guarded.open(path, method=verb, headers=headers)
        assert response.status_code == 401 or "sign-in" in response.location, path


def test_a_read_only_token_asks_but_changes_nothing(five_designs, guarded):
    asked = guarded.post("/api/v1/similar", json={"part": "4"}, headers=bearer(READ) | {"Host": "plant.example"})
    assert asked.json["matches"][0]["part"] == "5"
    writes = [(verb, path) for verb, path in every_route(guarded) if verb in ("PUT", "PATCH", "DELETE")]
    for verb, path in [*writes, ("POST", "/api/v1/episodes"), ("POST", "/api/v1/rebuild")]:
        assert guarded.open(path, method=verb, json={}, headers=bearer(READ)).status_code == 403, path
    assert guarded.delete(PART, headers=bearer(WRITE)).status_code == 200
    assert five_designs.parts().total == 4


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_the_server_logs_requests_without_tokens_and_stops_cleanly(book):
    with server(book.path, CASTBOOK_TOKEN=WRITE) as served:
        with urlopen(Request(f"{served.address}/api/v1/health", headers=bearer(WRITE))) as response:
            assert json.load(response)["status"] == "ok"
        with pytest.raises(HTTPError, match="401") as refused:
            urlopen(f"{served.address}/api/v1/parts/a%0Ab?token={WRITE}")
        refused.value.close()
        served.send_signal(signal.SIGTERM)
        assert served.wait(60) == 0
    log = served.log.read_text()
    assert "GET /api/v1/health 200" in log
    assert "GET /api/v1/parts/a%0Ab 401" in log
    assert log.endswith("stopped\n")
    assert WRITE not in log
