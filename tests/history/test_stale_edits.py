"""Two people edit one record."""

import pytest

from tests.api.pages.visits import visit
from tests.history.logs import RUN, table


@pytest.mark.parametrize(
    ("verb", "path", "body"),
    [
        ("PUT", "parts/A", {"name": "Mine"}),
        ("DELETE", "parts/A?with_episodes=true", None),
        ("PATCH", "episodes/NCR-1", {"cure": "mine"}),
        ("DELETE", "episodes/NCR-1", None),
        ("PUT", "prices/A", {"price": 2}),
    ],
)
def test_a_write_with_an_old_etag_is_refused(two_parts, client, verb, path, body):
    def etag():
        return {"If-Match": client.get(f"/api/v1/{path.partition('?')[0]}").headers["ETag"]}

    two_parts.record("A", "misrun", episode="NCR-1")
    old = etag()
    two_parts.put_part("A", revision="B", price=1), two_parts.update_episode("NCR-1", outcome="failed")
    refused = client.open(f"/api/v1/{path}", method=verb, json=body, headers=old)
    assert (refused.status_code, refused.json["error"]["code"]) == (412, "precondition_failed")
    assert two_parts.history().total == 4
    assert client.open(f"/api/v1/{path}", method=verb, json=body, headers=etag()).status_code == 200


def test_a_stale_form_keeps_the_other_persons_fields(two_parts, client):
    two_parts.record("A", "misrun", episode="NCR-1", conditions={"heat": "007"})
    episode, part = visit(client, "/episode/edit?id=NCR-1").fields(), visit(client, "/part/edit?id=A").fields()
    two_parts.update_episode("NCR-1", outcome="failed", conditions={"oven": 2})
    two_parts.put_part("A", ["rib", "web"], {"weight": 6})
    visit(client, "/episode/edit?id=NCR-1", episode | {"cure": "vent"})
    visit(client, "/part/edit?id=A", part | {"name": "Hub", "f": ["boss"]})
    found, design = two_parts.episode("NCR-1"), two_parts.part("A")
    assert (found.cure, found.outcome, found.conditions) == ("vent", "failed", {"heat": "007", "oven": 2})
    assert (design.name, design.features, design.measures) == ("Hub", ("boss", "web"), {"weight": 6})


def test_a_clash_shows_both_values_and_keeps_what_was_typed(two_parts, client):
    two_parts.record("A", "misrun", episode="NCR-1")
    form = visit(client, address := "/episode/edit?id=NCR-1").fields()
    two_parts.update_episode("NCR-1", cure="theirs")
    screen = visit(client, address, form | {"cure": "mine"})
    assert (screen.status, two_parts.episode("NCR-1").cure) == (409, "theirs")
    assert "Cure theirs mine" in screen.text
    visit(client, address, screen.fields())
    assert two_parts.episode("NCR-1").cure == "mine"


def test_a_form_is_never_written_over_a_newer_revision(two_parts, client):
    page = visit(client, "/part/edit?id=A")
    address = next(form["action"] for form in page.all("form") if "edit" in form.get("action", ""))
    newer = two_parts.put_part("A", ["pocket"], revision="B")
    screen = visit(client, address, page.fields() | {"name": "Hub"})
    assert screen.status == 409 and "The latest revision became B" in screen.text
    visit(client, address, screen.fields())
    assert (two_parts.part("A"), two_parts.part("A", revision="-").name) == (newer, "Hub")


def test_a_stale_page_does_not_delete_the_whole_part(two_parts, client):
    two_parts.put_part("A", revision="B")
    form = visit(client, "/part/delete?id=A").fields()
    two_parts.delete_part("A", revision="-")
    assert visit(client, "/part/delete?id=A", form | {"only": "B"}).status == 412
    assert two_parts.part("A").revision == "B"


def test_the_pages_show_the_history_and_undo_a_change(two_parts, client):
    change = two_parts.import_episodes(table(RUN | {"episode": "NCR-1"})).change
    assert "Import episodes" in visit(client, "/episode?id=NCR-1").text
    assert "Import episodes" in visit(client, "/history").text
    assert "cannot be undone" in visit(client, "/change/1/undo", {}).text
    assert "Undone by Change 3" in visit(client, f"/change/{change}/undo", {}).text
    assert (two_parts.history().changes[0].interface, two_parts.episodes().total) == ("pages", 0)
