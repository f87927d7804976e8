from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.config.metrics import METRICS, MetricName
from storecast.errors import RunError
from storecast.evaluation.metrics import Truth, score


def case(seed, leads=5):
    rng = np.random.default_rng(seed)
    history, actual = rng.poisson(4, (6, 30)).astype(float), rng.poisson(3, (6, leads)).astype(float)
    actual[:, 1:][rng.random((6, leads - 1)) < 0.2] = np.nan
    truth = Truth.after(history, actual, rng.random(actual.shape) < 0.3, np.ones(actual.shape, bool))
    return history, truth, rng.uniform(0.1, 6, actual.shape)


@given(st.integers(0, 10_000))
def test_every_metric_equals_its_textbook_form(seed):
    history, truth, forecast = case(seed)
    known = ~np.isnan(truth.actual)
    a, f, weight = truth.actual[known], forecast[known], np.where(truth.holiday, 5, 1)[known]
    errors, steps = forecast - truth.actual, np.diff(history)
    expected = {
        "rmsse": np.sqrt(np.nanmean(errors**2, axis=1) / (steps**2).mean(axis=1)).mean(),
        "wmae": np.average(abs(f - a), weights=weight),
        "mae": abs(f - a).mean(),
        "rmse": np.sqrt(((f - a) ** 2).mean()),
        "wape": abs(f - a).sum() / a.sum(),
        "mape": (abs(f - a)[a > 0] / a[a > 0]).mean(),
        "smape": (200 * abs(f - a) / (f + a)).mean(),
        "rmspe": np.sqrt((((f - a)[a > 0] / a[a > 0]) ** 2).mean()),
        "mase": (np.nanmean(abs(errors), axis=1) / abs(steps).mean(axis=1)).mean(),
        "bias": (f - a).sum() / a.sum(),
        "pinball": np.mean(
            [np.where(a > v, q * (a - v), (1 - q) * (v - a)) for q, v in ((0.1, f - 1), (0.9, f + 2))]
        ),
        "coverage": ((f - 1 <= a) & (a <= f + 2)).mean(),
    }
    assert score(truth, forecast, {0.1: forecast - 1, 0.9: forecast + 2}).overall() == pytest.approx(expected)
    assert set(expected) == set(METRICS) == set(get_args(MetricName))


def test_a_missing_forecast_is_an_error_and_not_a_perfect_score():
    _, truth, forecast = case(0)
    forecast[0, 0] = np.nan
    with pytest.raises(RunError, match="no forecast"):
        score(truth, forecast)


def test_folds_of_different_lengths_pool_by_lead():
    (_, short, first), (_, long, second) = case(1, leads=3), case(2, leads=5)
    by_lead = (score(short, first) + score(long, second)).per_lead()["mae"]
    opening = np.r_[(first - short.actual)[:, 0], (second - long.actual)[:, 0]]
    assert by_lead[0] == pytest.approx(abs(opening).mean())
    assert by_lead[4] == pytest.approx(np.nanmean(abs(second - long.actual)[:, 4]))


def test_closed_days_do_not_flatter_coverage():
    actual, is_open = np.array([[0.0, 0, 9, 5]]), np.array([[False, False, True, True]])
    truth, forecast = Truth.after(np.array([[1.0, 2]]), actual, ~is_open, is_open), 5.0 * is_open
    assert score(truth, forecast, {0.1: forecast * 0.9, 0.9: forecast * 1.1}).overall()["coverage"] == 0.5
