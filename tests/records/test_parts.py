import json

import numpy as np
import pandas as pd
import pytest

from cbr import ConflictError, InputError, NotFoundError
from memory.records import revision_order
from memory.store.designs import read_designs


def table(*rows):
    return pd.DataFrame(rows)


def cast_parts(book):
    with book._store.reading() as db:
        designs = read_designs(db, "cast")
    return [
        (part, [designs.feature_names[f] for f in row])
        for part, row in zip(designs.parts, np.split(designs.features, designs.starts[1:]), strict=False)
    ]


def test_importing_again_changes_nothing(book):
    parts = table({"part": "A", "features": "rib;boss", "material": "GJS-400", "weight": 2.5, "price": 9})
    assert book.import_parts(parts).added == 1
    version = book.health().records_version
    again = book.import_parts(parts.assign(features="BOSS; rib"))
    assert (again.added, again.changed, again.unchanged) == (0, 0, 1)
    assert book.health().records_version == version


def test_a_column_replaces_only_its_own_features_and_a_blank_keeps_what_is_stored(book):
    book.import_parts(
        table(
            {"part": "A", "name": "Cover", "features": "rib", "material": "GJS-400", "weight": 2.5, "length": 90},
            {"part": "B", "features": "boss", "material": "GJL-250"},
            {"part": "C", "features": "slot"},
        )
    )
    book.import_parts(table({"part": "A", "material": "AlSi7", "length": 95}, {"part": "B", "weight": 1}))
    a, b = book.part("A"), book.part("B")
    assert (a.name, set(a.features), a.measures) == ("Cover", {"rib", "material: AlSi7"}, {"weight": 2.5, "length": 95})
    assert set(b.features) == {"boss", "material: GJL-250"}
    assert book.part("C").features == ("slot",)


def test_a_feature_typed_in_is_replaced_by_its_column(book):
    book.import_parts(table({"part": "A", "material": "GJS-400"}))
    book.put_part("B", ["rib", "Material: GJL-250"])
    book.import_parts(table({"part": "B", "material": "AlSi7"}), prefer="file")
    assert set(book.part("B").features) == {"rib", "material: AlSi7"}


def test_put_replaces_what_it_is_given_and_keeps_the_rest(book):
    book.put_part("A", ["rib"], {"weight": 1, "length": 2}, name="Cover", attributes={"drawing": "D-1"}, price=4)
    part = book.put_part("A", measures={"Weight": 3})
    assert (part.name, part.features, part.attributes) == ("Cover", ("rib",), {"drawing": "D-1"})
    assert part.measures == {"weight": 3}
    assert book.put_part("A", []).features == ()
    assert book.prices("A").prices[0].price == 4


def test_old_defects_stay_with_the_old_revision(book):
    book.put_part("A", ["heavy section"], {"weight": 3}, status="cast")
    first = book.record("A", "shrinkage")
    revised = book.put_part("A", ["rib"], revision="B")
    assert (revised.measures, revised.status, revised.revisions) == ({"weight": 3}, None, ("-", "B"))
    assert book.episode(first.episode).revision == "-"
    assert cast_parts(book) == [("A", ["heavy section"])]
    assert book.record("A").revision == "B"
    assert cast_parts(book) == [("A", ["heavy section"]), ("A", ["rib"])]


def test_the_latest_revision_does_not_depend_on_the_order_of_arrival(book):
    assert sorted(["AA", "B", "10", "2", "-", "Z", "B1"], key=revision_order) == ["-", "2", "10", "B", "B1", "Z", "AA"]
    book.import_parts(
        table({"part": "A", "revision": "C", "features": "c"}, {"part": "A", "revision": "B", "features": "b"})
    )
    book.put_part("A", ["a"], revision="A")
    assert book.part("A").features == ("c",)
    assert book.similar(["a", "b", "c"]).matches[0].shared == ("c",)
    book.delete_part("A", revision="c")
    assert book.similar(["a", "b", "c"]).matches[0].shared == ("b",)


def test_only_cast_parts_are_evidence(book):
    book.import_parts(
        table({"part": "A"}, {"part": "B", "status": "cast"}, {"part": "C", "status": "design"}, {"part": "D"})
    )
    log = table({"part": "A", "defect": "misrun"})
    book.import_episodes(log)
    assert [part for part, _ in cast_parts(book)] == ["A", "B"]
    book.import_episodes(log, complete=True)
    assert [part for part, _ in cast_parts(book)] == ["A", "B", "D"]


def test_volume_and_density_are_derived_where_absent(book):
    sides = {"length": 100, "width": 50, "height": 20, "weight": 0.72}
    book.put_part("A", measures=sides)
    book.put_part("B", measures=sides | {"volume": 200_000})
    with book._store.reading() as db:
        measures = read_designs(db).measures
    assert measures["volume"].tolist() == [100_000, 200_000]
    assert measures["density"] == pytest.approx([7.2, 3.6])


def test_deleting_a_part_with_episodes_needs_consent(book, run, client):
    book.put_part("A", ["rib"], price=3)
    book.record("A", "misrun")
    with pytest.raises(ConflictError):
        book.delete_part("A")
    assert "--with-episodes" in run("part", "delete", "A", code=1).stderr
    assert client.delete("/api/v1/parts/A").status_code == 409
    assert book.episodes(part="A").total == 1
    assert client.delete("/api/v1/parts/A?with_episodes=true").json["episodes"] == 1
    assert not any(book.check().records.values())


def test_parts_are_searched_as_plain_text(book):
    for part, name in [("A_1", "Pump cover"), ("AB1", "100% cover"), ("C", None)]:
        book.put_part(part, name=name)
    assert [p.part for p in book.parts("a_").parts] == ["A_1"]
    assert [p.part for p in book.parts("COVER %").parts] == ["AB1"]
    page = book.parts(offset=1, limit=1)
    assert (page.total, [p.part for p in page.parts]) == (3, ["A_1"])


def test_prices_are_added_corrected_and_deleted(book, run):
    book.put_part("A")
    book.put_price("A", 5, supplier="S1", quantity=100, currency="eur")
    book.put_price("A", 6, supplier="s1", quantity=100, currency="EUR", replace=True)
    run("price", "put", "A", 700, "--per", 100)
    assert [(q["price"], q["supplier"]) for q in json.loads(run("price", "list", "A", "--json").stdout)["prices"]] == [
        (700, None),
        (6, "S1"),
    ]
    assert book.delete_price("A").per == 100
    with pytest.raises(NotFoundError):
        book.delete_price("A")
    with pytest.raises(NotFoundError):
        book.put_price("B", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"part": " "},
        {"part": "a\x00b"},
        {"part": "A", "measures": {"weight": float("inf")}},
        {"part": "A", "measures": {"Weight": 1, "weight": 2}},
        {"part": "A", "status": "molten"},
        {"part": "A", "name": "\ud800"},
        {"part": "A", "price": -1},
    ],
)
def test_a_bad_first_write_leaves_no_file(book, arguments):
    with pytest.raises(InputError):
        book.put_part(**arguments)
    assert list(book.path.parent.iterdir()) == []


def test_numbers_from_numpy_are_stored_as_numbers(book):
    book.put_part("A", measures={"weight": np.float32(2)}, price=np.int64(3))
    book.put_price("A", np.float32(5), quantity=np.int32(10), per=np.int64(100))
    assert [(q.price, q.quantity, q.per) for q in book.prices("A").prices] == [(3, None, 1), (5, 10, 100)]
    assert book.parts(limit=np.int64(5)).total == 1


def test_a_new_revision_of_a_design_is_no_evidence(book):
    book.put_part("A", status="design")
    book.put_part("A", revision="B")
    book.import_episodes(table({"defect": "misrun", "cure": "pour hotter"}), complete=True)
    assert cast_parts(book) == []


def test_a_search_of_names_knows_the_case_of_every_letter(book):
    book.put_part("A", name="Ölwanne")
    book.put_part("B", name="Alwanne")
    assert [part.part for part in book.parts("ölW").parts] == ["A"]
