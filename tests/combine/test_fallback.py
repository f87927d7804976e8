import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.errors import RunError
from storecast.models.baselines.naive import Naive
from tests.synthetic import forecast_tables, make_config, make_dataset


def forecasts(dataset, folder, model="linear", **settings):
    return forecast_tables(dataset, make_config([model], **settings), folder)["forecasts"]


def test_a_new_store_is_forecast_like_the_others_and_moves_none_of_them(tmp_path):
    dataset = make_dataset(stores=5, requested=np.broadcast_to(np.arange(136) >= 130, (10, 136)))
    dataset.sales[8:] = np.nan
    table = forecasts(dataset, tmp_path, "svd_linear")
    new, others = table.filter(store="s004"), table.filter(pl.col("store") != "s004")
    assert new["fallback"].unique().to_list() == ["similar series: no history"]
    assert new["forecast"].is_between(others["forecast"].min(), others["forecast"].max()).all()
    assert (new["q90"] > 1.3 * new["forecast"]).all()
    assert_frame_equal(others, forecasts(dataset.take(np.arange(8)), tmp_path, "svd_linear"))


def test_a_series_of_three_points_keeps_its_own_level(tmp_path):
    dataset = make_dataset()
    dataset.sales[0] = np.r_[np.full(127, np.nan), 5, 6, 7]
    short = forecasts(dataset, tmp_path).head(6)
    assert short["fallback"].str.contains("short").all()
    assert short["forecast"].is_between(3, 10).all()


def test_a_year_without_sales_is_zero_but_a_seasonal_line_is_not(tmp_path):
    dataset = make_dataset()
    dataset.sales[0, -60:] = 0
    dataset.sales[1, ~np.isin(np.arange(130) % 52, (27, 28))] = 0
    table = forecasts(dataset, tmp_path, "seasonal_naive")
    assert table.head(6).select("forecast", "q90", "fallback").unique().rows() == [
        (0, 0, "zero: no sales for over a year")
    ]
    assert table[6:12]["fallback"].is_null().to_list() == [False, True, True, False, False, False]
    assert table[6:12]["forecast"].max() > 30


def test_a_store_back_from_a_long_refit_is_not_stopped(tmp_path):
    is_open = np.ones((6, 136), np.float32)
    is_open[:2, 60:130] = 0
    dataset = make_dataset(open=is_open)
    dataset.sales[:2, 60:] = 0
    table = forecasts(dataset, tmp_path, "auto").filter(store="s000")
    assert table["fallback"].is_null().all()
    assert table["forecast"].min() > 20


@pytest.mark.parametrize("model", ["auto", "linear", "seasonal_naive"])
def test_one_huge_outlier_moves_neither_forecast_nor_range(model, tmp_path):
    dataset = make_dataset()
    dataset.sales[0] = 5
    dataset.sales[0, -50] = 1e9
    table = forecasts(dataset, tmp_path, model).head(6)
    assert table["forecast"].is_between(4, 6.5).all()
    assert table["q90"].max() < 10


def fail_above(limit, monkeypatch):
    predict = Naive.predict

    def failing(self, panel, wanted):
        if np.nanmax(panel.sales) > limit:
            raise ValueError("too large")
        return predict(self, panel, wanted)

    monkeypatch.setattr(Naive, "predict", failing)


def test_one_failing_series_falls_back_alone(tmp_path, monkeypatch):
    dataset = make_dataset(stores=5)
    dataset.sales[3] = 1e6
    fail_above(1e5, monkeypatch)
    fallen = forecasts(dataset, tmp_path, "naive").drop_nulls("fallback")
    assert fallen.select("store", "dept", "forecast").unique().rows() == [("s001", "d01", 1e6)]


def test_a_model_that_fails_on_many_series_fails_the_run_with_its_message(tmp_path, monkeypatch):
    fail_above(0, monkeypatch)
    with pytest.raises(RunError, match="6 × ValueError: too large"):
        forecasts(make_dataset(), tmp_path, "naive")


def test_negative_forecasts_are_floored_unless_allowed(tmp_path):
    dataset = make_dataset(sales=np.full((6, 130), -4.0))
    assert forecasts(dataset, tmp_path, "naive")["forecast"].unique().to_list() == [0]
    assert forecasts(dataset, tmp_path, "naive", allow_negative=True)["forecast"].unique().to_list() == [-4]
