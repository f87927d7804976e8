"""Averages, and the smoothing methods."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.models.baselines.mean import Mean
from storecast.models.baselines.median import Median
from storecast.models.baselines.naive import Naive
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from storecast.models.statistical.croston import Croston
from storecast.models.statistical.ets import Ets
from storecast.models.statistical.svd_stl import SvdStl
from tests.synthetic import make_dataset, make_panel


def forecast(model, history, horizon=3, frequency="daily"):
    sales = np.atleast_2d(np.array(history, float))
    panel = make_panel(make_dataset(frequency, len(sales), 1, sales=sales), horizon, sales.shape[1])
    return model.predict(panel, panel.future).values.reshape(-1, horizon)


def test_naive_passes_over_an_unknown_last_period_unless_told_it_is_zero():
    assert forecast(Naive(), [1, 2, 3, 4, np.nan]).tolist() == [[4, 4, 4]]
    assert forecast(Naive(missing="zero"), [1, 2, 3, 4, np.nan]).tolist() == [[0, 0, 0]]


def test_seasonal_naive_goes_back_whole_seasons_for_an_unknown_value():
    assert forecast(SeasonalNaive(season=3), [1, 2, 3, 4, np.nan, 6], 4).tolist() == [[4, 2, 6, 4]]


@pytest.mark.parametrize(("model", "name"), [(Mean, "mean"), (Median, "median")])
def test_a_grouped_average_equals_a_group_by(model, name):
    panel = make_panel(make_dataset("daily"), 14)
    rows, periods = np.indices(panel.sales.shape).reshape(2, -1)
    columns = {"row": rows, "day": periods % 7, "promo": panel.known["promo"].values.ravel()}
    frame = pl.DataFrame(columns | {"sales": panel.sales.ravel()}, nan_to_null=True)
    expected = frame.select(getattr(pl.col("sales"), name)().over(*columns)).filter(panel.future.ravel())
    values = model(by=("weekday", "promo")).predict(panel, panel.future).values
    np.testing.assert_allclose(values, expected.to_series())


def test_a_weekday_never_seen_takes_the_series_average():
    assert forecast(Median(by=("weekday",)), [1, 2, 3, 4, 90]).tolist() == [[3, 3, 1]]


def croston_by_loop(history, method):
    def smoothed(values, alpha):
        level = values[0]
        for value in values[1:]:
            level += alpha * (value - level)
        return level

    sales = np.array([value for value in history if not np.isnan(value)])
    if not (sales > 0).any():
        return 0
    size = smoothed(sales[sales > 0], 0.2)
    if method == "tsb":
        return size * smoothed((sales > 0) * 1.0, 0.3)
    interval = smoothed(np.diff(np.flatnonzero(sales), prepend=-1) * 1.0, 0.3)
    return size / interval * (0.85 if method == "sba" else 1)


@pytest.mark.parametrize("method", ["classic", "sba", "tsb"])
@given(
    st.lists(
        st.lists(st.sampled_from([0, 0, 0, 1, 5, np.nan]), min_size=12, max_size=12), min_size=1, max_size=4
    )
)
def test_croston_equals_the_recursion_run_series_by_series(method, histories):
    histories = [[*history, 0, 0, 0, 0] for history in histories]
    values = forecast(Croston(method=method, alpha=0.2, beta=0.3), histories)[:, 0]
    np.testing.assert_allclose(values, [croston_by_loop(history, method) for history in histories])


@pytest.mark.parametrize("model", [Ets(), SvdStl()], ids=repr)
def test_smoothing_keeps_the_weekdays_through_gaps_and_follows_a_new_level(model):
    week = np.array([10.0, 20, 30, 40, 50, 60, 70])
    history = (
        np.tile(week, 20)
        + np.where(np.arange(140) < 90, 100, 200)
        + np.random.default_rng(0).normal(0, 1, 140)
    )
    history[[30, 31, 32, 133]] = np.nan
    np.testing.assert_allclose(forecast(model, history, 7)[0], 200 + week, atol=6)


def test_ets_carries_a_trend_on_unless_told_not_to():
    history = 100 + 5.0 * np.arange(20)
    assert forecast(Ets(), history, frequency="weekly")[0, -1] > 203
    assert forecast(Ets(trend="none"), history, frequency="weekly")[0, -1] == pytest.approx(195, abs=1)
