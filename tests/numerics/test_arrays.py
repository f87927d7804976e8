import numpy as np
import pytest

from storecast.numerics.arrays import group_sums, known_mean, latest, moving_mean


@pytest.fixture
def gappy():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 30))
    values[:4][rng.random((4, 30)) < 0.4] = np.nan
    values[4, :25] = values[5] = values[6, 20:] = values[:, 3] = np.nan
    return values


def test_an_unknown_cell_spoils_only_the_sum_of_its_own_group(gappy):
    groups, weights = np.arange(12) // 5 * 2, np.arange(12.0)
    expected = [(gappy * weights[:, None])[groups == code].sum(axis=0) for code in range(5)]
    np.testing.assert_allclose(group_sums(gappy, groups, weights), expected)


def test_flags_are_counted_and_no_rows_give_no_groups():
    assert group_sums(np.ones(300, bool), np.zeros(300, np.int8)).tolist() == [300]
    assert group_sums(np.ones((0, 3)), np.zeros(0, int)).shape == (0, 3)
    with pytest.raises(ValueError, match="below 0"):
        group_sums(np.ones(2), np.array([0, -1]))


@pytest.mark.parametrize("count", [1, 8, 28, 40])
def test_the_latest_values_skip_gaps(gappy, count):
    expected = [np.r_[np.full(count, np.nan), row[~np.isnan(row)]][-count:] for row in gappy]
    np.testing.assert_array_equal(latest(gappy, count), expected)


def test_a_moving_mean_is_of_the_known_cells_around_each(gappy):
    expected = np.array([known_mean(gappy[:, max(at - 2, 0) : at + 3]) for at in range(30)]).T
    np.testing.assert_allclose(moving_mean(gappy, 5), expected)
    np.testing.assert_allclose(moving_mean(np.asfortranarray(gappy), 5), expected)
    np.testing.assert_allclose(moving_mean(gappy[0], 5), expected[0])
