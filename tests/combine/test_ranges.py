from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from storecast.combine.distribution import Demand
from storecast.combine.errors import Errors
from storecast.combine.ranges import Rehearsal
from storecast.engine.series_state import SeriesState
from storecast.panel.cut import cut
from tests.synthetic import make_dataset, make_window

H, HISTORIES = 8, (60, 68, 76, 84, 92)
WIDTH = HISTORIES[-1] + H


def errors_of(sales, forecast, departments=1, median=False, rehearsals=4):
    """For the last window of `sales`, where `forecast` is what was said of each period."""
    dataset = make_dataset(stores=len(sales) // departments, departments=departments, sales=sales, known={})
    forecast = np.broadcast_to(forecast, sales.shape).astype(float)
    windows = [make_window(dataset, H, history) for history in HISTORIES[4 - rehearsals :]]
    *past, now = (
        Rehearsal(SeriesState.of(cut(dataset, w), dataset.periods), forecast[:, w.ahead], sales[:, w.ahead])
        for w in windows
    )
    final = now.forecast * now.state.selling
    return Errors(now.state, past, dataset.hierarchy, dataset.periods, median, False, final, final)


def held(errors, sales):
    low, high = errors.quantiles([0.1, 0.9]).values()
    return (low <= sales[:, -H:]) & (sales[:, -H:] <= high)


def noise(series=300, seed=0):
    return np.random.default_rng(seed).normal(size=(series, WIDTH))


@pytest.mark.parametrize("mean", [0.05, 0.4, 2, 9, 300])
@pytest.mark.parametrize("clumps", [1e-9, 0.5])
def test_the_family_holds_the_poisson_and_the_negative_binomial(mean, clumps):
    levels, truth = np.arange(0.025, 1, 0.05), stats.nbinom(1 / clumps, 1 / (1 + clumps * mean))
    demand = Demand(*np.array([mean, truth.std(), 1, 0, 0]), np.array(True))
    assert np.abs(demand.quantiles(levels, False) - truth.ppf(levels)).mean() < 0.1 + 0.002 * mean


def test_ranges_widen_with_the_lead_as_the_errors_did():
    growing = np.sqrt((np.arange(WIDTH) - HISTORIES[0]) % H + 1)
    sales = 100 + 3 * noise() * growing
    errors = errors_of(sales, 100)
    assert held(errors, sales).mean() == pytest.approx(0.8, abs=0.05)
    assert errors.cells.deviation[:, -1].mean() > 1.4 * errors.cells.deviation[:, 0].mean()


def test_a_series_that_erred_more_gets_a_wider_range():
    sales = 100 + 5 * noise()
    said = 100 + 12 * noise(seed=1) * (np.arange(300) >= 150)[:, None]
    low, high = errors_of(sales, said).quantiles([0.1, 0.9]).values()
    assert (high - low)[150:].mean() > 1.4 * (high - low)[:150].mean()


def test_what_the_model_foresees_does_not_widen_the_range():
    promoted = 100 * (1 + (noise(seed=1) > 0.8))
    sales = promoted * (1 + 0.05 * noise())
    assert held(errors_of(sales, promoted), sales).mean() == pytest.approx(0.8, abs=0.05)


def test_a_model_that_is_always_far_too_low_still_has_a_range_that_holds():
    sales = 100 + 5 * noise()
    assert held(errors_of(sales, 70), sales).mean() > 0.7


def test_one_wild_rehearsal_widens_the_range_only_a_little():
    sales, said = 100 + 5 * noise(), np.full((300, WIDTH), 100.0)
    said[:, 68:76] += 20 * noise(seed=1)[:, :H]
    assert 5 < errors_of(sales, said).cells.deviation.mean() < 7


def test_three_series_keep_their_skew():
    sales = 100 * np.exp(0.6 * noise(3))
    low, middle, high = errors_of(sales, 100, median=True).quantiles([0.1, 0.5, 0.9]).values()
    assert middle.mean() == pytest.approx(100, rel=0.06)
    assert (high - middle).mean() > 1.5 * (middle - low).mean()


def test_a_slow_seller_whose_median_is_0_has_a_mean_and_an_upper_end():
    sales = np.random.default_rng(0).poisson(0.3, (300, WIDTH)).astype(float)
    errors = errors_of(sales, 0, median=True)
    assert errors.mean.mean() == pytest.approx(0.3, rel=0.1)
    assert np.median(errors.quantiles([0.9])[0.9]) == 1


def test_an_override_scales_the_range_of_its_own_series_alone():
    plain = errors_of(100 + 5 * noise(4), 100)
    factors = np.array([1, 3, 0, 1])[:, None]
    changed = replace(plain, forecast=plain.forecast * factors)
    assert changed.quantiles([0.9])[0.9] == pytest.approx(plain.quantiles([0.9])[0.9] * factors)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([1, 3, 40]), st.floats(0, 1), st.integers(0, 4), st.booleans())
def test_quantiles_are_finite_in_order_and_floored_whatever_is_missing(
    seed, series, gaps, rehearsals, median
):
    rng = np.random.default_rng(seed)
    sales = rng.standard_cauchy((series, WIDTH)).round(seed % 2) * 10.0 ** rng.integers(-2, 6, (series, 1))
    sales[rng.random(sales.shape) < gaps] = np.nan
    errors = errors_of(sales, rng.poisson(1, sales.shape), median=median, rehearsals=rehearsals)
    levels = np.array([0.001, 0.1, 0.5, 0.6, 0.9, 0.9999])
    total = errors.shocks.parts(errors.cells, np.zeros(series, int), np.ones((series, H)), np.eye(H)).demand(
        errors.shares
    )
    for demand in (errors.cells, total):
        values = demand.quantiles(levels[:, None, None], False)
        assert np.isfinite(values).all()
        assert (values[0] >= 0).all()
        assert (np.diff(values, axis=0) >= 0).all()
