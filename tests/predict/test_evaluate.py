import numpy as np
import pandas as pd
import pytest

from cbr.predict.evaluation import splits_by_block, splits_by_date
from memory.episodes.history import HISTORY
from tests.predict.shops import cast, stock


def test_it_tells_what_the_history_can_predict_from_what_it_cannot(shop):
    table = shop.evaluate()
    rows, about = table.set_index("defect"), table.attrs

    assert rows["predictable"].to_dict() == {"misrun": True, "shrinkage": True, "dent": False}
    assert "cannot predict" in rows.loc["dent", "verdict"]
    assert rows.loc["misrun", "skill"] > 0.45
    assert rows.loc["misrun", "precision"] == pytest.approx(0.8, abs=0.15)
    assert rows.loc["misrun", "recall"] > 0.8
    assert rows.loc["misrun", "calibration_error"] < 0.1
    assert (about["split"], about["tested"]) == ("date", 200)
    assert sum(band["cases"] for band in about["calibration"]) == 3 * 200
    assert about["cures"]["first_three"] == 1


def copies(book, dated):
    """Designs entered three times each, with defects by chance: only a leak between copies could predict them."""
    rng = np.random.default_rng(0)
    designs = [";".join(f"f{n}" for n in rng.choice(40, 6, replace=False)) for _ in range(100)]
    parts = pd.DataFrame({"part": [f"P{n:03}" for n in range(300)], "features": designs * 3, "status": "cast"})
    episodes = parts[["part"]].assign(defect=np.tile(np.where(rng.random(100) < 0.4, "scab", None), 3))
    days = np.datetime64("2024-01-01") + rng.permutation(300)
    return stock(book, parts, episodes.assign(date=days.astype(str)) if dated else episodes)


@pytest.mark.parametrize("dated", [True, False])
def test_copies_of_a_design_do_not_flatter_it(book, dated):
    table = copies(book, dated).evaluate()

    assert table.attrs["split"] == ("date" if dated else "blocks")
    assert table.attrs["skill"] < 0.1
    assert not table["predictable"].any()


@pytest.mark.parametrize("split", [splits_by_date, splits_by_block])
def test_no_split_knows_a_tested_design_or_the_future(book, split):
    copies(book, dated=True).record("P000", "swell", date="2030-01-01")
    history = book._cache.get(HISTORY)
    splits = split(history)

    assert len(splits) == 3
    for known, tested in splits:
        assert not set(np.flatnonzero(known.index.live) % 100) & set(tested % 100)
        if split is splits_by_date:
            assert known.log.day[known.log.live].max() < history.first_days[tested].min()


def test_a_design_whose_fate_repeats_is_known_by_its_copies(book):
    copies(book, dated=False)
    for number in range(8):
        part = book.part(f"P{number:03}")
        had = book.episodes(part=part.part, defect="scab").total
        assert book.predict(part.features).risks[0].probability == pytest.approx(had, abs=0.1)


def test_many_copies_of_a_few_designs_earn_no_verdict(book):
    for number in range(20):
        cast(book, f"P{number}", ["rib", f"f{number % 4}"], "misrun" if number % 4 else "scab")

    assert book.evaluate()["verdict"].str.startswith("too few cases").all()


def test_too_little_history_is_said_so(book):
    book.put_part("D", ["rib"])
    assert book.evaluate().attrs["notes"] == ["A backtest needs cast parts of at least two different designs."]

    cast(book, "A", ["rib"], "scab", cure="coat")
    assert book.evaluate()["verdict"].tolist() == ["too few cases to tell: go by the base rate"]

    cast(book, "B", ["rib", "lug"], "scab", cure="coat")
    assert book.evaluate().attrs["cures"] == {"asked": 2, "first_three": 1, "commonest_three": 1}
