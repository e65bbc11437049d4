import numpy as np
import pandas as pd
import pytest

from cbr.demand import verify
from cbr.demand.conversion import convert, errors
from tests.demand.tables import NAN, pattern, seasonal, wide


def rows(*series):
    return np.array(series, float)


def after(book, *parts, **options):
    return [list(series.after) for series in book.convert_demand(parts[0], parts[1:], periods=4, **options).series]


def test_both_conversions_by_hand():
    part, basis = rows([10, 30, 10, 30]), rows([4, 4, 8, 8])
    assert convert(part, basis, "mean").tolist() == [[-4, 16, -4, 16]]
    assert convert(part, basis, "normal").tolist() == [[4, 8, 4, 8]]


def test_negative_values_shift_the_whole_group_or_are_clipped(book):
    book.import_demand(wide({"basis": [4, 4, 8, 8], "wide": [10, 30, 10, 30], "calm": [1, 1, 3, 3]}))
    parts = "basis", "wide", "calm"
    assert after(book, *parts, conversion="mean") == [[8, 8, 12, 12], [0, 20, 0, 20], [9, 9, 11, 11]]
    assert after(book, *parts, conversion="mean", negatives="clip") == [[4, 4, 8, 8], [0, 16, 0, 16], [5, 5, 7, 7]]


def test_proportional_series_coincide_after_conversion(book):
    basis = np.array([3, 8, 0, 14, 9, 2, 7, 7, 12, 1, 5, 11])
    book.import_demand(wide({"A": basis, "B": basis * 17.3, "C": basis / 7}))
    table = book.verify_demand(["A"])
    assert (table["mad_before"] > 1).all()
    assert not table[["mad_after", "mse_after", "mape_after", "signal_after", "peak_signal_after"]].any(axis=None)


def test_errors_by_hand():
    found = errors(rows([12, 14, 5, NAN, 10]), rows([10, 10, 10, 10, 10]))  # errors of 2, 4, -5 and 0
    assert np.ravel(found).tolist() == pytest.approx([2.75, 11.25, 25 * (2 / 12 + 4 / 14 + 1), 1 / 2.75, 2])


def test_zero_demand_and_constant_series_have_defined_values():
    assert errors(rows([0, 0, 4, 4]), rows([0, 3, 4, 4])).mape.tolist() == [25]
    assert np.ravel(errors(rows([0, 0]), rows([0, 0]))).tolist() == [0] * 5
    assert convert(rows([0.1] * 3), rows([1, 2, 6]), "normal").tolist() == [[3, 3, 3]]
    assert convert(rows([1, 2, 6]), rows([5, 5, 5]), "normal").tolist() == [[5, 5, 5]]


def test_the_final_signal_is_zero_after_conversion_but_its_peak_is_not(book):
    series = {"A": pattern("111111000000"), "mirror": pattern("000000111111", 100, 200)}
    book.import_demand(wide(series))
    row = book.verify_demand(["A"]).iloc[0]
    assert (row["part"], row["matched"], row["signal_before"], row["signal_ok_before"]) == ("mirror", False, 12, False)
    assert (row["signal_after"], row["signal_ok_after"]) == (0, True)
    assert (row["peak_signal_after"], row["peak_ok_after"]) == (-6, False)


def test_members_follow_their_basis_better_than_the_unmatched(book):
    book.import_demand(wide(seasonal(200, 12, level=5)[0]))
    by_part, by_group = book.verify_demand(["P0000"]), book.verify_demand(["P0000"], by="group")
    assert by_group[["matched", "parts"]].to_numpy().tolist() == [
        [key, (by_part["matched"] == key).sum()] for key in (1, 0)
    ]
    assert by_group["mape_after"][0] == pytest.approx(by_part.loc[by_part["matched"], "mape_after"].mean())
    assert by_group["mad_after"][0] < 0.7 * by_group["mad_after"][1]


def test_working_in_blocks_changes_nothing(book, monkeypatch):
    book.import_demand(wide(seasonal(200, 12)[0]))
    whole = book.verify_demand(conversion="mean")
    monkeypatch.setattr(verify, "_BLOCK", 7)
    pd.testing.assert_frame_equal(book.verify_demand(conversion="mean", grain="month"), whole)
