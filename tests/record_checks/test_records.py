import numpy as np
import pandas as pd
import pytest

from cbr import InputError
from cbr.sample import make_sample
from tests.prices.catalogues import SIDES, castings, flagged, load


def seats(**wrong):
    table = pd.DataFrame(
        {
            "weight": [21.0, 21.5, 22.0, 21.2],
            "length": [620.0, 625, 630, 622],
            "width": [540.0, 545, 540, 548],
            "height": [910.0, 905, 920, 915],
        },
        pd.Index([f"seat {letter}" for letter in "ABCD"], name="part"),
    )
    table.loc["seat D", list(wrong)] = list(wrong.values())
    return table


@pytest.mark.parametrize("others", [0, 120])
@pytest.mark.parametrize(("field", "value"), [("height", 91.5), ("length", 6220), ("width", 130)])
def test_the_seat_with_a_wrong_dimension_is_found(book, field, value, others):
    parts = seats(**{field: value})
    load(book, pd.concat([parts, castings(others)[parts.columns]]) if others else parts)

    found = flagged(book.record_anomalies())

    assert found["field"].to_dict() == {"seat D": field}
    assert found.loc["seat D", "expected"] == pytest.approx(seats().loc["seat D", field], rel=0.05)
    assert set(found.loc["seat D", "comparables"].split("; ")[:3]) == {"seat A", "seat B", "seat C"}


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_catalogue_raises_no_flag(book, seed):
    table = load(book, castings(seed=seed)).record_anomalies()
    assert len(table) == 120
    assert not table["flagged"].any()


@pytest.mark.parametrize(
    ("columns", "factor", "kind", "field", "words"),
    [
        (["weight"], 1000, "slip", "weight", "grams entered as kilograms"),
        (["weight"], 1000, "slip", "weight", "which no material has"),
        (["length"], 10, "slip", "length", "slipped digit"),
        (["width"], 0.1, "slip", "width", "centimetres"),
        (SIDES, 1 / 25.4, "slip", "sides", "inches"),
        (SIDES, 2.2, "box", "sides", "packaging"),
        (["weight"], 6, "set", "weight", "set of about 6"),
        (["height"], 0, "placeholder", "height", "height is 0 mm"),
        (["weight"], -1, "placeholder", "weight", "no real part"),
    ],
)
def test_each_mistake_is_named_with_its_field(book, columns, factor, kind, field, words):
    parts = castings()
    parts.loc["P004", columns] *= factor

    table = load(book, parts).record_anomalies()

    assert flagged(table).index.tolist() == ["P004"] == table["part"].head(1).tolist()
    assert (table["kind"][0], table["field"][0]) == (kind, field)
    assert words in table["reason"][0]


def test_placeholders_are_found_even_when_many_parts_share_them(book):
    parts = castings()
    parts.loc["P010":"P014", "length"] = 9999
    parts.loc["P020":"P024", SIDES] = 1

    found = flagged(load(book, parts).record_anomalies())

    assert sorted(found.index) == [*parts.loc["P010":"P014"].index, *parts.loc["P020":"P024"].index]
    assert set(found["kind"]) == {"placeholder"}


def test_an_impossible_density_needs_no_comparable_part(book):
    book.put_part("A", measures={"weight": 50, "length": 100, "width": 100, "height": 100})
    row = book.record_anomalies().iloc[0]
    assert (row["flagged"], row["kind"], row["field"]) == (True, "density", "weight")
    assert "50 g/cm³" in row["reason"]


def test_zero_and_negative_are_ordinary_values_of_other_measures(book):
    parts = castings().assign(holes=np.tile([0, 0, 2, 4], 30), offset=np.tile([-5, 0, 5], 40))
    assert not load(book, parts).record_anomalies()["flagged"].any()


def test_a_few_true_volumes_are_not_compared_with_the_others_boxes(book):
    parts = castings()
    parts["volume"] = (parts["weight"] / 7.5e-6)[:9]
    parts.loc["P050", "length"] *= 10
    assert flagged(load(book, parts).record_anomalies())["field"].to_dict() == {"P050": "length"}


def test_a_slip_is_found_among_standard_whole_sizes(book):
    rng = np.random.default_rng(0)
    thread = rng.choice([4, 6, 8, 12, 16], 400)
    parts = pd.DataFrame({"thread": thread, "shank": rng.choice([20, 30, 40, 60], 400), "head": thread * 2})
    parts.loc[7, "shank"] *= 10

    found = flagged(load(book, parts.rename(index=str).rename_axis("part")).record_anomalies())

    assert found["field"].to_dict() == {"7": "shank"}


def test_a_part_unlike_all_others_is_alone_in_its_family(book):
    load(book, castings()).put_part("bed", ["bed"], {"length": 2900, "width": 310, "height": 9, "weight": 37})
    found = flagged(book.record_anomalies())
    assert found["kind"].to_dict() == {"bed": "alone"}
    assert "alone in its family" in found.loc["bed", "reason"]


def test_a_class_that_disagrees_with_the_family_is_found(book):
    parts = castings()
    parts.loc["P004", "features"] = "housing; ncm: 8483.10"

    found = flagged(load(book, parts).record_anomalies())

    assert found["field"].to_dict() == {"P004": "ncm"}
    assert found.loc["P004", "reason"] == "ncm is 8483.10, but the 8 parts most like it all have 8483.30."


def test_a_class_that_does_not_follow_the_parts_is_left_alone(book):
    parts = castings(300).assign(category=np.random.default_rng(0).choice(["a", "b"], 300, p=[0.9, 0.1]))
    assert not load(book, parts).record_anomalies()["flagged"].any()


def test_the_list_follows_a_correction_and_can_be_limited(book):
    parts = castings()
    parts.loc[["P003", "P004"], "length"] *= 10
    load(book, parts)
    assert flagged(book.record_anomalies(["Housing"])).index.tolist() == ["P004"]
    assert book.record_anomalies(["housing"]).attrs["flagged"] == 1
    with pytest.raises(InputError, match="try housing"):
        book.record_anomalies(["housnig"])

    load(book, castings().loc[["P004"]])
    assert flagged(book.record_anomalies()).index.tolist() == ["P003"]


def test_the_samples_planted_mistakes_are_found(book):
    sample = make_sample()
    book.import_parts(sample.parts)
    book.import_prices(sample.prices)

    fields = {each.part: each.field for each in sample.mistakes if each.kind == "record"}
    assert flagged(book.record_anomalies())["field"].to_dict() == fields
    prices = book.price_anomalies().set_index("part")
    overpriced = set(prices.index[prices["verdict"] == "overpriced"])
    assert len(overpriced & set(sample.planted("price"))) >= len(sample.planted("price")) - 1
    assert overpriced <= {*sample.planted("price"), *sample.planted("duplicate")}
    pairs = {frozenset(pair) for pair in book.duplicates()[["part", "keep"]].to_numpy()}
    assert pairs == {frozenset((each.part, each.twin)) for each in sample.mistakes if each.twin}
