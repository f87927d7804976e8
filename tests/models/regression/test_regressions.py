from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.models.christmas import shift_christmas
from storecast.models.regression.linear import Linear
from storecast.models.regression.robust_linear import RobustLinear
from storecast.models.regression.svd_linear import SvdLinear
from storecast.numerics.least_squares import solve_in_order
from storecast.numerics.low_rank import low_rank
from storecast.numerics.ridge import fitted, ridge
from storecast.panel.dataset import Column
from storecast.panel.periods import Periods
from tests.synthetic import make_dataset, make_panel

SEEDS = st.integers(0, 10_000)


def forecast(model, panel):
    return model.predict(panel, panel.future).values.reshape(len(panel), -1)


@given(SEEDS)
def test_the_batched_ridge_equals_one_solve_a_series(seed):
    rng = np.random.default_rng(seed)
    shared, own, target = rng.normal(size=(20, 3)), rng.normal(size=(5, 20)), rng.normal(size=(5, 20))
    weight, penalty = (rng.random((5, 20)) < 0.8).astype(float), rng.uniform(0.1, 2, 4)
    own[:3], weight[:3] = own[0], weight[0]
    values = fitted(shared, [own], ridge(shared, [own], np.where(weight, target, np.nan), weight, penalty))
    for row in range(5):
        table = np.column_stack([shared, own[row]])
        weighted = table.T * weight[row]
        expected = table @ np.linalg.solve(weighted @ table + np.diag(penalty), weighted @ target[row])
        np.testing.assert_allclose(values[row], expected, atol=1e-9)


@given(SEEDS)
def test_a_column_that_depends_on_earlier_ones_gets_a_coefficient_of_zero(seed):
    rng = np.random.default_rng(seed)
    table, target = rng.normal(size=(12, 5)), rng.normal(size=(12, 1))
    table[:, 2], table[:, 3] = table[:, 0] - 2 * table[:, 1], 0
    expected = np.zeros((5, 1))
    expected[[0, 1, 4]] = np.linalg.lstsq(table[:, [0, 1, 4]], target)[0]
    np.testing.assert_allclose(solve_in_order(table.T @ table, table.T @ target), expected, atol=1e-8)


def test_a_known_promotion_is_used_unless_the_options_leave_it_out():
    dataset = make_dataset("daily")
    panel, actual = make_panel(dataset, 14), dataset.sales[:, -14:]
    errors = [np.abs(forecast(model, panel) / actual - 1).mean() for model in (Linear(), Linear(known=()))]
    assert errors[0] < 0.07 < errors[1]


def test_the_holiday_flag_is_a_feature_when_asked_for():
    holiday = (np.random.default_rng(0).random((6, 130)) < 0.2).astype(np.float32)
    holiday[:, -1] = 1
    panel = make_panel(make_dataset(sales=100 + 100.0 * holiday, known={}, holiday=holiday))
    assert (forecast(Linear(holiday=True), panel)[:, -1] > 180).all()
    assert forecast(Linear(), panel)[:, -1].mean() < 150


def test_a_price_far_outside_its_history_moves_the_forecast_only_so_far():
    price = np.full((6, 130), 2, np.float32)
    price[:, 10:120:7], price[:, -1] = 1.99, 0.2
    panel = make_panel(make_dataset(sales=np.where(price < 2, 150.0, 100), known={"price": Column(price)}))
    assert (forecast(Linear(), panel)[:, -1] < 200).all()


def test_one_huge_outlier_a_year_ago_moves_the_robust_forecast_little():
    dataset = make_dataset("weekly", length=220)
    clean = make_panel(dataset)
    spiked = replace(clean, sales=clean.sales.copy())
    spiked.sales[:, clean.history - 52] *= 1000
    np.testing.assert_allclose(forecast(RobustLinear(), spiked), forecast(RobustLinear(), clean), rtol=0.15)
    assert (forecast(Linear(), spiked)[:, 0] > 10 * forecast(Linear(), clean)[:, 0]).all()


@given(SEEDS, st.sampled_from([(6, 30), (30, 6)]))
def test_the_low_rank_fit_equals_a_truncated_svd(seed, shape):
    sales = np.random.default_rng(seed).normal(size=shape)
    level = sales.mean(axis=1, keepdims=True)
    left, sizes, right = np.linalg.svd(sales - level)
    np.testing.assert_allclose(
        low_rank(sales, 3).values, level + left[:, :3] * sizes[:3] @ right[:3], atol=1e-7
    )


def test_smoothing_across_a_group_beats_each_noisy_series_alone():
    rng = np.random.default_rng(0)
    truth = np.tile(rng.uniform(50, 150, 52), (40, 3))[:, :130]
    panel = make_panel(make_dataset(stores=40, departments=1, sales=truth + rng.normal(0, 20, truth.shape)))
    alone, smoothed = (
        np.abs(forecast(m, panel) - truth[:, -6:]).mean() for m in (Linear(), SvdLinear(components=1))
    )
    assert smoothed < 0.8 * alone


def test_an_unknown_cell_is_not_read_as_zero_by_default():
    sales = np.full((6, 130), 100.0)
    sales[0, 60:90] = np.nan
    panel = make_panel(make_dataset(sales=sales))
    assert forecast(SvdLinear(), panel)[0] == pytest.approx(100)
    assert (forecast(SvdLinear(missing="zero"), panel)[0] < 90).all()


@pytest.mark.parametrize("by_week_number", [True, False])
def test_a_christmas_one_day_later_moves_a_seventh_of_the_peak_into_the_next_week(by_week_number):
    panel = make_panel(replace(make_dataset(length=104), periods=Periods("weekly", date(2010, 1, 2), 6)), 10)
    values = np.where(panel.dates == np.datetime64("2011-12-23"), 800.0, 100)[None]
    shifted = shift_christmas(panel, values, by_week_number=by_week_number)
    assert shifted[0, -3:] == pytest.approx([100, 700, 200])
    np.testing.assert_array_equal(shifted[0, :-3], 100)


def test_the_christmas_shift_goes_by_the_mean_of_the_years_learned_from():
    """Christmas is the 1st day of its week in 2010, the 2nd in 2011 and the 4th in 2012: 2.5 days later."""
    panel = make_panel(replace(make_dataset(length=157), periods=Periods("weekly", date(2010, 1, 2), 6)), 10)
    values = np.where(panel.dates == np.datetime64("2012-12-21"), 800.0, 100)[None]
    assert shift_christmas(panel, values, by_week_number=False)[0, -3:] == pytest.approx([550, 350, 100])
