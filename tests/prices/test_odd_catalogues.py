"""Whatever the records, every question is answered in JSON or refused with a message."""

import numpy as np
import pandas as pd
import pytest

from cbr import CastbookError
from cbr.schemas import to_json

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BOX = ["weight", "length", "width", "height"]
VALUES = [np.nan, 0, -3, 1, 1, 2.5, 9999, 1e-30, 1e30]


def ask_everything(book, parts):
    prices = book.price_anomalies()
    assert sorted(prices["part"]) == sorted(parts["part"][parts["price"].notna()])
    for table in (prices, book.record_anomalies(), book.duplicates()):
        assert "score" not in table or np.isfinite(table["score"]).all()
        to_json(table)
    for question in (
        lambda: book.price_verdict("p0"),
        lambda: book.expected_price(part="p0"),
        lambda: book.expected_price(["a"], dict.fromkeys(BOX, 1e30), quantity=1e-300, supplier="nobody"),
    ):
        try:
            to_json(question())
        except CastbookError as error:
            assert error.message
    return prices


@pytest.mark.parametrize("count", [1, 3, 5, 260])
@pytest.mark.parametrize("columns", [{}, {"features": "a; ncm: 1"}, dict.fromkeys(BOX, 50.0) | {"weight": 0.1}])
def test_identical_parts_raise_no_flag(book, count, columns):
    parts = pd.DataFrame({"part": [f"p{n}" for n in range(count)], "price": 2.0, **columns})
    book.import_parts(parts)
    assert set(ask_everything(book, parts)["verdict"]) == {"fair" if count > 3 else "too few prices"}
    assert not book.record_anomalies()["flagged"].any()


@pytest.mark.parametrize("seed", range(12))
def test_wild_values(book, seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([2, 4, 6, 30])
    names = [name for name in [*BOX, "bore", "volume", "quantity", "annual_usage"] if rng.random() < 0.8]
    parts = pd.DataFrame(rng.choice(VALUES, (count, len(names))), columns=names)
    parts["part"], parts["features"] = [f"p{n}" for n in range(count)], rng.choice(["", "a", "a;b", "ncm: 1"], count)
    parts["price"] = np.abs(rng.choice(VALUES, count))
    book.import_parts(parts)
    ask_everything(book, parts)


def test_a_castbook_without_parts_has_empty_lists(book):
    book.record(defect="porosity", cure="vent the core")
    assert book.price_anomalies().empty
    assert book.record_anomalies().empty
    assert book.duplicates().empty
