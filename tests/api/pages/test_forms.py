import io
from urllib.parse import urlencode

import pandas as pd

from tests.api.pages.shop import ODD_ID
from tests.api.pages.visits import visit
from tests.records.files import picture


def submit(client, address, **changes):
    """Send a page's form back with some fields changed."""
    page = visit(client, address)
    return visit(client, page.address, page.fields() | changes)


def upload(client, text, table="parts"):
    return visit(client, "/import", {"table": table, "file": (io.BytesIO(text.encode()), "file.csv")})


def test_saving_an_untouched_form_changes_nothing(shop, client):
    shop.put_part("B", measures={"weight": 0.1 + 0.2, "length": 1e-7})
    before = shop.part(ODD_ID), shop.part("B"), shop.episode("E2")
    for address in (f"/part/edit?{urlencode({'id': ODD_ID})}", "/part/edit?id=B", "/episode/edit?id=E2"):
        assert "Saved" in submit(client, address).text
    assert (shop.part(ODD_ID), shop.part("B"), shop.episode("E2")) == before


def test_adding_a_part_never_overwrites_one(shop, client):
    refused = submit(client, "/parts/new", part="B", f=["slot"])
    assert refused.status == 409 and "slot" in refused.fields()["f"]
    assert shop.part("B").features == ("rib", "boss")

    submit(client, "/parts/new", part="D", f=["slot"], **{"m.weight": "4", "m-name": "Wall", "m-value": "6"})
    assert (shop.part("D").features, shop.part("D").measures) == (("slot",), {"weight": 4, "wall": 6})


def test_a_new_revision_keeps_the_old_and_is_not_yet_cast(shop, client):
    submit(client, "/part/edit?id=B", new_revision="A", f=["rib"])
    assert (shop.part("B").features, shop.part("B").status) == (("rib",), None)
    assert shop.part("B", revision="-").features == ("rib", "boss")
    assert submit(client, "/part/edit?id=B", new_revision="a").status == 409


def test_deleting_episodes_with_a_part_needs_consent(shop, client):
    assert submit(client, "/part/delete?id=B").status == 409
    assert "Deleted" in submit(client, "/part/delete?id=B", with_episodes="on").text
    assert [part.part for part in shop.parts().parts] == [ODD_ID, "C"]


def test_blanking_an_episodes_fields_clears_them(shop, client):
    submit(client, "/episode/edit?id=E2", poured="", outcome="", **{"c.heat": ""})
    episode = shop.episode("E2")
    assert (episode.poured, episode.outcome, episode.conditions, episode.cure) == (None, None, {}, "pour hotter")


def test_an_episode_of_an_unknown_part_offers_to_add_it(shop, client):
    refused = submit(
        client, "/episodes/new", part="Z", defect="scab", **{"c-name": ["heat", "t"], "c-value": ["007", "1390"]}
    )
    assert refused.status == 404 and "Add it as a new part" in refused.text

    visit(client, refused.address, refused.fields() | {"create_part": "on"})
    assert shop.episodes(part="Z").episodes[0].conditions == {"heat": "007", "t": 1390}


def test_quotes_and_attachments_come_and_go(shop, client):
    quote = {"supplier": "S", "quantity": "50", "date": "2025-01-01", "currency": "eur"}
    assert "12.50 EUR" in visit(client, "/part/prices?id=C&back=/part?id=C", {"price": "12.5", **quote}).text
    visit(client, "/part/prices/delete?id=C", quote)
    assert shop.prices("C").prices == ()

    assert (
        "a.png" in visit(client, "/attachments?part=C&back=/part?id=C", {"file": (io.BytesIO(picture()), "a.png")}).text
    )
    visit(client, "/attachments/1/delete", {})
    assert shop.attachments(part="C").attachments == ()


def test_what_is_imported_is_what_was_last_shown(book, client):
    shown = upload(client, "part,size\nP1,5\nP2,7\n")
    assert "Ready to import" in shown.text and book.is_empty()

    changed = visit(client, shown.address, shown.fields() | {"role-1": "weight", "confirm": ""})
    assert "Your choice" in changed.text and book.is_empty()
    in_grams = visit(client, changed.address, changed.fields() | {"unit-1": "g"})
    assert "parts are imported" in visit(client, in_grams.address, in_grams.fields() | {"confirm": ""}).text
    assert book.part("P1").measures == {"weight": 0.005}


def test_bad_rows_are_listed_and_can_be_skipped(shop, client):
    shown = upload(client, "part,defect\nB,scab\nZ,scab\n", "episodes")
    assert "cannot be imported yet" in shown.text and "“Create parts”" in shown.text and "--" not in shown.text
    refused = next(address for address in shown.addresses() if "refused" in address)
    assert pd.read_excel(io.BytesIO(client.get(refused).data), engine="openpyxl")["part"].tolist() == ["Z"]

    skipping = visit(client, shown.address, shown.fields() | {"skip_bad_rows": "on"})
    visit(client, skipping.address, skipping.fields() | {"confirm": ""})
    assert shop.episodes(defect="scab").total == 1


def test_a_file_that_is_no_table_gets_a_reason(client):
    page = upload(client, "")
    assert "file.csv" in page.text and "Ready" not in page.text and page.status == 200


def test_a_study_and_its_recommendation(book, client):
    for number in range(24):
        book.put_part(f"P{number}", measures={"weight": 10 ** (number % 3) + number / 100, "length": 5 ** (number % 3)})
    page = visit(client, "/study", {"ks": "2, 3", "runs": "2", "algorithm": ["kmeans", "hierarchical"]})
    assert "Recommendation" in page.text and "Families 3" in page.text
    assert all(client.get(address).status_code == 200 for address in page.addresses() if "/study" in address)

    assert "Families 2" in visit(client, "/families", {"k": "2", "algorithm": "kmeans"}).text
    assert len(pd.read_csv(io.BytesIO(client.get("/families/members.csv").data))["family"].unique()) == 2


def test_a_backtest(shop, client):
    assert "Seasonal naive" in visit(client, "/demand/backtest", {}).text
