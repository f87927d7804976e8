from datetime import date

import numpy as np
import polars as pl
import pytest
from dateutil.easter import easter

import storecast
from benchmarks.datasets import CONTESTS
from storecast.models.auto import Auto, Members
from storecast.panel.dataset import EVENT_SCHEMA, Column
from storecast.panel.periods import Periods
from tests.synthetic import make_dataset, make_panel

WEEKS = Periods("weekly", date(2020, 1, 1))


def noisy(expected, seed=0):
    return expected * np.random.default_rng(seed).lognormal(0, 0.03, expected.shape)


def predicted(sales, frequency="weekly", horizon=8, metric="wape", **fields):
    dataset = make_dataset(frequency, len(sales) // 2, sales=sales, **{"known": {}, **fields})
    panel = make_panel(dataset, horizon)
    return (
        Members(metric=metric).lighter().predict(panel, panel.future).values.mean(axis=0).reshape(-1, horizon)
    )


def test_an_easter_peak_moves_with_easter_and_only_in_its_department():
    expected = np.full((20, 176), 100.0)
    expected[
        ::2, WEEKS.containing(np.array([easter(year) for year in range(2020, 2024)], "datetime64[D]") - 1)
    ] = 400
    assert predicted(noisy(expected), horizon=12) == pytest.approx(expected[:, -12:], rel=0.2)


def test_a_regional_event_lifts_only_its_region():
    days = np.array(["2020-03-05", "2020-10-15", "2021-01-12", "2021-03-20"], "datetime64[D]")
    expected = np.full((20, 450), 100.0)
    expected[:10, (days - np.datetime64("2020-01-01")).astype(int)] = 200
    events = pl.DataFrame({"name": "fair", "day": days, "region": "north"}, EVENT_SCHEMA)
    regions = pl.Series(["north"] * 10 + ["south"] * 10)
    forecast = predicted(noisy(expected), "daily", events=events, region=regions)
    assert forecast == pytest.approx(expected[:, -8:], rel=0.15)


def test_a_price_cut_sells_what_earlier_ones_did():
    price = np.random.default_rng(0).choice(np.float32([2, 2, 1.8, 1.5]), (20, 80))
    expected = 800 * price.astype(float) ** -3
    assert predicted(noisy(expected), known={"price": Column(price)}) == pytest.approx(
        expected[:, -8:], rel=0.12
    )


def test_slow_sellers_get_their_mean_by_default_and_their_median_under_absolute_error():
    rates = np.random.default_rng(0).uniform(0.05, 0.4, (200, 1))
    sales = np.random.default_rng(1).poisson(rates, (200, 400)).astype(float)
    assert predicted(sales, "daily", 28, "rmsse").mean() == pytest.approx(rates.mean(), rel=0.05)
    assert predicted(sales, "daily", 28, "mae").mean() < 0.3 * rates.mean()


def test_the_blend_leans_toward_the_member_that_did_best_in_rehearsals():
    actual = np.array([[1.5, 1.5, np.nan]])
    forecasts = np.array([0.0, 0.0, 1.5])[:, None, None] * np.ones((3, 1, 3))
    blend, weight = Auto(metric="rmse"), np.ones((1, 3))
    assert (
        blend.combine(forecasts, actual, weight)[0, -1]
        > 1.3 * blend.combine(forecasts, actual * np.nan, weight)[0, -1]
    )


@pytest.mark.parametrize("name", ["stallion", "dominicks_oj"])
def test_the_smaller_contests_stay_at_their_targets_with_honest_ranges(name, real_data, tmp_path):
    contest = CONTESTS[name]
    scores = storecast.backtest(contest.write(tmp_path))["leaderboard"].row(0, named=True)
    # Another processor's rounding grows other trees, which moves a score by a few tenths of a percent.
    assert scores[contest.metric] <= 1.01 * contest.target
    assert 0.75 <= scores["coverage"] <= 0.85


def test_less_than_a_week_of_days_is_forecast():
    assert predicted(np.full((2, 18), 5.0), "daily", horizon=14) == pytest.approx(5, rel=0.01)
