import pytest

from cbr.records.results import Link, Word


@pytest.fixture(autouse=True)
def history(book):
    book.put_part("P1")
    book.record("P1", "Hot tear", cause="sharp corner", cure="add a fillet", outcome="worked")
    book.record("P1", "Hot tear", cause="sharp corner", cure="add a fillet", outcome="failed")
    book.record("P1", "hot  tear", cause="Sharp corner", cure="Add a fillet")
    book.record("P1", "misrun")
    book.record("P1")


def test_spellings_of_a_word_count_together(book):
    assert book.words("defect").words == (Word("Hot tear", 3), Word("misrun", 1))
    assert book.words("defect", "TEAR hot").words == (Word("Hot tear", 3),)


def test_links_tally_outcomes(book):
    assert book.links("cure", "ADD A FILLET").links == (Link("Hot tear", "sharp corner", "add a fillet", 3, 1, 1, 1),)
    assert book.links("defect", "misrun").links == (Link("misrun", None, None, 1, 0, 0, 0),)


def test_by_command_and_over_http(run, client):
    assert "misrun" in run("words", "defect").stdout
    assert "add a fillet" in run("links", "cause", "sharp corner").stdout
    assert client.get("/api/v1/words?kind=cure").json["total"] == 1
    assert client.get("/api/v1/links?kind=notes&word=x").status_code == 422


def test_empty_text_clears_a_count(book):
    run = book.record("P1", poured=10)
    assert book.update_episode(run.episode, poured="").poured is None
