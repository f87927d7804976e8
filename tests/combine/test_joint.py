from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from storecast.combine.joint import Totals, summed
from tests.combine.test_ranges import HISTORIES, WIDTH, H, errors_of, noise
from tests.synthetic import forecast_tables, make_config, make_dataset


def predicted(sales, forecast, **more):
    errors = errors_of(sales, forecast, **more)
    return SimpleNamespace(forecast=errors.forecast, errors=errors)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Negative binomial sales, whose sums are too. Half of the series sell about 1 a week, and half about 100."""
    rng = np.random.default_rng(0)
    rates = np.repeat([1, 100], 150) * rng.uniform(0.5, 1.5, 300)
    chance = np.repeat([0.8, 0.25], 150)
    size = rates * chance / (1 - chance)
    sales = rng.negative_binomial(size[:, None], chance[:, None], (300, 130)).astype(float)
    config = make_config(["auto"], 4, quantiles=[0.5, 0.9, 0.95, 0.99])
    dataset = make_dataset(stores=30, departments=10, sales=sales, known={})
    return forecast_tables(dataset, config, tmp_path_factory.mktemp("fits")), stats.nbinom(4 * size, chance)


@pytest.mark.parametrize(("level", "within"), [(50, 0.05), (90, 0.05), (95, 0.05), (99, 0.1)])
@pytest.mark.parametrize("sellers", [slice(150), slice(150, None)], ids=["slow", "fast"])
def test_quantiles_of_sums_are_near_the_true_ones(generated, sellers, level, within):
    tables, truth = generated
    found = tables["horizon_totals"][f"q{level}"].to_numpy()
    assert found[sellers].sum() == pytest.approx(truth.ppf(level / 100)[sellers].sum(), rel=within)
    assert (found % 1 == 0).all()


def test_a_sum_of_one_cell_is_that_cell():
    one = predicted(100 + 5 * noise(6), 100)
    assert summed(one, spans=np.eye(H), levels=[0.9]).quantiles[0] == pytest.approx(
        one.errors.quantiles([0.9])[0.9]
    )


def width(low, high):
    return (high - low).mean() / 2.563


@pytest.mark.parametrize("shared", [0, 0.5])
def test_the_chains_range_is_as_wide_as_its_errors_are_shared(shared):
    sales = 100 + 5 * (np.sqrt(1 - shared) * noise(100) + np.sqrt(shared) * noise(1, seed=1))
    chain = Totals.by([()], predicted(sales, 100), np.ones((100, H)), np.eye(H), [0.1, 0.9], {})[()]
    assert 0.75 < width(*chain.quantiles().values()) / (5 * np.sqrt(100 + shared * 9900)) < 1.6


@pytest.mark.parametrize("lasting", [0, 0.5])
def test_a_series_total_is_as_wide_as_its_errors_last(lasting):
    missed = noise(seed=1)[:, (np.arange(WIDTH) - HISTORIES[0]) // H]
    sales = 100 + 5 * (np.sqrt(1 - lasting) * noise() + np.sqrt(lasting) * missed)
    total = summed(predicted(sales, 100), levels=[0.1, 0.9])
    assert width(*total.quantiles) == pytest.approx(5 * np.sqrt(H + lasting * H * (H - 1)), rel=0.2)


def test_weights_and_levels_may_differ_by_series():
    alike = predicted(np.repeat(100 + 5 * noise(1), 3, axis=0), 100)
    weights = np.clip(np.array([[2.5], [2.5], [0]]) - np.arange(H), 0, 1)
    sums = summed(alike, weights=weights, levels=np.array([[0.6, 0.95, 0.95]]))
    low, high, none = sums.quantiles[0, :, 0]
    assert sums.mean[:, 0].tolist() == [250, 250, 0]
    assert none == 0
    assert 250 < low < high
