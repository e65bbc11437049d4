import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, LimitError, NotFoundError
from cbr.families.algorithms.names import NAMES
from cbr.families.ids import carry_ids
from tests.families.catalogues import groups, three_kinds

PLATE = {"length": 610, "width": 395, "height": 6, "weight": 11}


@pytest.fixture
def shop(book):
    book.import_parts(three_kinds())
    return book


def ids(table):
    return dict(zip(table.part, table.family, strict=True))


def test_no_options_find_the_kinds_with_their_representatives_and_ranges(shop):
    table, summary = shop.families(), shop.family_summary()
    assert groups(table.family) == groups(table.name)
    assert summary["size"].tolist() == [20, 20, 20]
    plates, row = three_kinds().query("kind == 'plate'"), summary.set_index("name").loc["Plate"]
    assert [row.weight_low, row.weight_median, row.weight_high] == plates.weight.agg(["min", "median", "max"]).tolist()
    assert row.features == "kind: plate"
    assert row.representative == table[table.family == row.family].sort_values("distance").part.iloc[0]


def test_of_four_seats_the_one_with_a_wrong_dimension_is_alone(book):
    sizes = {"length": [620, 625, 618, 62], "width": [540, 545, 538, 541], "height": [990, 985, 995, 992]}
    seats = pd.DataFrame({"part": [f"seat-{n}" for n in range(4)], "weight": [24, 24.5, 23.8, 24.2], **sizes})
    book.import_parts(seats)
    assert groups(book.families().family) == groups([0, 0, 0, 1])
    book.import_parts(three_kinds())
    book.families(5)
    assert [book.family_of(f"seat-{n}").family.size for n in range(4)] == [3, 3, 3, 1]


@pytest.mark.parametrize("algorithm", NAMES)
def test_every_algorithm_makes_families_that_can_be_asked_about(shop, algorithm):
    table = shop.families(3, algorithm=algorithm, runs=2)
    assert groups(table.family) == groups(table.name)
    assert shop.place(measures=PLATE).family.representative.name == "Plate"


def test_fuzzy_families_give_memberships(shop):
    table = shop.families(4, algorithm="fcm")
    assert (table.membership >= table.second_membership).all() and (table.family != table.second_family).all()
    assert (table.membership + table.second_membership).between(0.95, 1).all()
    assert table.membership.min() < 0.7


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("k", [None, 5])
def test_identical_parts_are_one_family(book, count, k):
    book.import_parts(pd.DataFrame({"part": [f"P{n}" for n in range(count)], **PLATE}))
    table = book.families(k)
    assert table.family.tolist() == [1] * count
    assert any("5 families were sought and 1 made" in note for note in table.attrs["notes"]) == bool(k)
    assert book.place(measures=PLATE).family.size == count
    assert book.family_map().startswith("<svg") and book.family_dendrogram().startswith("<svg")


def test_a_part_without_measures_stays_in_the_table_and_is_told_why(shop):
    shop.put_part("drawing only", ["rib"])
    shop.put_part("weighed only", measures={"weight": 0.0101})
    table = shop.families()
    assert table.part[table.family.isna()].tolist() == ["drawing only"]
    assert "Left out, with no usable measure: 1 part." in table.attrs["notes"]
    assert shop.family_of("drawing only").family is None
    assert shop.family_of("weighed only").family.representative.name == "Bolt"


def test_a_castbook_with_nothing_to_compare_has_no_families(book):
    book.put_part("bare")
    assert book.families().family.isna().all() and book.family_summary().empty
    assert book.place(measures=PLATE).family is None
    assert book.family_map(part="bare").startswith("<svg") and book.family_dendrogram().startswith("<svg")
    book.delete_part("bare")
    assert book.families().empty


def test_parts_without_measures_are_compared_by_their_features(book):
    book.import_parts(three_kinds()[["part", "name", "kind"]])
    table = book.families()
    assert groups(table.family) == groups(table.name) and table.attrs["distance"] == "gower"
    assert book.place(["KIND:  Bolt"]).family.representative.name == "Bolt"


def test_gower_weighs_features_beside_measures(book):
    parts = three_kinds().query("kind == 'plate'").assign(features=["a;b;c;d", "w;x;y;z"] * 10)
    book.import_parts(parts)
    assert groups(book.families(2, distance="gower").family) == groups(parts.features)
    assert "w" in book.place(["w", "x"], PLATE).family.features


def test_limiting_by_feature_and_by_recent_demand(shop):
    assert set(shop.families(features=["Kind: PLATE"]).name) == {"Plate"}
    assert "not among the parts" in shop.family_of("bolt-001").notes[0]
    with pytest.raises(InputError, match="try kind: plate"):
        shop.families(features=["kind: plat"])
    with pytest.raises(InputError, match="no demand is on record"):
        shop.families(recent_demand=True)
    dates = ["2020-01-15", "2024-05-10", "2024-06-30"]
    shop.import_demand(pd.DataFrame({"part": ["bolt-000", "bolt-001", "plate-000"], "date": dates, "quantity": 5}))
    assert shop.families(recent_demand=True).part.tolist() == ["bolt-001", "plate-000"]


def test_a_design_is_placed_on_whatever_measures_it_has(shop):
    plates = shop.family_of("plate-003").family.family
    assert shop.place(measures=PLATE).family.family == plates
    placed = shop.place(measures={"Length": 900, "height": 6, "wall": 3})
    assert (placed.family.family, placed.outside) == (plates, ("length",))
    assert placed.notes == ("Not used for the placing: wall.",)
    with pytest.raises(InputError, match="at least one of weight"):
        shop.place(measures={"weight": 0})


def test_ids_outlast_new_parts_other_options_and_a_rebuild(shop):
    before = ids(shop.families())
    # More parts than any family has, and first in order, so that numbering afresh would give them id 1.
    shop.import_parts(
        pd.DataFrame({"part": [f"a{n}" for n in range(30)], "length": 9e3, "width": 30, "height": 30, "weight": 2})
    )
    shop.families(2)
    shop.families(features=["kind: bolt"])
    shop.rebuild()
    with Castbook(shop.path) as again:
        assert again.families_status().options.features == ("kind: bolt",)
        after = ids(again.families())
    assert {part: after[part] for part in before} == before
    assert after["a0"] == 5  # 4 went to a family of the other options


def test_the_larger_half_of_a_split_family_keeps_its_id():
    assert carry_ids(np.array([0, 1, 1, 2, 3]), np.array([7, 7, 7, 2, 0]), next_id=9).tolist() == [9, 7, 2, 10]


def test_questions_follow_the_last_options_and_every_write(shop):
    assert not shop.families_status().stored
    shop.families(7)
    with Castbook(shop.path) as other:
        assert other.families_status().stored and len(other.family_summary()) == 7
        other.put_part("new", measures=PLATE)
        assert not shop.families_status().stored
        assert shop.family_of("new").family.representative.name == "Plate"
        other.families(2)
    assert len(shop.family_summary()) == 2


def test_options_that_the_parts_no_longer_allow_give_way(shop):
    shop.put_part("odd", ["rare"], PLATE)
    shop.families(features=["rare"])
    shop.delete_part("odd")
    assert len(shop.family_summary()) == 3


def test_a_stored_question_loads_no_heavy_library(shop):
    shop.families()
    code = "import sys, cbr; cbr.Castbook(sys.argv[1]).place(measures={'weight': 3}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, shop.path], capture_output=True, text=True, check=True)
    assert not {"numba", "pandas", "sklearn", "scipy"} & set(loaded.stdout.split())


def test_plots_keep_users_text_as_text(shop):
    shop.put_part("<b>$\\oops$", measures={**PLATE, "weight": 1e5}, name="<i>$\\oops$")
    shop.families(50)
    for plot in (shop.family_map(), shop.family_map(part="<b>$\\oops$"), shop.family_dendrogram()):
        assert not {"b", "i"} & {element.tag.split("}")[-1] for element in ElementTree.fromstring(plot).iter()}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"k": 0}, InputError),
        ({"k": 2.5}, InputError),
        ({"k": 10**6}, LimitError),
        ({"runs": 10**6}, LimitError),
        ({"seed": -1}, InputError),
        ({"algorithm": "best"}, InputError),
        ({"transform": "sqrt"}, InputError),
        ({"measures": ["colour"]}, InputError),
        ({"distance": "gower", "algorithm": "som"}, InputError),
    ],
)
def test_bad_options_are_refused_and_leave_the_stored_families(shop, options, error):
    shop.families(5)
    with pytest.raises(error) as raised:
        shop.families(**options)
    assert next(iter(options)) in raised.value.fields
    assert len(shop.family_summary()) == 5


def test_what_does_not_exist(shop):
    with pytest.raises(NotFoundError):
        shop.family(99)
    with pytest.raises(NotFoundError):
        shop.family_of("nothing")


def test_commands(shop, run, tmp_path):
    assert "3 families among 60 parts" in run("families").stdout
    assert len({row["family"] for row in json.loads(run("families", "-k", 4, "--json").stdout)["rows"]}) == 4
    assert "4 families" in run("families", "list").stdout
    run("families", "--by", "weight", "--by", "height", "--no-pca", "-o", tmp_path / "families.csv")
    assert len(pd.read_csv(tmp_path / "families.csv")) == 60
    assert "Representative: plate-" in run("families", "place", "-m", "weight=11", "-m", "height=6").stdout
    family = json.loads(run("families", "of", "bolt-001", "--json").stdout)["family"]["family"]
    assert "bolt-001" in run("families", "show", family).stdout
    for command in ("map", "dendrogram"):
        run("families", command, tmp_path / f"{command}.svg")
        assert (tmp_path / f"{command}.svg").read_text().startswith("<svg")
    assert "give them alone" in run("families", "-k", 4, "list", code=2).stderr


def test_http(shop, client, finish, run):
    assert finish(client.post("/api/v1/families", json={"k": 3, "algorithm": "kmedoids"})).json["total"] == 60
    assert client.get("/api/v1/families/status").json["options"]["algorithm"] == "kmedoids"
    assert client.get("/api/v1/families").json == json.loads(run("families", "list", "--json").stdout)
    placed = client.post("/api/v1/families/place", json={"measures": PLATE}).json["family"]
    assert client.get("/api/v1/families/of/plate-001").json["family"] == placed
    assert len(client.get(f"/api/v1/families/{placed['family']}?offset=18").json["members"]) == 2
    assert client.get("/api/v1/families/map?part=plate-001").mimetype == "image/svg+xml"
    assert client.get("/api/v1/families/dendrogram").mimetype == "image/svg+xml"
    assert client.get("/api/v1/families/map?family=99").status_code == 404
