import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, LimitError, NotFoundError
from cbr.demand import backtest, model
from cbr.demand.directions import Rule
from cbr.demand.grouping import group_parts
from cbr.demand.model import forecast_demand
from cbr.demand.smoothers import SMOOTHERS, run_smoothers, smoother_bank
from tests.demand.tables import NAN, history_of, months, seasonal, wide


def forecast_of(series, horizon=12, season=12):
    return forecast_demand(np.array([series], float), season, horizon)[:, 0]


def test_the_smoothers_equal_a_plain_kalman_filter():
    series = np.random.default_rng(0).normal(50, 5, 30).cumsum()
    fits = run_smoothers(series[None], np.ones((1, 12)), smoother_bank(12))
    for place, (level_noise, slope_variance, damping, _) in enumerate(SMOOTHERS):
        step, noise = np.array([[1, damping], [0, damping]]), np.diag([level_noise, slope_variance * (1 - damping**2)])
        state, variance, squares = np.array([series[0], 0]), np.diag([1, slope_variance]), 0
        for value in series[1:]:
            state, variance = step @ state, step @ variance @ step.T + noise
            error, spread = value - state[0], variance[0, 0] + 1
            squares = 0.95 * squares + error**2 / spread
            state, variance = (
                state + variance[0] / spread * error,
                variance - np.outer(variance[0], variance[0]) / spread,
            )
        assert [fits.level[0, place], fits.slope[0, place], fits.squares[0, place]] == pytest.approx([*state, squares])


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ([7] * 30, 7),
        ([0] * 30, 0),
        ([5], 5),
        ([NAN] * 20 + [40] * 6, 40),
        ([0] * 20 + [40] * 6, 40),  # launched late
        ([40] * 20 + [NAN] * 10, 40),
        ([40] * 20 + [0] * 10, 0),  # discontinued
        ([0.002] * 30, 0.002),
    ],
)
def test_plain_cases(series, expected):
    assert forecast_of(series)[0] == pytest.approx([expected] * 12, rel=1e-3)


def test_a_trend_is_followed_and_never_goes_below_zero():
    assert forecast_of(100 + 5 * np.arange(36), 3)[0] == pytest.approx([280, 285, 290], rel=0.02)
    assert forecast_of(np.arange(36, 0, -1) * 10, 24).min() == 0


@pytest.mark.parametrize("periods", [24, 31, 60])
@pytest.mark.parametrize(
    "year", [[10, 12, 20, 40, 60, 80, 70, 50, 30, 20, 12, 10], [0, 0, 0, 40, 80, 90, 60, 0, 0, 0, 0, 0]]
)
def test_one_part_alone_repeats_its_season_in_step(year, periods):
    series = np.resize(year, periods + 12)
    assert forecast_of(series[:periods])[0] == pytest.approx(series[periods:], abs=9)


def test_intermittent_demand_gets_its_mean_rate():
    rng = np.random.default_rng(0)
    demand = (rng.random((600, 48)) < 0.2) * rng.integers(1, 10, (600, 48))
    forecast, low, _ = forecast_demand(demand.astype(float), 12, 6)
    assert forecast.mean() == pytest.approx(1, rel=0.05)
    assert np.sqrt(((forecast - 1) ** 2).mean()) < 0.45
    assert not low.any()


@pytest.mark.parametrize(("season", "periods", "horizon"), [(12, 36, 12), (12, 60, 3), (52, 130, 13)])
def test_the_band_holds_four_in_five(season, periods, horizon):
    demand, means = seasonal(300, periods + horizon, season=season)
    forecast, low, high = forecast_demand(demand[:, :periods], season, horizon)
    assert 0.72 <= ((low <= demand[:, periods:]) & (demand[:, periods:] <= high)).mean() <= 0.88
    assert np.abs(forecast / means[:, periods:] - 1).mean() < 0.17


def test_groups_help_where_parts_share_a_season():
    demand, means = seasonal(600, 36, level=2.5)
    groups = group_parts(history_of(demand[:, :24]), Rule()).basis
    errors = [
        np.abs(forecast_demand(demand[:, :24], 12, 12, given)[0] - means[:, 24:]).mean() for given in (groups, None)
    ]
    assert errors[0] < 0.95 * errors[1]


@pytest.mark.parametrize("periods", [0, 1, 2, 5, 13, 15, 16, 25, 120])
def test_any_demand_gives_a_finite_ordered_band(periods, monkeypatch):
    monkeypatch.setattr(model, "_BLOCK", 150)
    rng = np.random.default_rng(periods)
    demand = rng.lognormal(0, 3, (400, periods)) * 10.0 ** rng.choice([-12, 0, 0, 22], (400, 1))
    demand[rng.random(demand.shape) < rng.random((400, 1))] = 0
    demand[rng.random(demand.shape) < rng.choice([0, 0.1, 0.9], (400, 1))] = NAN
    bands = forecast_demand(demand, 12, 30, group_parts(history_of(demand), Rule()).basis)
    known = ~np.isnan(demand).all(axis=1)
    forecast, low, high = bands[:, known]
    assert ((low >= 0) & (low <= forecast) & (forecast <= high) & np.isfinite(high)).all()
    assert (forecast <= 50 * np.fmax.reduce(demand[known], axis=1, keepdims=True, initial=0)).all()
    assert np.isnan(bands[:, ~known]).all()


def test_the_table_is_the_same_stored_fresh_or_further_ahead(book):
    book.import_demand(wide(seasonal(30, 30)[0]))
    assert not book.has_forecast
    table = book.forecast(6)
    assert table["period"].tolist() == months(6, "2022-07") * 30
    with Castbook(book.path) as other:
        assert other.has_forecast
        pd.testing.assert_frame_equal(other.forecast(6), table)
    pd.testing.assert_frame_equal(book.forecast(20).groupby("part").head(6).reset_index(drop=True), table)
    assert [each.forecast for each in book.part_demand("P0003", 6).forecast] == table["forecast"][18:24].tolist()
    book.put_demand("P0003", "2022-06", 5000)
    assert book.forecast(6, parts=["P0003"])["forecast"][0] > table["forecast"][18]


@pytest.mark.parametrize("added_later", [False, True])
def test_a_new_part_borrows_from_its_most_similar_parts(book, added_later):
    designs = {"hub 1": "bore;flange;rib", "hub 2": "bore;flange;rib;boss", "lever": "fork;eye", "odd": "fin"}
    book.import_parts(pd.DataFrame({"part": list(designs), "features": list(designs.values())}))
    book.import_demand(wide({"hub 1": [100] * 12, "hub 2": [200] * 12, "lever": [5] * 12}))
    if added_later:
        book.forecast()
    book.put_part("hub 3", ["bore", "flange", "rib"])
    table = book.forecast(1).set_index("part")
    assert table["borrowed"].to_dict() == {"hub 1": False, "hub 2": False, "hub 3": True, "lever": False}
    expected = (100 + 200 * 0.75**4) / (1 + 0.75**4)
    assert table.loc["hub 3", ["forecast", "low", "high"]].tolist() == pytest.approx([expected, 100, 200])
    assert table.attrs["notes"] == ["Parts left out because neither they nor a similar part have demand: 1."]
    assert [lender.part for lender in book.part_demand("hub 3").lenders] == ["hub 1", "hub 2"]
    assert book.part_demand("odd").forecast == ()


def test_bad_questions_are_refused(book):
    book.import_demand(wide({"A": [1, 2, 3]}))
    with pytest.raises(NotFoundError):
        book.forecast(parts=["B"])
    with pytest.raises(LimitError):
        book.forecast(157)
    with pytest.raises(InputError, match="needs 5 months of demand, and 3 are on record"):
        book.backtest_demand()


def test_no_future_value_reaches_a_forecast(monkeypatch):
    made = []
    monkeypatch.setattr(backtest, "forecast_demand", lambda *given: made.append(forecast_demand(*given)) or made[-1])
    demand = seasonal(80, 36)[0]
    changed = demand.copy()
    changed[:, 30:] = np.random.default_rng(0).normal(0, 500, (80, 6))  # returns too, which cancel earlier sales
    first, second = (backtest.backtest(history_of(each), 6, 1) for each in (demand, changed))
    np.testing.assert_array_equal(made[:2], made[2:])
    assert first["rmsse"][0] < second["rmsse"][0]


def test_backtest_scores_by_hand(book):
    book.import_demand(wide({"A": [10, 12, 10, 12, 10, 12, 9, 16], "flat": [3] * 8}))
    table = book.backtest_demand(2, origins=1)
    row = table.set_index(["kind", "method"]).loc["all", "naive"]  # 12 twice, within ±2.6 and ±3.6
    assert row.tolist() == pytest.approx([1, np.sqrt(12.5 / 4), -1 / 25, 0])
    assert table.attrs["origins"] == ["2020-07"]


def test_the_backtest_ranks_the_methods_on_seasonal_demand(book):
    book.import_demand(wide(seasonal(300, 40, level=2.5)[0]))
    table = book.backtest_demand(6)
    assert table.attrs["origins"] == ["2022-05", "2022-08", "2022-11"]
    ranked = table[table["kind"] == "all"].sort_values("rmsse")["method"].tolist()
    assert ranked == ["castbook", "without groups", "seasonal naive", "naive"]
