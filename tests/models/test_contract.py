"""What every model in the registry must do. A new one is tested here unasked."""

from dataclasses import replace

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from storecast.config.data import DataConfig
from storecast.config.service import RunConfig
from storecast.engine import plan
from storecast.engine.cache import FitCache
from storecast.engine.plan import learners
from storecast.engine.pool import Pool
from storecast.engine.request import forecast_request
from storecast.ingest.load import load_dataset
from storecast.models.base import Learner
from storecast.models.registry import MODELS, build_model
from storecast.panel.dataset import Column
from storecast.panel.periods import FREQUENCIES
from storecast.runs.compute import run_forecast
from tests.extras import has_chronos
from tests.synthetic import collected, forecast_tables, make_config, make_dataset, make_panel, run_in_turn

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
    "own_regressor": {"type": "sklearn.ensemble:ExtraTreesRegressor", "n_estimators": 10, "rows": 2000},
}
if has_chronos():
    TABLES["chronos"] = {"context": 112, "precision": "float32"}
else:
    del TABLES["chronos"]
FLAT = ("naive", "mean", "median", "croston", "tsb")


def config_of(name, **forecast):
    return make_config([name], HORIZON, {"models": TABLES}, **{"quantiles": [], **forecast})


LEARNERS = [name for name in TABLES if isinstance(build_model(config_of(name), name), Learner)]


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
    np.testing.assert_allclose(constant, 7.1, rtol=0.2)
    assert constant.median() == pytest.approx(7.1, rel=0.05)


@pytest.mark.parametrize("name", TABLES)
def test_a_lone_series_of_four_periods_is_forecast(name, tmp_path):
    dataset = make_dataset("weekly", 1, 1, sales=np.array([[10.0, 12, 9, 11]]))
    table = forecast_tables(dataset, config_of(name, quantiles=[0.1, 0.9]), tmp_path)["forecasts"]
    assert table["fallback"].is_null().all()
    assert table["forecast"].is_between(5, 20).all()
    assert (table["q10"] < table["q90"]).all()


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("name", TABLES)
def test_ordinary_series_are_forecast_near_their_sales(name, frequency, tmp_path):
    dataset = make_dataset(frequency, stores=2)
    as_of = dataset.periods.last_day(dataset.length - HORIZON)
    forecast = forecast_tables(dataset, config_of(name), tmp_path, as_of)["forecasts"]["forecast"].to_numpy()
    actual = dataset.sales[:, -HORIZON:].ravel()
    assert np.abs(forecast - actual).sum() < 0.4 * actual.sum()


@pytest.mark.parametrize("name", [name for name in TABLES if name not in FLAT])
def test_a_model_that_is_not_flat_learns_the_weekdays(name, tmp_path):
    week = np.array([60.0, 80, 100, 100, 110, 150, 100])
    sales = np.tile(week, (4, 64)) * np.random.default_rng(0).lognormal(0, 0.03, (4, 448))
    found = by_series(run(make_dataset("daily", stores=2, sales=sales), name, tmp_path))
    assert np.abs(found - week[:HORIZON]).mean() < 0.5 * np.abs(week[:HORIZON] - 100).mean()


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


def run(dataset, name, folder, map_jobs=run_in_turn, as_of=None, **settings):
    config = config_of(name).model_copy(update={"run": RunConfig(**settings)})
    with FitCache(str(folder)) as store:
        return collected(run_forecast(forecast_request(config, dataset, as_of), store, map_jobs))


def partitions_of(name):
    return {learner.partition for learner, _ in learners(build_model(config_of(name), name), "weekly")}


SEPARABLE = [name for name in TABLES if partitions_of(name) <= {"series", "group"}]
POOLED = [name for name in TABLES if "pool" in partitions_of(name)]


def ladder():
    """Eight series, each three times the one before, so that none can pass for another."""
    dataset = make_dataset("weekly", stores=4)
    sizes = 30 * 3.0 ** np.arange(8)[:, None]
    return replace(dataset, sales=sizes * dataset.sales / dataset.sales.mean(axis=1, keepdims=True))


def by_series(result):
    return result.tables["forecasts"]["forecast"].to_numpy().reshape(-1, HORIZON)


@pytest.mark.parametrize("name", SEPARABLE)
def test_small_batches_on_two_workers_give_what_one_batch_gives(name, tmp_path, monkeypatch):
    dataset = awkward_dataset("weekly")
    whole = run(dataset, name, tmp_path / "whole")
    monkeypatch.setattr(plan, "_BATCH_CELLS", 1)
    with Pool(RunConfig(workers=2, runner="threads")) as pool:
        split = run(dataset, name, tmp_path / "split", pool.map)
    assert split.fitted > whole.fitted or name == "seasonal_naive"  # It needs no job.
    assert_frame_equal(whole.tables["forecasts"], split.tables["forecasts"], rel_tol=1e-6, abs_tol=1e-4)


@pytest.mark.parametrize("name", POOLED)
def test_series_in_shards_keep_their_own_forecasts_on_any_number_of_workers(name, tmp_path):
    dataset = ladder()
    whole, size = run(dataset, name, tmp_path / "whole"), 4 * (dataset.length + HORIZON)
    split = run(dataset, name, tmp_path / "split", shard_size=size)
    with Pool(RunConfig(workers=2, runner="threads")) as pool:
        side_by_side = run(dataset, name, tmp_path / "side by side", pool.map, shard_size=size)
    assert split.shards == 2
    assert split.frame("forecasts")["fallback"].is_null().all()
    np.testing.assert_array_equal(by_series(side_by_side), by_series(split))
    np.testing.assert_allclose(by_series(split).sum(axis=1), by_series(whole).sum(axis=1), rtol=0.15)


@pytest.mark.parametrize("name", TABLES)
def test_stores_that_sort_in_another_order_keep_their_forecasts(name, tmp_path):
    """A model that draws random rows draws others then, so it can only come close."""
    dataset, order = ladder(), np.array([4, 5, 0, 1, 6, 7, 2, 3])
    renamed = replace(dataset.take(order), hierarchy=dataset.hierarchy)
    expected = by_series(run(dataset, name, tmp_path / "before"))[order]
    found = by_series(run(renamed, name, tmp_path / "after"))
    exact = name in SEPARABLE and not TABLES[name].get("pooled")
    np.testing.assert_allclose(found, expected, rtol=1e-6 if exact else 0.2)


def test_the_order_of_the_rows_in_the_file_changes_no_forecast_of_the_default_model(tmp_path):
    dataset = ladder()
    series, period = np.indices(dataset.sales.shape).reshape(2, -1)
    rows = dataset.keys[series].with_columns(
        date=dataset.periods.dates(period),
        sales=dataset.sales.ravel(),
        display=np.array(["none", "shelf", "aisle"])[(series + period) % 3],
    )
    as_of, found = dataset.periods.last_day(dataset.length - HORIZON), []
    for number, table in enumerate([rows, rows.sample(fraction=1, shuffle=True, seed=0)]):
        table.write_parquet(file := tmp_path / f"{number}.parquet")
        data = DataConfig(
            sales=str(file), keys=["store", "dept"], date="date", target="sales", known=["display"]
        )
        found.append(run(load_dataset(data), "auto", tmp_path / str(number), as_of=as_of).tables["forecasts"])
    assert_frame_equal(*found, check_exact=True)


@pytest.mark.parametrize("name", LEARNERS)
def test_other_key_codes_and_another_order_of_partitions_change_nothing(name):
    model, panel = build_model(config_of(name), name), make_panel(make_dataset("daily", stores=2))
    order = {
        "series": [3, 1, 0, 2],
        "group": [1, 3, 0, 2],
    }.get(model.partition, [0, 1, 2, 3])
    other = replace(panel, keys=3 * panel.keys + 5, group=panel.group + 4).take(np.array(order))
    expected = model.predict(panel, panel.future).values.reshape(4, -1)[order]
    np.testing.assert_allclose(model.predict(other, other.future).values, expected.ravel(), rtol=1e-6)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_leaves_its_panel_alone_and_fills_gaps_if_it_says_so(name):
    model, panel = build_model(config_of(name), name), make_panel(make_dataset("weekly", stores=2))
    gaps = np.zeros(panel.sales.shape, bool)
    gaps[0, 70:73] = gaps[3, 100] = True
    panel.sales[gaps] = np.nan
    wanted, before = gaps | panel.future if model.fills_gaps else panel.future, panel.sales.copy()
    values = model.predict(panel, wanted).values
    assert values.shape == (wanted.sum(),)
    assert np.isfinite(values).all()
    np.testing.assert_array_equal(panel.sales, before)
    assert 0 < model.lighter().cost(panel) <= model.cost(panel)
