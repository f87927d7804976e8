import numpy as np
import pytest

from storecast.models.auto.memory import Memory, running_means, weekday_means


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    values = rng.gamma(2, size=(3, 80)).astype(np.float32)
    values[rng.random(values.shape) < 0.2] = values[0, 10:] = np.nan
    return values


def faded(row, weights):
    known = ~np.isnan(row) & (weights > 0)
    return np.average(row[known], weights=weights[known]) if known.any() else np.nan


@pytest.mark.parametrize(("name", "half_life"), [("usual", 2.5), ("longest", 15)])
def test_a_memory_is_the_faded_mean_of_the_periods_up_to_its_origin(sales, name, half_life):
    series, origins = np.divmod(np.arange(240), 80)
    ages = origins[:, None] - np.arange(80)
    expected = [
        faded(*each) for each in zip(sales[series], 0.5 ** (ages / half_life) * (ages >= 0), strict=True)
    ]
    memory = Memory(~np.isnan(sales), series, origins, "monthly")
    np.testing.assert_allclose(memory.mean(sales, name), expected, rtol=1e-3)
    np.testing.assert_allclose(running_means(sales, "monthly", name).ravel(), expected, rtol=1e-3)


def test_the_shortest_memory_of_a_series_long_unknown_is_its_lifetime_mean(sales):
    memory = Memory(~np.isnan(sales), np.array([0]), np.array([79]), "monthly")
    assert memory.mean(sales, "last") == pytest.approx(np.nanmean(sales[0]), rel=1e-4)


def test_a_weekday_is_remembered_by_its_own_days(sales):
    days = np.arange(-3, 80)
    ages = days[:, None] - np.arange(80)
    expected = [faded(sales[1], each) for each in 0.88 ** (ages / 7) * (ages >= 0) * (ages % 7 == 0)]
    np.testing.assert_allclose(weekday_means(sales, np.ones(83, int), days), expected, rtol=1e-5)
