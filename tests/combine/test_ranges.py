import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.combine.ranges import PastErrors, ranges
from storecast.config.forecast import ForecastConfig

SETTINGS = ForecastConfig(horizon=8, allow_negative=True)


def calibrated(errors, settings=SETTINGS):
    """The ranges around a forecast of 0, from all rehearsals but the last, which is then the truth."""
    spread = np.ones(errors.shape)
    record = PastErrors(errors[:, :-1], spread[:, :-1], spread[:, -1])
    quantiles = ranges(np.zeros(errors[:, -1].shape), record, np.ones(len(errors)), settings)
    return quantiles, (quantiles[0.1] <= errors[:, -1]) & (errors[:, -1] <= quantiles[0.9])


def normal(series=600):
    return np.random.default_rng(0).normal(size=(series, 5, 8))


def test_ranges_widen_with_the_lead_as_the_errors_did():
    quantiles, inside = calibrated(normal() * np.sqrt(np.arange(1, 9)))
    assert inside.mean(axis=0) == pytest.approx(0.8, abs=0.06)
    assert quantiles[0.9][:, -1].mean() > 2 * quantiles[0.9][:, 0].mean()


def test_a_series_that_erred_more_gets_a_wider_range():
    quantiles, inside = calibrated(normal() * np.repeat([1, 3], 300)[:, None, None])
    assert quantiles[0.9][300:].mean() > 1.8 * quantiles[0.9][:300].mean()
    assert inside.mean() == pytest.approx(0.8, abs=0.03)


def test_a_model_that_is_always_far_too_low_has_its_range_moved_up():
    quantiles, inside = calibrated(normal() + 6)
    assert quantiles[0.1].mean() > 3
    assert inside.mean() > 0.7


def test_one_wild_rehearsal_does_not_widen_the_range():
    errors = normal()
    errors[:, 1] *= 4
    assert calibrated(errors)[1].mean() == pytest.approx(0.8, abs=0.04)


@given(st.integers(0, 1000), st.sampled_from([1, 3, 80, 400]), st.floats(0, 1))
def test_quantiles_are_finite_in_order_and_floored_whatever_is_missing(seed, series, missing):
    rng = np.random.default_rng(seed)
    errors = rng.standard_cauchy((series, 3, 8)).round()
    errors[rng.random(errors.shape) < missing] = np.nan
    values = np.stack(
        list(calibrated(errors, ForecastConfig(horizon=8, quantiles=(0.02, 0.1, 0.5, 0.6, 0.9)))[0].values())
    )
    assert np.isfinite(values).all()
    assert (values[0] >= 0).all()
    assert (np.diff(values, axis=0) >= 0).all()
