import json

import pandas as pd
import pytest

from cbr import Castbook, CastbookError, ConflictError, InputError, NotFoundError

ROW = {"part": "A", "date": "2025-03-04", "defect": "misrun"}


@pytest.fixture(autouse=True)
def _part(book):
    book.put_part("A", ["rib"])


def load(book, *rows, **options):
    report = book.import_episodes(pd.DataFrame(rows), **options)
    return report.added, report.changed, report.unchanged


def test_nine_identical_rows_are_nine_episodes_however_often_they_come(book):
    assert load(book, *[ROW] * 9) == (9, 0, 0)
    assert load(book, *[ROW | {"defect": " MISRUN"}] * 9) == (0, 0, 9)
    assert load(book, *[ROW] * 10) == (1, 0, 9)


def test_a_row_that_comes_back_filled_in_is_updated(book):
    load(book, ROW, ROW | {"cure": "raise temperature"})
    filled = ROW | {"cause": "cold metal", "cure": "widen gate", "outcome": "failed"}
    assert load(book, filled, ROW | {"cure": "raise temperature", "outcome": "worked"}) == (0, 2, 0)
    assert load(book, ROW, ROW | {"cure": "raise temperature"}) == (0, 0, 2)
    assert {(e.cure, e.outcome) for e in book.episodes().episodes} == {
        ("widen gate", "failed"),
        ("raise temperature", "worked"),
    }


def test_another_cure_is_another_episode(book):
    load(book, ROW | {"cure": "widen gate"})
    assert load(book, ROW | {"cure": "add vent"}) == (1, 0, 0)


def test_a_log_sorted_another_way_changes_nothing(book):
    rows = [ROW | {"poured": 10 * n, "temperature": 1400 + n} for n in range(1, 6)]
    load(book, *rows)
    assert load(book, *reversed(rows)) == (0, 0, 5)


def test_importing_again_after_a_new_revision_leaves_episodes_where_they_were(book):
    load(book, ROW)
    book.put_part("A", ["boss"], revision="B")
    assert load(book, ROW) == (0, 0, 1)
    assert book.episodes().episodes[0].revision == "-"


def test_an_id_lets_any_field_be_corrected(book):
    load(book, ROW | {"episode": "NCR-7"})
    assert load(book, {"episode": "NCR-7", "part": "A", "defect": "cold shut"}) == (0, 1, 0)
    assert (book.episode("NCR-7").defect, book.episode("NCR-7").date) == ("cold shut", "2025-03-04")
    with pytest.raises(ConflictError):
        book.record("A", episode="NCR-7")


def test_an_unknown_part_refuses_the_whole_import(book):
    with pytest.raises(CastbookError, match="Z"):
        load(book, ROW, ROW | {"part": "Z"})
    with pytest.raises(NotFoundError):
        book.record("Z", "misrun")
    assert book.episodes().total == 0
    assert book.record("Z", "misrun", create_part=True).part == "Z"


@pytest.mark.parametrize(
    "facts",
    [{"part": None}, {"date": "04/03/2025"}, {"poured": 3, "scrapped": 4}, {"outcome": "maybe"}, {"poured": -1}],
)
def test_a_contradictory_episode_is_refused(book, facts):
    with pytest.raises(InputError):
        book.record(**{"part": "A"} | facts)


def test_the_life_of_an_episode_through_the_command_and_the_api(book, run, client):
    arguments = (
        "--part",
        "A",
        "--defect",
        "misrun",
        "--cure",
        "widen gate",
        "-c",
        "Pouring Temp=1390",
        "-c",
        "heat=H7",
    )
    episode = json.loads(run("record", *arguments, "--json").stdout)["episode"]
    changed = client.patch(f"/api/v1/episodes/{episode}", json={"outcome": "worked", "conditions": {"heat": ""}}).json
    assert (changed["cure"], changed["outcome"], changed["conditions"]) == (
        "widen gate",
        "worked",
        {"pouring_temp": 1390},
    )
    run("episode", "update", episode, "--outcome", "")
    assert client.get("/api/v1/episodes?cure=Widen%20Gate").json["episodes"][0]["outcome"] is None
    run("episode", "delete", episode)
    assert client.get(f"/api/v1/episodes/{episode}").status_code == 404


def test_a_row_that_says_less_and_differs_is_another_run(book):
    book.record("A", "misrun", date=ROW["date"], cure="raise temperature", poured=40, notes="mine", episode="NCR-1")
    assert load(book, ROW | {"poured": 500, "notes": "another run"}) == (1, 0, 0)
    assert (book.episode("NCR-1").poured, book.episode("NCR-1").notes) == (40, "mine")


def test_rows_are_told_apart_by_their_conditions_when_they_come_back_filled_in(book):
    rows = [ROW | {"temperature": 1300 + n} for n in range(3000)]
    load(book, *rows)
    before = {e.episode: e.conditions for e in book.episodes(limit=3000).episodes}
    assert load(book, *(row | {"cure": "widen gate"} for row in reversed(rows))) == (0, 3000, 0)
    assert {e.episode: e.conditions for e in book.episodes(limit=3000).episodes} == before


def test_the_exports_of_two_castbooks_merge_without_loss(book, tmp_path):
    with Castbook(tmp_path / "other.db") as other:
        for each, poured in ((book, 40), (other, 90)):
            each.record("A", "misrun", cure="widen gate", create_part=True)
            each.import_episodes(pd.DataFrame([ROW | {"poured": poured}]))
        book.import_episodes(other.export("episodes"))
    assert book.episodes().total == 4


def test_a_code_typed_as_a_condition_stays_text(book, run):
    run("record", "--part", "A", "-c", "heat=007", "-c", "lot=1E5", "-c", "operator=Nan", "-c", "draft=-0.5")
    assert book.episodes().episodes[0].conditions == {"heat": "007", "lot": "1E5", "operator": "Nan", "draft": -0.5}
