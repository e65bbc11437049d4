import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr import Castbook, InputError, NotFoundError
from cbr.demand import history
from memory.derived.cache import Cache
from memory.periods import parse_period, period_names, period_of
from memory.store.database import Store
from tests.demand.tables import NAN, daily, long, months, remembered, seasonal, wide


def stored(book, grain=None):
    return Cache(Store(book.path)).get(history.DEMAND_HISTORY, grain=grain)


@given(st.dates(datetime.date(1900, 1, 1), datetime.date(2200, 1, 1)))
def test_periods_agree_with_the_standard_calendar(date):
    day, (year, week, _) = (date - datetime.date(1970, 1, 1)).days, date.isocalendar()
    for grain, name in {"day": date.isoformat(), "week": f"{year}-W{week:02}", "month": f"{date:%Y-%m}"}.items():
        period = int(period_of(day, grain))
        assert period_names([period], grain) == [name]
        assert parse_period(name) == (grain, period)


def test_transactions_are_summed_and_silence_is_zero(book):
    rows = ("A", "2024-01-02", 2), ("A", "2024-01-02", 3), ("A", "2024-01-20", 1), ("B", "2024-03-31", 4)
    book.import_demand(long(*rows))
    assert remembered(book, "A") == {"2024-01": 6, "2024-02": 0, "2024-03": 0}
    assert remembered(book, "B") == {"2024-01": 0, "2024-02": 0, "2024-03": 4}


@pytest.mark.parametrize(("grain", "frequency"), [("month", "M"), ("week", "W")])
def test_sums_agree_with_pandas(book, grain, frequency):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", "2024-06-30")
    table = long(*zip(rng.choice(list("ABC"), 3000), rng.choice(days, 3000), rng.integers(1, 9, 3000), strict=True))
    book.import_demand(table)
    expected = table.groupby(["part", table["date"].dt.to_period(frequency)])["quantity"].sum().unstack(fill_value=0)
    assert stored(book, grain).demand.tolist() == expected.to_numpy().tolist()


def test_a_blank_is_unknown_unless_the_user_says_zero(book):
    table = wide({"A": [1, NAN, 3]})
    book.import_demand(table)
    assert list(remembered(book, "A").values()) == [1, None, 3]
    book.import_demand(table, blanks_are_zero=True)
    assert list(remembered(book, "A").values()) == [1, 0, 3]


def test_an_overlapping_extract_replaces_and_keeps_the_rest(book):
    book.import_demand(daily("2024-01-01", "2024-02-15", {"A": 1, "B": 1}))
    book.import_demand(daily("2024-02-01", "2024-03-31", {"A": 2}), repeats="replace")
    assert remembered(book, "A") == {"2024-01": 31, "2024-02": 58, "2024-03": 62}
    assert remembered(book, "B") == {"2024-01": 31, "2024-02": 15, "2024-03": 0}


def test_a_later_table_corrects_and_extends_but_its_blanks_destroy_nothing(book):
    book.import_demand(wide({"A": [1, 2, 3], "B": [1, 2, 3]}))
    book.import_demand(wide({"A": [NAN, 30, 40], "B": [NAN, NAN, 4]}, "2020-02"))
    assert stored(book).demand.tolist() == [[1, 2, 30, 40], [1, 2, 3, 4]]


def test_a_list_carries_on_from_a_table_and_leaves_its_blanks_unknown(book):
    book.import_demand(wide({"A": [1, NAN, 3]}))
    book.import_demand(long(("A", "2020-04", 4), ("B", "2020-05", 5)))
    assert list(remembered(book, "A").values()) == [1, None, 3, 4, 0]


def test_a_monthly_total_and_its_days_count_once(book):
    book.import_demand(wide({"A": [100, 200]}, "2024-01"))
    book.import_demand(daily("2024-02-01", "2024-03-31", {"A": 1}))
    assert remembered(book, "A") == {"2024-01": 100, "2024-02": 200, "2024-03": 31}
    with pytest.raises(InputError, match="cannot be split into weeks"):
        book.forecast(grain="week")


def test_a_week_across_two_months_is_shared_by_its_days(book):
    book.import_demand(long(*(("A", f"2024-W{week:02}", 7) for week in range(1, 11))))
    assert remembered(book, "A", grain="month") == {"2024-01": 31, "2024-02": 29}
    assert book.forecast(1)["period"].tolist() == ["2024-W11"]


def test_unfinished_months_at_either_end_are_left_out(book):
    book.import_demand(daily("2023-01-20", "2024-06-10", {"A": 1}))
    assert list(remembered(book, "A")) == months(16, "2023-02")
    forecast = book.forecast(1)
    assert forecast[["period", "forecast"]].to_numpy().tolist() == [["2024-06", pytest.approx(30.4, abs=1)]]
    assert forecast.attrs["notes"] == ["Demand from 2024-06 on is left out as unfinished."]


def test_a_month_that_ends_on_days_off_is_finished(book):
    book.import_demand(daily("2024-01-02", "2024-03-29", {"A": 1}, weekdays_only=True))
    assert remembered(book, "A") == {"2024-01": 22, "2024-02": 21, "2024-03": 21}


def test_the_present_month_and_a_stray_future_date_are_left_out(book, monkeypatch):
    monkeypatch.setattr(history, "today", lambda: parse_period("2021-01-10")[1])
    book.import_demand(long(*(("A", month, 5) for month in months(13)), ("A", "2062-01", 5)))
    assert remembered(book, "A") == dict.fromkeys(months(12), 5)


def test_a_last_month_far_below_all_others_is_unfinished(book):
    demand = np.random.default_rng(0).poisson(50, (40, 25)).astype(float)
    book.import_demand(wide(demand))
    assert stored(book).demand.shape == (40, 25)
    demand[:, -1] //= 3
    book.import_demand(wide(demand))
    assert stored(book).demand.tolist() == demand[:, :-1].tolist()


@pytest.mark.parametrize(("last", "kept"), [([60, 55, 65], 24), ([200, 0, 0], 24), ([200, 190, 0], 25), ([60], 25)])
def test_among_a_few_parts_most_must_fall_short_for_a_month_to_be_unfinished(book, last, kept):
    demand = np.random.default_rng(0).poisson(200, (len(last), 24))
    book.import_demand(wide(np.column_stack([demand, last])))
    assert stored(book).demand.shape[1] == kept


def test_a_gap_between_extracts_is_unknown_and_a_yearly_shutdown_is_zero(book):
    sold = [month for month in months(36) if not month.endswith("-08") and month not in months(3, "2022-09")]
    book.import_demand(long(*((f"P{part}", month, 50) for part in range(30) for month in sold)))
    assert list(remembered(book, "P1").values())[-6:] == [50, 0, None, None, None, 50]
    forecast = book.forecast(1)
    assert forecast["forecast"].tolist() == pytest.approx([50] * 30, rel=0.05)
    assert "2022-09, 2022-10, 2022-11," in forecast.attrs["notes"][0]


def plant(name, first, last):
    return daily(first, last, {f"{name}{number}": 2 for number in range(25)}, weekdays_only=True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_plant_whose_list_ends_earlier_has_not_stopped_selling(book, order):
    for table in [plant("A", "2023-01-01", "2024-06-30"), plant("B", "2023-01-01", "2024-12-31")][::order]:
        book.import_demand(table)
    assert list(remembered(book, "A1").values())[-7:] == [40, *[None] * 6]
    assert book.forecast(1, parts=["A1", "B1"])["forecast"].tolist() == pytest.approx([43, 43], rel=0.1)
    book.import_demand(plant("A", "2024-07-01", "2024-12-31").query("not date.str.startswith('2024-11')"))
    assert list(remembered(book, "A1").values())[-3:] == [46, 0, 44]


def test_a_list_that_carries_on_with_other_parts_leaves_zeros(book):
    book.import_demand(plant("A", "2024-01-01", "2024-01-31"))
    book.import_demand(plant("B", "2024-01-31", "2024-02-29"))
    assert remembered(book, "A1") == {"2024-01": 46, "2024-02": 0}


def test_an_order_that_comes_back_months_later_leaves_the_demand_in_between(book):
    book.import_demand(wide({"A": [20] * 24 + [520, 20, 20, 20, -480, 20]}))
    assert list(remembered(book, "A").values())[-6:] == [40, 20, 20, 20, 0, 20]
    assert book.forecast(1)["forecast"][0] == pytest.approx(20, rel=0.1)


def test_mistyped_years_do_not_add_years_of_zeros(book):
    rows = [(f"P{part}", month, 5) for part in range(30) for month in months(12)]
    book.import_demand(long(*rows, ("P1", "2015-03", 1), ("P1", "2022-03", 1)))
    assert remembered(book, "P2") == dict.fromkeys(months(12), 5)


def test_a_return_cancels_the_sales_before_it(book):
    book.import_demand(wide({"A": [10, 10, 50, NAN, -55, 10], "B": [-5, 1, 1, 1, 1, 1]}))
    assert list(remembered(book, "A").values()) == [10, 5, 0, None, 0, 10]
    assert list(remembered(book, "B").values()) == [0, 1, 1, 1, 1, 1]
    assert stored(book).until(3).demand[0].tolist() == [10, 10, 50]


def test_yearly_demand_is_the_last_year_scaled_up_where_unknown(book):
    book.import_demand(wide({"A": [100] + [1] * 12, "late": [NAN] * 10 + [2] * 3, "gone": [7] + [NAN] * 12}))
    assert book._cache.get(history.YEARLY_DEMAND) == {"A": 12, "late": 24}


def gappy_table():
    demand = seasonal(12, 30)[0]
    demand[0, :8] = demand[1, -5:] = demand[2, 7] = NAN
    demand[3], demand[4, 9] = 0, -3
    return wide(demand)


def table_of_working_days():
    table = daily("2024-01-01", "2024-04-10", {"A": 1, "B": 2}, weekdays_only=True).drop(index=60)
    return table.pivot(index="part", columns="date", values="quantity").reset_index()


@pytest.mark.parametrize(
    "tables",
    [
        [gappy_table()],
        [daily("2023-01-10", "2024-03-12", {"A": 1.5, "B": 2})],
        [table_of_working_days()],
        [plant("A", "2024-01-01", "2024-03-31"), plant("B", "2024-01-01", "2024-06-30")],
        [long(("A", "2024-W01", 1), ("B", "2024-W09", 2))],
        [wide({"A": [5, 6, NAN], "B": [1, 2, 3]}, "2023-10"), daily("2024-01-01", "2024-02-29", {"A": 1})],
    ],
)
def test_an_export_imports_to_the_same_forecasts_and_a_repeat_changes_nothing(book, tmp_path, tables):
    for table in tables:
        book.import_demand(table)
    version = Store(book.path).version("demand")
    for table in tables:
        book.import_demand(table)
    assert Store(book.path).version("demand") == version
    with Castbook(tmp_path / "copy.db") as copy:
        copy.import_demand(book.export("demand"))
        np.testing.assert_array_equal(stored(copy).booked, stored(book).booked)
        pd.testing.assert_frame_equal(copy.forecast(), book.forecast())


def test_one_period_is_added_changed_and_deleted(book):
    book.import_demand(wide({"A": [1, 2]}))
    book.put_demand("A", "2020-03", 3)
    book.put_demand("A", "2020-01", 9)
    assert book.delete_demand("A", "2020-02").entries == 1
    assert list(remembered(book, "A").values()) == [9, None, 3]
    with pytest.raises(InputError, match="keeps demand by month"):
        book.put_demand("A", "2020-03-05", 1)
    with pytest.raises(InputError, match="must be a month"):
        book.put_demand("A", "2020-13", 1)
    with pytest.raises(NotFoundError):
        book.delete_demand("A", "2020-02")
    assert book.delete_demand("A").entries == 2
    assert book.forecast().empty
