from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.features.lags import default_lags, exponential_mean, history_features, triangular_mean
from storecast.panel.periods import FREQUENCIES, Periods


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    return np.where(rng.random((3, 60)) < 0.2, np.nan, rng.random((3, 60)))


@pytest.mark.parametrize("window", [1, 5, 11, 101])
def test_the_triangular_mean_equals_pandas(values, window):
    expected = pd.DataFrame(values.T).rolling(window, min_periods=1, win_type="triang").mean()
    np.testing.assert_allclose(triangular_mean(values, window), expected.T, rtol=1e-5)


def test_the_exponential_mean_equals_pandas(values):
    expected = pd.DataFrame(values.T).ewm(alpha=0.3, adjust=False, ignore_na=True).mean()
    np.testing.assert_allclose(exponential_mean(values, 0.3), expected.T, rtol=1e-5)


@given(st.sampled_from(FREQUENCIES), st.integers(1, 800))
def test_no_default_lag_is_shorter_than_the_horizon(frequency, horizon):
    assert horizon <= min(default_lags(Periods(frequency, date(2020, 1, 1)), horizon)) < horizon + 7


def test_ninety_days_ahead_gets_lags_of_91_to_728_days():
    lags = default_lags(Periods("daily", date(2020, 1, 1)), 90)
    assert lags == [91, 98, 105, 112, 119, 126, 182, 364, 546, 728]


def test_features_of_the_horizon_are_the_same_whether_or_not_its_sales_are_known(values):
    hidden, cells = (
        np.where(np.arange(60) < 50, values, np.nan),
        np.nonzero(np.tile(np.arange(60) >= 50, (3, 1))),
    )
    known, unknown = (dict(history_features(x, cells, [10, 20], [7], [0.5])) for x in (values, hidden))
    assert len(known) == 5
    np.testing.assert_equal(known, unknown)
