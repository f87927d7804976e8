"""What every model in the registry must do. A new one is tested here unasked."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.config.service import RunConfig
from storecast.data.dataset import Column
from storecast.data.periods import FREQUENCIES
from storecast.models.base import Learner
from storecast.models.registry import MODELS
from storecast.pipeline import plan
from storecast.pipeline.pool import Pool
from storecast.pipeline.request import forecast_request
from storecast.pipeline.run import run_forecast
from storecast.pipeline.store import Store
from tests.synthetic import forecast_tables, make_config, make_dataset, make_panel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

HORIZON = 6
# Options that only save time, then the forms of a model that take another path through its code.
TABLES = {name: {} for name in MODELS} | {
    "random_forest": {"trees": 8},
    "mlp": {"iterations": 15},
    "lightgbm": {"rounds": 30, "rate": 0.2},
    "forest_svm": {"forests": 2, "trees": 5, "svms": 2, "costs": [100]},
    "ensemble": {"members": ["linear", "median"], "rule": "best"},
    "pooled_forest": {"type": "random_forest", "trees": 8, "pooled": True},
    "forest_on_components": {"type": "random_forest", "trees": 3, "pca": 5},
    "linear_on_components": {"type": "linear", "pca": 1000},
    "exact_linear": {"type": "linear", "exact": True},
    "grouped_median": {"type": "median", "by": ["weekday", "promo"]},
    "polynomial_svm": {"type": "svm", "kernel": "polynomial", "pca": 0},
    "tsb": {"type": "croston", "method": "tsb"},
}


def config_of(name, **forecast):
    return make_config([name], HORIZON, {"models": TABLES}, **{"quantiles": [], **forecast})


LEARNERS = [name for name in TABLES if isinstance(config_of(name).build_model(name), Learner)]


def awkward_dataset(frequency):
    """The first six series are short, constant, all zero, negative, gappy and spiked; two are ordinary."""
    dataset = make_dataset(frequency, stores=4)
    sales, rng = dataset.sales, np.random.default_rng(1)
    sales[0, :-5] = np.nan
    sales[1] = 7.1
    sales[2] = np.nan
    sales[2, -10:] = 0
    sales[3] *= -1
    sales[4, rng.random(dataset.length) < 0.5] = np.nan
    sales[5, -9] = 1e9
    width = dataset.known["promo"].values.shape[1]
    price = rng.choice(np.float32([1.99, 2.49]), (len(sales), width))
    display = rng.integers(3, size=price.shape).astype(np.float32)
    display[:, -18] = 3
    known = dataset.known | {"price": Column(price), "display": Column(display, categorical=True)}
    return replace(dataset, known=known, static={"size": Column(np.arange(8, dtype=np.float32))})


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("name", TABLES)
def test_awkward_series_all_get_a_finite_forecast_from_the_model_itself(name, frequency, tmp_path):
    table = forecast_tables(awkward_dataset(frequency), config_of(name), tmp_path)["forecasts"]
    assert len(table) == 8 * HORIZON
    assert table["forecast"].is_finite().all()
    assert table["fallback"].is_null().all()
    constant = table.filter(store="s000", dept="d01")["forecast"]
    assert constant.is_between(0, 71).all()


@pytest.mark.parametrize("name", TABLES)
def test_a_lone_series_of_four_periods_is_forecast(name, tmp_path):
    dataset = make_dataset("weekly", 1, 1, sales=np.array([[10.0, 12, 9, 11]]))
    table = forecast_tables(dataset, config_of(name, quantiles=[0.1, 0.9]), tmp_path)["forecasts"]
    assert table["fallback"].is_null().all()
    assert table["forecast"].is_between(5, 20).all()
    assert (table["q10"] <= table["q90"]).all()


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("name", TABLES)
def test_ordinary_series_are_forecast_near_their_sales(name, frequency, tmp_path):
    dataset = make_dataset(frequency, stores=2)
    as_of = dataset.periods.last_day(dataset.length - HORIZON)
    forecast = forecast_tables(dataset, config_of(name), tmp_path, as_of)["forecasts"]["forecast"].to_numpy()
    actual = dataset.sales[:, -HORIZON:].ravel()
    assert np.abs(forecast - actual).sum() < 0.4 * actual.sum()


@pytest.mark.parametrize("name", TABLES)
def test_a_changed_future_moves_no_forecast_or_quantile(name, tmp_path):
    dataset = make_dataset("weekly", stores=2)
    history = dataset.length - 10
    changed = dataset.sales.copy()
    changed[:, history:] = changed[::-1, history:] * 50
    changed[0, history:] = np.nan
    config, as_of = config_of(name, quantiles=[0.1, 0.9]), dataset.periods.last_day(history)
    before = forecast_tables(dataset, config, tmp_path / "before", as_of)
    after = forecast_tables(replace(dataset, sales=changed), config, tmp_path / "after", as_of)
    assert_frame_equal(before["forecasts"], after["forecasts"], check_exact=True)


@pytest.mark.parametrize("name", TABLES)
def test_small_batches_on_two_workers_give_what_one_batch_gives(name, tmp_path, monkeypatch):
    dataset, config = awkward_dataset("weekly"), config_of(name)
    whole = forecast_tables(dataset, config, tmp_path / "whole")["forecasts"]
    monkeypatch.setattr(plan, "_BATCH_CELLS", 1)
    with Store(str(tmp_path / "split")) as store, Pool(RunConfig(workers=2, runner="threads")) as pool:
        split = run_forecast(forecast_request(config, dataset), store, pool.map).tables["forecasts"]
    assert_frame_equal(whole, split, rel_tol=1e-6, abs_tol=1e-4)
    assert whole.select(pl.col("forecast").n_unique()).item() > 3


@pytest.mark.parametrize("name", LEARNERS)
def test_other_key_codes_and_another_order_of_partitions_change_nothing(name):
    model, panel = config_of(name).build_model(name), make_panel(make_dataset("daily", stores=2))
    order = {"series": [3, 1, 0, 2], "group": [1, 3, 0, 2], "all": [0, 1, 2, 3]}[model.partition]
    other = replace(panel, keys=3 * panel.keys + 5, group=panel.group + 4).take(np.array(order))
    expected = model.predict(panel, panel.future).values.reshape(4, -1)[order]
    np.testing.assert_allclose(model.predict(other, other.future).values, expected.ravel(), rtol=1e-6)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_leaves_its_panel_alone_and_fills_gaps_if_it_says_so(name):
    model, panel = config_of(name).build_model(name), make_panel(make_dataset("weekly", stores=2))
    gaps = np.zeros(panel.sales.shape, bool)
    gaps[0, 70:73] = gaps[3, 100] = True
    panel.sales[gaps] = np.nan
    wanted, before = gaps | panel.future if model.fills_gaps else panel.future, panel.sales.copy()
    values = model.predict(panel, wanted).values
    assert values.shape == (wanted.sum(),)
    assert np.isfinite(values).all()
    np.testing.assert_array_equal(panel.sales, before)
    assert 0 < model.lighter().cost(panel) <= model.cost(panel)
