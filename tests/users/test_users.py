"""Named users and their sessions."""

import pytest

from cbr import ConflictError
from tests.api.pages.visits import visit


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_user_has_rights_and_a_name_in_the_history_until_revoked(five_designs, client, run):
    writer, reader = (
        run("user", "add", "quality", "--access", "write").stdout.strip(),
        five_designs.add_user("buying").token,
    )
    statuses = [client.put("/api/v1/parts/N", json={}, headers=bearer(t)).status_code for t in ("", reader, writer)]
    assert statuses == [401, 403, 200]
    assert five_designs.history().changes[0].user == "quality"
    with pytest.raises(ConflictError):
        five_designs.add_user("Quality")
    run("user", "revoke", "quality"), five_designs.revoke_user("buying")
    assert {client.get("/api/v1/parts", headers=bearer(t)).status_code for t in ("", reader, writer)} == {401}
    five_designs.close()
    assert writer.encode() not in five_designs.path.read_bytes()


@pytest.mark.parametrize(
    "end", [lambda book, client: client.post("/sign-out"), lambda book, _: book.revoke_user("quality")]
)
def test_a_copied_cookie_ends_with_its_session(five_designs, client, end):
    client.post("/sign-in", data={"token": five_designs.add_user("quality").token})
    cookie = client.get_cookie("castbook").value
    assert client.get("/parts").status_code == 200
    end(five_designs, client)
    client.set_cookie("castbook", cookie)
    assert client.get("/parts").status_code == 401


def test_a_form_is_carried_through_a_failed_sign_in_and_sent_on(five_designs, client):
    token, form = five_designs.add_user("quality", "write").token, {"part": ["1"], "notes": ['two "lines"\nof <b>text']}
    page = visit(client, "/episodes/new", form)
    page = visit(client, page.all("form")[0]["action"], page.fields() | {"token": "a wrong token"})
    assert (page.status, page.fields()) == (401, form | {"token": [""]})
    onward = client.post(page.all("form")[0]["action"], data=form | {"token": token})
    assert (onward.status_code, onward.location) == (307, "/episodes/new")
