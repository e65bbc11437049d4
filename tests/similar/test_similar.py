import json

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, LimitError, NotFoundError
from memory.catalogue import CATALOGUE
from memory.index.similarity import Query
from tests.similar.plain import plain_search, random_set

CUE = ["top face pocket", "blind hole"]


def found(answer):
    return [match.part for match in answer.matches]


def test_the_papers_five_designs(five_designs):
    answer = five_designs.similar(CUE)
    assert [(m.part, m.similarity) for m in answer.matches] == [
        ("4", 1),
        ("5", 2 / 3),
        ("3", 1 / 2),
        ("1", 1 / 4),
        ("2", 1 / 6),
    ]
    first = answer.matches[3]
    assert (first.shared, first.missing) == (("top face pocket",), ("blind hole",))
    assert first.extra == ("front face pocket", "left face pocket")
    assert answer.precedent


def test_case_and_spacing_do_not_matter_and_answers_keep_the_users_spelling(book):
    book.put_part("A", ["Blind Hole", "Material: GJS-400"])
    match = book.similar(["  blind   HOLE", "material :gjs-400", "blind hole"]).matches[0]
    assert (match.similarity, match.shared) == (1, ("Blind Hole", "Material: GJS-400"))


def test_a_stored_part_leaves_itself_out(five_designs):
    assert found(five_designs.similar(part="4", limit=2)) == ["5", "3"]


def test_a_stored_part_is_not_compared_by_how_it_is_bought(book):
    book.put_part("A", measures={"weight": 2, "annual_usage": 5})
    book.put_part("B", measures={"weight": 2, "annual_usage": 50_000})
    assert book.similar(part="A").matches[0].similarity == 1


def test_filters_and_weights(five_designs):
    book = five_designs
    assert found(book.similar(CUE, require=["Front Face Pocket"])) == ["1", "2"]
    assert found(book.similar(CUE, exclude=["blind hole", "back face pocket"])) == ["3", "1"]
    assert book.similar(CUE, weights={"top face pocket": 9}).matches[2].similarity == 9 / 10
    book.put_part("3", measures={"weight": 4})
    book.put_part("5", measures={"weight": 40})
    assert found(book.similar(CUE, ranges={"Weight": (None, 4)})) == ["3"]
    assert found(book.similar(measures={"weight": 30})) == ["5", "3"]


def test_matches_show_the_defects_of_their_revision(five_designs):
    book = five_designs
    book.record("4", "Shrinkage")
    book.record("4", "shrinkage ")
    book.record("4", "misrun")
    assert [defect.lower() for defect in book.similar(CUE).matches[0].defects] == ["misrun", "shrinkage"]
    book.put_part("4", revision="B")
    assert book.similar(CUE).matches[0].defects == ()


def test_unknown_names_get_suggestions_and_strangers_no_precedent(five_designs):
    five_designs.put_part("3", measures={"weight": 1})
    answer = five_designs.similar(["blind hoel", "volute"], {"wieght": 1})
    assert [(u.name, u.nearest) for u in answer.unknown] == [
        ("blind hoel", ("blind hole",)),
        ("volute", ()),
        ("wieght", ("weight",)),
    ]
    assert (answer.matches, answer.precedent) == ((), False)
    assert "no precedent" in answer.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({}, "features"),
        ({"features": [" ", ";"]}, "features"),
        ({"features": [1]}, "features"),
        ({"features": [f"f{n}" for n in range(2001)]}, "features"),
        ({"measures": {"weight": float("nan")}}, "measures.weight"),
        ({"measures": {"weight": float("inf")}}, "measures.weight"),
        ({"features": CUE, "limit": 0}, "limit"),
        ({"features": CUE, "limit": 1001}, "limit"),
        ({"features": CUE, "search": "fuzzy"}, "search"),
        ({"features": CUE, "weights": {"boss": -1}}, "weights.boss"),
        ({"features": ["boss"], "weights": {"boss": 0}}, "weights"),
        ({"features": CUE, "ranges": {"weight": (2, 1)}}, "ranges.weight"),
        ({"measures": {"weight": 1}, "search": "tree"}, "features"),
    ],
)
def test_a_bad_query_names_its_field(five_designs, arguments, field):
    with pytest.raises(InputError) as refusal:
        five_designs.similar(**arguments)
    assert list(refusal.value.fields) == [field]


def test_a_query_creates_no_file_and_writes_no_record(book, run):
    with pytest.raises(NotFoundError, match="no castbook"):
        book.similar(CUE)
    assert "no castbook" in run("similar", "-f", "boss", code=1).stderr
    assert list(book.path.parent.iterdir()) == []

    book.put_part("A", ["boss"])
    book.similar(["boss", "volute"], {"weight": 1})
    assert [each.feature for each in book.features().features] == ["boss"]
    assert book.parts().total == 1


def test_a_batch_answers_in_order_and_names_a_bad_query(five_designs):
    batch = five_designs.similar_batch([{"features": CUE, "label": "new"}, {"part": "1"}, {"features": CUE[1:]}], 1)
    assert [(each.label, found(each.answer)) for each in batch.answers] == [("new", ["4"]), ("1", ["2"]), ("3", ["4"])]
    with pytest.raises(InputError, match="query 2"):
        five_designs.similar_batch([{"features": CUE}, {}])
    with pytest.raises(LimitError):
        five_designs.similar_batch([{"features": CUE}] * 10_001, 1)


def test_type_ahead_follows_writes(five_designs):
    five_designs.rebuild()
    five_designs.delete_part("2")
    five_designs.put_part("6", ["pocket"])
    known = [(each.feature, each.parts) for each in five_designs.features("pock", 3).features]
    assert known == [("pocket", 1), ("top face pocket", 4), ("bottom face pocket", 1)]


@pytest.mark.parametrize("seed", range(3))
def test_answers_follow_every_write_from_any_connection(book, seed):
    rng = np.random.default_rng(seed)

    def some_design():
        return random_set(rng, 20, 6), {"weight": float(rng.integers(1, 9))} if rng.random() < 0.7 else {}

    truth = {f"P{n}": some_design() for n in range(150)}
    rows = [{"part": part, "features": ";".join(each), **sizes} for part, (each, sizes) in truth.items()]
    book.import_parts(pd.DataFrame(rows))
    with Castbook(book.path) as writer:
        for _ in range(60):
            part = f"P{rng.integers(180)}"
            if part in truth and rng.random() < 0.3:
                writer.delete_part(part)
                del truth[part]
            else:
                truth[part] = some_design()
                writer.put_part(part, sorted(truth[part][0]), truth[part][1])
            features, measures = some_design()
            query = Query(sorted(features | {"f1"}), measures)
            matches = book.similar(query.features, measures, 12).matches
            scales = book._cache.get(CATALOGUE).index.base.index.scales
            assert [(m.part, m.similarity) for m in matches] == plain_search(query, truth, scales, 12)
            assert all({*m.shared, *m.extra} == truth[m.part][0] for m in matches)
    assert book.check().ok


def test_a_measure_that_arrives_after_the_build_is_scaled_as_after_a_rebuild(book):
    rng, parts = np.random.default_rng(0), [f"P{n}" for n in range(3000)]
    book.import_parts(pd.DataFrame({"part": parts, "weight": rng.lognormal(2, 1, 3000)}))
    book.put_part("P0", measures={"weight": 5, "bore": 900})
    book.rebuild()
    book.import_parts(pd.DataFrame({"part": parts[1:250], "bore": rng.lognormal(3, 1, 249)}))
    queries = [{"weight": weight, "bore": bore} for weight, bore in rng.lognormal([2, 3], 1, (50, 2))]

    def answers():
        return [[(m.part, m.similarity) for m in book.similar(measures=query).matches] for query in queries]

    caught_up = answers()
    assert book.health().derived[0].changes_behind == 249
    book.rebuild()
    assert caught_up == answers()


def test_the_command_and_the_api_give_the_same_body(five_designs, run, client):
    printed = run(
        "similar", "-f", CUE[0], "-f", CUE[1], "--exclude", "back face pocket", "-w", "blind hole=2", "--json"
    )
    body = {"features": CUE, "exclude": ["back face pocket"], "weights": {"blind hole": 2}}
    assert json.loads(printed.stdout) == client.post("/api/v1/similar", json=body).json
    assert [match["part"] for match in json.loads(printed.stdout)["matches"]] == ["4", "5", "3", "1"]


def test_the_command_prints_text_as_text(book, run):
    book.put_part("[bold]A[/]", ["rib"], {"weight": 3}, name="\x1b[2Jbracket")
    printed = run("similar", "-f", "rib", "--range", "weight=1..").stdout
    assert "[bold]A[/]" in printed
    assert "\x1b" not in printed


def test_a_measure_is_asked_for_by_its_stored_name_or_with_a_unit(book):
    book.import_parts(pd.DataFrame({"part": ["A", "B"], "weight": [10, 5], "net_weight": [5, 2]}))
    assert found(book.similar(measures={"net_weight": 5}, limit=1)) == ["A"]
    assert found(book.similar(measures={"weight_g": 5000}, limit=1)) == ["B"]
    assert found(book.similar(measures={"weight": 5}, ranges={"weight_g": (8000, None)})) == ["A"]


def test_what_only_a_deleted_part_had_is_unknown_again(five_designs):
    five_designs.put_part("6", ["volute"], {"weight": 1})
    five_designs.rebuild()
    five_designs.delete_part("6")
    assert [each.name for each in five_designs.similar([*CUE, "volute"], {"weight": 1}).unknown] == ["volute", "weight"]


def test_a_slip_is_found_in_a_large_vocabulary(book):
    book.put_part("A", [f"Component C-{n}" for n in range(1500)] + ["Straße", "Thick-to-thin Junction"])
    assert book.similar(["thick to thin junctoin"]).unknown[0].nearest == ("Thick-to-thin Junction",)


def test_the_first_episode_from_another_program_shows_on_its_match(five_designs):
    assert five_designs.similar(["top face pocket"]).matches[0].defects == ()
    with Castbook(five_designs.path) as other:
        other.record("3", "misrun")
    assert five_designs.similar(["top face pocket"]).matches[0].defects == ("misrun",)
