import numpy as np
import pandas as pd
import pytest

from cbr import InputError
from tests.prices.catalogues import SIDES, castings, load


def test_the_dearer_twin_is_replaced_and_the_saving_counted(book):
    parts = castings().assign(supplier="Acme")
    parts.loc["twin"] = parts.loc["P001"]
    parts.loc["twin", ["length", "price"]] *= [1.005, 1.5]
    parts.loc["twin", "supplier"] = "Bolt"
    parts.loc["other metal"] = parts.loc["P001"]
    parts.loc["other metal", "material"] = "steel"
    parts.loc[["P003", "P006", "P009"], [*SIDES, "weight"]] = 1

    table = load(book, parts).duplicates()

    assert table[["part", "keep", "difference"]].to_numpy().tolist() == [["twin", "P001", 0.005]]
    assert table["saving"][0] == pytest.approx(parts.loc["P001", "price"] * 0.5 * 1000)
    assert book.duplicates(tolerance=0).empty


def test_a_larger_order_is_no_saving(book):
    parts = castings()
    parts.loc["twin"] = parts.loc["P001"]
    parts.loc["twin", ["quantity", "price"]] *= [10, 10**-0.15]
    (found,) = load(book, parts).duplicates().itertuples()
    assert found.excess < 0.03 * found.price


@pytest.mark.parametrize("seed", range(3))
def test_groups_agree_with_a_plain_scan(book, seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(100, 108, (150, 2))
    parts = pd.DataFrame({"bore": sizes[:, 0], "stroke": sizes[:, 1], "features": rng.choice(["a", "b"], 150)})
    parts = parts.assign(part=[f"{n:03}" for n in range(150)], price=rng.permutation(150) + 100.0)
    book.import_parts(parts)

    keepers, expected = [], {}
    for part in parts.sort_values("price").itertuples():
        for keeper in keepers:
            ratios = np.array([part.bore / keeper.bore, part.stroke / keeper.stroke])
            if part.features == keeper.features and np.maximum(ratios, 1 / ratios).max() <= 1.025:
                expected[part.part] = keeper.part
                break
        else:
            keepers.append(part)

    assert book.duplicates(tolerance=0.025).set_index("part")["keep"].to_dict() == expected


def test_parts_of_which_little_is_known_are_not_duplicates(book):
    book.import_parts(pd.DataFrame({"part": list("abcd"), "features": ["rib", "rib", "x;y;z", "x;y;z"]}))
    assert book.duplicates()[["part", "keep"]].to_numpy().tolist() == [["d", "c"]]
    with pytest.raises(InputError, match="tolerance"):
        book.duplicates(tolerance=5)


def test_a_token_price_does_not_make_a_part_the_one_to_keep(book):
    parts = castings()
    parts.loc["twin"] = parts.loc["P001"]
    parts.loc["twin", "price"] = 0.01
    found = load(book, parts).duplicates()
    assert found[["part", "keep"]].to_numpy().tolist() == [["twin", "P001"]]
    assert found.attrs["saving"] == 0
