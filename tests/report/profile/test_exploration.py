from functools import reduce

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_ind

from storecast.numerics import packed
from storecast.panel.outliers import outliers
from storecast.report.profile import exploration, heatmap
from storecast.report.profile.page import profile_page
from tests.synthetic import make_config, make_dataset, relabelled


def test_a_flags_effect_matches_scipys_welch_test():
    rng = np.random.default_rng(0)
    on = rng.random((4, 20)) < 0.2
    sales = rng.normal(10 + on, 1 + 2 * on)
    sales[0, :5] = np.nan
    parts = [exploration.contrast(sales[rows], on[rows], ~on[rows]) for rows in (slice(1), slice(1, 4))]
    found = exploration.effect(parts)
    expected = ttest_ind(sales[on], sales[~on], equal_var=False, nan_policy="omit")
    assert (found.t, found.p, found.on) == pytest.approx((*expected, np.nanmean(sales[on])))


def test_a_flag_that_mostly_large_series_have_shows_no_effect_within_series():
    sales = np.array([[100.0] * 4, [10.0] * 4])
    on = np.array([[1, 1, 1, 0], [1, 0, 0, 0]], bool)
    found = exploration.effect([exploration.contrast(sales, on, ~on)])
    assert found.on > 2 * found.off
    assert found.within == 0


def test_variance_shares_match_an_svd_of_each_group():
    sales, groups = make_dataset(stores=5).sales, np.arange(10) % 2
    centred = sales - sales.mean(axis=1, keepdims=True)
    variance = sum(np.linalg.svd(centred[groups == group], compute_uv=False) ** 2 for group in (0, 1))
    np.testing.assert_allclose(exploration.variance_shares(sales, groups, 3), variance[:3] / variance.sum())


def test_a_spike_is_an_outlier_and_a_slow_sellers_sales_are_not():
    sales = np.array([[10, 11, 9, 10, 500, 12, 8], [0, 0, 1, 0, 2, 0, np.nan]])
    assert [part.tolist() for part in outliers(sales)] == [[0], [4], [10]]


def test_calendar_means_weigh_each_known_value_alike():
    levels, means = exploration.means_by(np.array([1, 6, 8]), np.array([1, 2, 2]), np.array([12, 1, 12]))
    assert dict(zip(levels, means, strict=True)) == {1: 3, 12: 3}


def test_a_histogram_counts_every_value():
    edges, counts = exploration.Tally.of(np.array([-1, 0, 0, 2, 3, 900])).histogram(top=3)
    assert (edges.tolist(), counts.tolist()) == ([0, 1, 2, 3], [1, 2, 0, 1, 2])


@pytest.mark.parametrize(("room", "tolerance"), [(10**6, 1e-12), (2000, 1e-5)])
def test_percentiles_over_parts_are_numpys_and_stay_close_once_the_values_are_too_many(
    room, tolerance, monkeypatch
):
    monkeypatch.setattr(packed, "PART_CELLS", room)
    rng, levels = np.random.default_rng(0), [0, 1, 25, 50, 75, 99, 100]
    values = rng.normal(1, 1, (40, 500)) * (rng.random((40, 500)) < 0.8)
    tally = reduce(exploration.Tally.joined, map(exploration.Tally.of, values))
    assert (len(tally.values) < len(np.unique(values))) == (room == 2000)
    np.testing.assert_allclose(tally.percentiles(levels), np.percentile(values, levels), tolerance)
    assert tally.counts[tally.values == 0].sum() == (values == 0).sum()
    assert tally.counts[tally.values < 0].sum() == (values < 0).sum()


def test_a_sample_takes_small_groups_whole_and_weighs_up_a_large_one():
    groups = np.r_[np.arange(300) // 3 + 1, np.zeros(1000, int)]
    rows, weights = exploration.sample(groups, 400)
    assert (len(rows), weights.sum()) == (350, 1300)
    rows, weights = exploration.sample(groups[:300] - 1, 100)
    assert (len(rows), len(set(groups[rows])), set(weights)) == (99, 33, {1})


def test_a_heat_map_orders_ids_as_numbers_and_says_when_it_is_cut(monkeypatch):
    monkeypatch.setattr(heatmap, "MAX_SIDE", 3)
    dataset = make_dataset(stores=4, departments=1, group=None)
    dataset = relabelled(dataset, pl.DataFrame({"store": ["1", "10", "2", "A"]}))
    drawn = heatmap.Heatmap(dataset)
    drawn.add(np.arange(4), dataset, dataset.sales)
    grid = drawn.data
    assert (grid["rows"], grid["across"], grid["cropped"]) == (["1", "2", "10"], "Month", True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
@pytest.mark.parametrize("sales", [np.zeros((1, 9)), np.full((1, 1), 0.5), -np.eye(2, 30)])
def test_odd_sales_still_get_a_profile_with_the_calendar_of_their_frequency(frequency, sales):
    html = profile_page(make_config(), make_dataset(frequency, stores=len(sales), departments=1, sales=sales))
    assert ("By weekday" in html) == (frequency == "daily")
    assert ("By week of the year" in html) == (frequency != "monthly")
