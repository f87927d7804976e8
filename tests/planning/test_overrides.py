from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import storecast
from storecast.errors import InputError
from tests.chain import Chain, weekly_sales
from tests.planning import chain
from tests.planning.chain import day, forecast, of

TWO_WEEKS = {"start": day(0), "end": day(13)}


def ratio(table, store, item="tea", column="forecast"):
    return of(table, store, item, column) / of(table, store, item, "statistical")


def test_a_change_moves_the_forecast_and_its_range_and_keeps_the_statistical_one():
    plain = forecast()
    table = forecast(
        overrides=[{"store": 2, "start": day(0), "end": day(8), "change": "35%", "reason": "fair"}]
    )
    assert ratio(table, 2) == pytest.approx([1.35, 1.1, 1, 1])
    assert of(table, 2, column="reason").tolist() == ["fair", "fair", None, None]
    assert table["statistical"].equals(plain["forecast"], check_names=False)
    assert of(table, 2, column="q10")[0] > 1.2 * of(plain, 2, column="q10")[0]
    assert table.filter(pl.col("store") != "2").equals(plain.filter(pl.col("store") != "2"))


@settings(max_examples=8)
@given(st.integers(0, 13), st.integers(0, 14), st.integers(0, 5000))
def test_add_is_a_total_over_the_rows_series_and_days(first, days, units):
    table = forecast(
        quantiles=[], overrides=[{"state": "CA", "start": day(first), "end": day(first + days), "add": units}]
    )
    assert (table["forecast"] - table["statistical"]).sum() == pytest.approx(units, abs=1e-6)
    assert ratio(table, 1) == pytest.approx(ratio(table, 2, "milk"))


def test_a_narrower_row_replaces_its_part_of_a_total():
    wide = {"item": "tea", "set": 2400} | TWO_WEEKS
    alone, both = forecast(overrides=[wide]), forecast(overrides=[wide, wide | {"store": 1, "set": 0}])
    assert alone.filter(pl.col("reason").is_not_null())["forecast"].sum() == pytest.approx(2400)
    assert of(both, 1)[:2].tolist() == [0, 0]
    assert of(both, 3) == pytest.approx(of(alone, 3))


def test_of_a_total_that_began_last_week_the_rest_is_forecast():
    table = forecast(overrides=[{"store": 1, "item": "tea", "start": day(-7), "end": day(6), "set": 1000}])
    assert of(table, 1)[0] == pytest.approx(500)


def test_a_total_reaches_a_series_that_is_forecast_as_zero_but_not_one_that_has_ended():
    sales = chain.chain().with_columns(units=pl.when(store=1).then(0).otherwise("units"))
    ended = [{"store": 1, "item": "milk", "end": day(-1)}]
    table = forecast(sales, lifecycle=ended, overrides=[{"store": 1, "set": 80} | TWO_WEEKS])
    assert of(table, 1).tolist() == [40, 40, 0, 0]
    assert not of(table, 1, "milk").any()


def test_no_override_reaches_a_backtest():
    plain, changed = (
        storecast.backtest(chain.chain(), **chain.settings(**plan))["forecasts"]
        for plan in ({}, {"overrides": [{"change": "50%"}]})
    )
    assert changed.equals(plain)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"change": 0.1, "add": 5}], "more than one"),
        ([{"store": 1, "reason": "fair"}], "no change, add or set"),
        ([{"change": "-120%"}], "more than all"),
        ([{"add": "20%"}], "add is a percentage"),
        ([{"store": 1, "add": 5}, {"store": 1, "add": 5} | TWO_WEEKS], "row 1 .* and row 2 .* disagree"),
    ],
)
def test_a_bad_row_is_shown(rows, message):
    with pytest.raises(InputError, match=message):
        forecast(overrides=rows)


def test_a_plan_on_weeks_that_are_dated_on_mondays_gets_a_note_on_where_they_end(tmp_path):
    shop = Chain.at(tmp_path, weekly_sales(date(2024, 7, 1)))
    assert "Mondays" not in shop.run("check")
    (tmp_path / "overrides.csv").write_text("store,start,end,change\n001,2024-07-08,2024-07-14,10%\n")
    shop.configure('[plan]\noverrides = "overrides.csv"')
    assert "The dates are Mondays" in shop.run("check")
