"""Follow every link, on castbooks of several kinds."""

import shutil
from urllib.parse import urlencode

import pytest

from api.app import create_app
from api.security import Tokens
from tests.api.pages.shop import ODD_DEFECT, ODD_FEATURE, ODD_ID
from tests.api.pages.visits import crawl, visit
from tests.records.files import picture

READ, WRITE = "read-only-0123456789", "read-write-0123456789"
SECTIONS = {"/postmortem", "/clusters", "/parts", "/episodes", "/families", "/anomalies", "/demand", "/reference"}


def check_all(client, *starts):
    pages = list(crawl(client, *starts))
    for page in pages:
        assert page.status == 200, page.address
        for slip in ("went wrong in the server", "bound method", "Undefined", " None ", " nan "):
            assert slip not in page.text, (page.address, slip)
        # The content security policy would block these.
        assert not page.all("style") and all("src" in script for script in page.all("script")), page.address
        assert not [name for _, found in page.elements for name in found if name.startswith(("style", "on"))]
        assert all(address.startswith("/") and not address.startswith("//") for address in page.addresses())
        assert all("alt" in image for image in page.all("img")), page.address
        ids = [found["id"] for _, found in page.elements if "id" in found]
        assert len(ids) == len(set(ids)), page.address
        assert not [found for _, found in page.elements if found.get("class") == "injected"], page.address
    assert {page.address.partition("?")[0] for page in pages} >= SECTIONS
    return {page.address.removesuffix("?"): page for page in pages}


def test_the_sample(sample_file, book, client):
    shutil.copy(sample_file, book.path)
    pages = check_all(client, "/", "/?f=rib&f=thin+wal&m.weight=3&remove=rib&add=boss&quantity=10")

    assert "Did you mean thin wall" in next(page.text for address, page in pages.items() if "thin+wal&" in address)
    assert "Overpriced" in pages["/anomalies"].text
    assert "/similar" in pages["/reference"].text


def test_an_unknown_word_is_named_and_its_correction_is_a_link(shop, client):
    diagnosis, change = visit(client, "/postmortem?defect=misrum"), visit(client, "/?f=rib&add=bos")

    assert "“misrum” is not on record" in diagnosis.text and "/postmortem?defect=misrun" in diagnosis.addresses()
    assert "“bos” is not on record. The history cannot say what it does. Did you mean boss" in change.text


def test_a_cure_that_mostly_failed_is_not_one_to_try_first(shop, client):
    for _ in range(2):
        shop.record("B", "misrun", cure="pour hotter", outcome="failed")
    first, failed = visit(client, "/postmortem?defect=misrun").text.split("Mostly failed")

    assert "No cure to recommend" in first and "pour hotter" not in first and "pour hotter" in failed


def test_an_empty_castbook_opens_at_the_import_and_offers_the_sample(book, client):
    book.create()
    check_all(client, "/")
    assert "Load the sample" in visit(client, "/").text

    assert "sample is loaded" in visit(client, "/import/sample", {}).text
    assert book.parts().total > 2_000
    assert "holds the synthetic sample" in visit(client, "/import").text
    assert "never mixed" in visit(client, "/import/sample", {}).text


def test_markup_stays_text_and_odd_ids_link(shop, client):
    shop.attach(picture(), episode="E/1 #", filename="<b class=injected>.png")
    starts = [f"/?{urlencode({'f': ODD_FEATURE})}", f"/postmortem?{urlencode({'defect': ODD_DEFECT, 'part': ODD_ID})}"]
    pages = check_all(client, f"/part?{urlencode({'id': ODD_ID})}", *starts)
    assert sum(ODD_ID in page.text for page in pages.values()) > 10


@pytest.mark.parametrize("only", ["a bare part", "advice", "demand"])
def test_a_castbook_with_one_record(book, client, only):
    {
        "a bare part": lambda: book.put_part("P"),
        "advice": lambda: book.record(defect="flash"),
        "demand": lambda: book.put_demand("P", "2024-01", 1),
    }[only]()
    check_all(client, "/", "/?f=rib")


def test_a_reader_is_shown_no_form_that_would_be_refused(shop):
    app = create_app(shop, Tokens(WRITE, READ))
    client = app.test_client()
    visit(client, "/sign-in", {"token": READ})
    pages = check_all(client, "/").values()

    posts = {form.get("action", page.address) for page in pages for form in page.all("form") if form.get("method")}
    assert {address.partition("?")[0] for address in posts} == {
        "/review/model",
        "/study",
        "/demand/backtest",
        "/sign-out",
    }
    assert client.post("/part/delete?id=C").status_code == 403


def test_signing_in_leads_to_the_page_that_was_asked_for(shop):
    client = create_app(shop, Tokens(WRITE, READ)).test_client()
    door = visit(client, "/part?id=B")
    assert door.status == 401 and shop.path.name not in door.text
    action = door.all("form")[0]["action"]

    assert visit(client, action, {"token": "wrong"}).status == 401
    assert visit(client, action, {"token": WRITE}).address == "/part?id=B"
    visit(client, "/sign-out", {})
    assert visit(client, "/parts").status == 401


@pytest.mark.parametrize("back", ["//example.invalid/", "/\\example.invalid", "https://example.invalid", "/\t/x"])
def test_a_form_never_leads_away_from_the_castbook(shop, client, back):
    response = client.post(f"/episode/outcome?{urlencode({'id': 'E2', 'back': back})}", data={"outcome": "failed"})
    assert response.location == "/?done=recorded"


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/nowhere", 404, "Not found"),
        ("/part?id=nope", 404, "no part 'nope'"),
        ("/part", 400, "could not be done"),
        ("/parts?offset=-1", 422, "whole number"),
        ("/?m.weight=heavy", 422, "'heavy' is not a number"),
        ("/?m.weight=nan", 200, "finite number"),
        ("/clusters?id=999", 200, "no cluster 999"),
        ("/postmortem?defect=misrun&part=nope", 200, "no part 'nope'"),
        ("/study?job=gone", 404, "no job"),
        ("/import/gone", 404, "upload the file again"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(shop, client, address, status, words):
    page = visit(client, address)
    assert page.status == status and words in page.text
