import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, NotFoundError
from tests.prices.catalogues import castings, fair_price, flagged, load


def row(book, part, **options):
    return book.price_anomalies(**options).set_index("part").loc[part]


@pytest.fixture
def quoted(book):
    """The catalogue, with `P001` left for the test to quote; and its fair price for 100."""
    parts = castings()
    parts.loc["P001", ["price", "quantity"]] = np.nan
    load(book, parts)
    return fair_price(parts.loc["P001", "weight"], parts.loc["P001", "material"])


def test_overpriced_parts_are_listed_by_money(book):
    parts = castings()
    parts.loc[["P000", "P001"], "price"] *= [4, 2]
    table = load(book, parts).price_anomalies()

    assert flagged(table).index.tolist() == ["P001", "P000"]  # a housing costs more than a bracket
    first = table.iloc[0]
    assert first["expected"] == pytest.approx(parts.loc["P001", "price"] / 2, rel=0.12)
    assert first["low"] < first["expected"] < first["high"] < first["price"]
    assert first["saving"] == pytest.approx((first["price"] - first["expected"]) * 1000, abs=0.01)
    assert table.attrs["saving"] == pytest.approx(table["saving"].sum())
    assert all("housing" in parts.loc[part, "features"] for part in first["comparables"].split("; "))


def test_size_material_and_quantity_are_allowed_for(book):
    table = load(book, castings()).price_anomalies()
    assert set(table["verdict"]) == {"fair"}
    assert table["price"].between(table["low"], table["high"]).mean() > 0.88
    assert (table["high"] / table["low"]).max() < 1.4


@pytest.mark.parametrize("count", [30, 300])
def test_a_parts_own_price_has_no_bearing_on_what_is_expected_of_it(book, count):
    parts = castings(count)
    before = row(load(book, parts), "P004")["expected"]
    book.put_price("P004", parts.loc["P004", "price"] * 7)
    assert row(book, "P004")["expected"] == pytest.approx(before, rel=1e-9)


def test_the_family_price_is_the_median_of_the_other_members(book):
    sizes, prices = [10, 10.1, 10.2, 10.3, 900, 910, 920], [1, 2, 4, 8, 100, 200, 400]
    book.import_parts(pd.DataFrame({"part": list("abcdefg"), "bore": sizes, "price": prices}))
    found = book.price_anomalies().set_index("part")["family_price"].sort_index()
    assert found.tolist() == pytest.approx([4, 4, 2, 2, 80_000**0.5, 200, 20_000**0.5])


def test_demand_outranks_annual_usage(book):
    parts = castings()
    parts.loc["P001", "price"] *= 3
    load(book, parts).import_demand(pd.DataFrame({"part": ["P001"], **{f"2024-{m:02}": 5 for m in range(1, 13)}}))
    assert (row(book, "P001")["usage"], row(book, "P002")["usage"]) == (60, 1000)
    assert book.price_anomalies(recent_demand=True)["part"].tolist() == ["P001"]


def test_a_price_that_is_odd_only_by_its_record_is_a_wrong_record(book):
    parts = castings()
    parts.loc[["P001", "P004"], "weight"] /= 100
    parts.loc["P004", "price"] *= 30
    load(book, parts)

    assert (row(book, "P001")["verdict"], row(book, "P001")["flagged"]) == ("wrong record", False)
    assert "weight is" in row(book, "P001")["reason"]
    assert row(book, "P004")["verdict"] == "overpriced"
    book.put_price("P001", parts.loc["P001", "price"] + 0.01)
    assert book.price_verdict("P001").verdict == "wrong record"


def test_suppliers_are_compared_between_their_breaks(book, quoted):
    book.put_price("P001", quoted, supplier="Acme", quantity=100, date="2024-06-01")
    book.put_price("P001", quoted * 1.6, supplier="Bolt", quantity=10, date="2024-05-01")
    book.put_price("P001", quoted * 40, supplier="Bolt", quantity=1000, date="2024-05-01", per=100)

    found = row(book, "P001")

    assert (found["verdict"], found["supplier"], found["best_supplier"]) == ("cheaper supplier", "Acme", "Bolt")
    assert found["best_price"] == pytest.approx(quoted * 0.8)
    assert found["saving"] == pytest.approx(quoted * 0.2 * 1000, abs=0.01)


@pytest.mark.parametrize(
    ("share", "terms"),
    [
        (10**-0.15, {"quantity": 1000, "date": "2024-05-01"}),  # cheaper only by the usual discount
        (0.5, {"quantity": 100, "date": "2019-05-01"}),  # long out of date
        (0.5, {"quantity": 100, "date": "2024-05-01", "currency": "GBP"}),  # no rate
        (0.0005, {"quantity": 100, "date": "2024-05-01"}),  # typed to fill the field
    ],
)
def test_an_unlike_quote_is_no_saving(book, quoted, share, terms):
    book.put_price("P001", quoted, supplier="Acme", quantity=100, date="2024-06-01")
    book.put_price("P001", quoted * share, supplier="Bolt", **terms)
    assert row(book, "P001")["verdict"] == "fair"


def test_a_suppliers_new_price_replaces_its_old_one(book, quoted):
    book.put_price("P001", quoted * 3, supplier="Acme", quantity=100, date="2024-01-01")
    book.put_price("P001", quoted, supplier="ACME", quantity=100, date="2024-06-01")
    assert row(book, "P001")["verdict"] == "fair"


def test_another_currency_is_compared_only_at_a_given_rate(book, quoted):
    book.put_price("P001", quoted * 160, currency="JPY", quantity=100)

    assert row(book, "P001")[["verdict", "currency", "flagged"]].tolist() == ["no rate", "JPY", False]
    assert "1 part priced in JPY" in book.price_anomalies().attrs["notes"][0]
    assert row(book, "P001", rates={"jpy": 1 / 160})[["verdict", "price"]].tolist() == ["fair", pytest.approx(quoted)]
    assert row(book, "P001", rates={"JPY": 1})["verdict"] == "overpriced"
    assert book.anomalies_stored().prices


@pytest.mark.parametrize("suppliers", [["Acme", "Bolt", "Cast", "Dear"], ["Acme", "Dear"]])
def test_a_supplier_who_is_dear_throughout_is_listed_with_the_money(book, suppliers):
    parts = castings().assign(supplier=np.resize(suppliers, 120))
    fair = parts["price"][parts["supplier"] == "Dear"]
    parts.loc[fair.index, "price"] *= 1.6
    table = load(book, parts).price_anomalies()

    assert flagged(table)["verdict"].to_dict() == dict.fromkeys(fair.index, "dear supplier")
    saving, premium = pytest.approx(0.6 * fair.sum() * 1000, rel=0.15), pytest.approx(0.6, abs=0.11)
    assert table.attrs["saving"] == saving
    assert table.attrs["dear_suppliers"] == [
        {"supplier": "Dear", "premium": premium, "parts": len(fair), "saving": saving}
    ]
    assert f"{len(fair)} parts, or {table.attrs['dear_suppliers'][0]['saving']:,.2f} a year" in table.attrs["notes"][0]
    assert book.price_verdict(table["part"][0]).saving == pytest.approx(table["saving"][0])
    assert book.price_anomalies(["shaft"]).attrs["dear_suppliers"][0]["parts"] == len(fair) / 3


def test_among_many_suppliers_none_is_dear_by_chance(book):
    rng, parts = np.random.default_rng(0), castings(240)
    parts = parts.assign(supplier=[f"S{n % 20}" for n in range(240)], price=parts["price"] * rng.lognormal(0, 0.4, 240))
    assert load(book, parts).price_anomalies().attrs["dear_suppliers"] == []


def test_a_supplier_is_not_dear_for_making_the_dear_parts(book):
    parts = castings()
    parts["supplier"] = np.where(parts["material"] == "bronze", "Bronze works", np.tile(["Acme", "Bolt"], 60))
    assert set(load(book, parts).price_anomalies()["verdict"]) == {"fair"}


@pytest.mark.parametrize(("share", "verdict"), [(1.15, "fair"), (0.8, "cheaper supplier")])
def test_the_supplier_on_the_parts_record_is_the_one_paid(book, quoted, share, verdict):
    book.import_parts(pd.DataFrame({"part": ["P001"], "supplier": ["ACME"]}))
    book.put_price("P001", quoted, supplier="Acme", quantity=100, date="2024-01-01")
    book.put_price("P001", quoted * share, supplier="Bolt", quantity=100, date="2024-06-01")
    assert row(book, "P001")[["supplier", "verdict"]].tolist() == ["Acme", verdict]


def test_a_design_beyond_a_few_like_parts_gets_a_range_in_proportion(book):
    book.import_parts(pd.DataFrame({"part": list("ABCD"), "weight": [12, 12.2, 11.9, 12], "price": [100, 104, 98, 99]}))
    found = book.expected_price(measures={"weight": 24})
    assert 30 < found.low < 100 < 200 < found.high < 400


@pytest.mark.parametrize("price", [0, 0.01])
def test_a_token_price_is_a_placeholder(book, quoted, price):
    book.put_price("P001", price)
    assert row(book, "P001")[["verdict", "flagged"]].tolist() == ["placeholder", True]


def test_one_verdict_agrees_with_the_list(book):
    parts = castings(300)
    parts.loc["P001", "price"] *= 3
    table = load(book, parts).price_anomalies().set_index("part")
    for part in ("P001", "P002", "P150"):
        verdict, listed = book.price_verdict(part), table.loc[part]
        assert verdict.verdict == listed["verdict"]
        assert [verdict.expected, verdict.high] == pytest.approx(listed[["expected", "high"]].tolist())
        assert "; ".join(each.part for each in verdict.comparables) == listed["comparables"]


def test_a_new_design_is_priced_from_what_is_known_of_it(book):
    load(book, castings(300))
    whole = {"length": 300, "width": 220, "height": 160, "weight": 11.9}

    full = book.expected_price(["housing", "material: bronze"], whole, quantity=1000)
    partial = book.expected_price(["Material:bronze", "unheard of"], {"weight": 11.9}, quantity=1000)
    vague = book.expected_price(["housing"], quantity=1000)

    assert [full.expected, partial.expected] == pytest.approx([fair_price(11.9, "bronze", 1000)] * 2, rel=0.08)
    assert vague.high / vague.low > 3 * full.high / full.low
    assert full.notes == ()
    assert "unheard of" in partial.notes[0]
    assert "Beyond every priced part" in book.expected_price(measures={"weight": 900}).notes[-1]
    assert "P001" not in [each.part for each in book.expected_price(part="P001").comparables]


def test_the_model_lags_by_a_few_parts_and_says_so(book):
    parts = castings(300)
    load(book, parts)
    assert not book.anomalies_stored().expected_price
    before = book.expected_price(part="P004")
    gone = before.comparables[0].part
    book.delete_part(gone)
    book.put_part("new", ["housing", "material: iron"], parts.loc["P001", "length":"weight"].to_dict(), price=900)

    with Castbook(book.path) as reopened:
        assert reopened.anomalies_stored().expected_price
        after, verdict = reopened.expected_price(part="P004"), reopened.price_verdict("new")
    assert (before.lag, after.lag, verdict.lag, verdict.verdict) == (0, 2, 2, "overpriced")
    assert gone not in [each.part for each in after.comparables]

    for part in ("P010", "P011"):
        book.put_price(part, 5)
    assert not book.anomalies_stored().expected_price
    assert book.expected_price(part="P004").lag == 0


def test_stored_lists_read_back_as_they_were(book):
    parts = castings()
    parts.loc["P001", ["price", "width"]] *= 10
    load(book, parts)
    lists = [Castbook.price_anomalies, Castbook.record_anomalies, Castbook.duplicates]
    made = [each(book) for each in lists]
    with Castbook(book.path) as reopened:
        assert all(vars(reopened.anomalies_stored()).values())
        for each, table in zip(lists, made, strict=True):
            pd.testing.assert_frame_equal(each(reopened), table)
            assert each(reopened).attrs == table.attrs


def test_questions_that_cannot_be_answered_say_why(book, quoted):
    with pytest.raises(InputError, match="try housing"):
        book.expected_price(["housnig"])
    with pytest.raises(InputError, match="quantity: must be above zero"):
        book.expected_price(["housing"], quantity=0)
    with pytest.raises(InputError, match="rates: must all be above zero"):
        book.price_anomalies(rates={"USD": 0})
    with pytest.raises(NotFoundError, match="has no price"):
        book.price_verdict("P001")


@pytest.mark.parametrize(("cheap", "dear"), [(8, 8), (14, 4), (95, 5)])
def test_a_dearer_kind_of_part_is_not_overpriced_where_most_share_one_price(book, cheap, dear):
    large = np.arange(cheap + dear) >= cheap
    weights = np.where(large, 20, 1) * np.random.default_rng(0).uniform(1, 1.3, len(large))
    parts = pd.DataFrame({"part": [f"P{n}" for n in range(len(large))], "weight": weights})
    book.import_parts(parts.assign(material=np.where(large, "GJS-400", "AlSi7"), price=np.where(large, 90, 10)))
    table = book.price_anomalies()
    assert not table.flagged.any()
    assert table.expected.to_numpy() == pytest.approx(table.price.to_numpy(), rel=0.15)
