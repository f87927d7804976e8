"""Small seeded datasets, built without the readers."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from storecast.engine.cache import FitCache
from storecast.engine.pool import fit
from storecast.engine.request import forecast_request
from storecast.evaluation.folds import backtest_request
from storecast.panel.cut import Window, cut
from storecast.panel.dataset import Column, Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import Periods
from storecast.runs.compute import run_backtest, run_forecast
from storecast.settings import parse_config

LENGTHS = {"daily": 450, "weekly": 130, "monthly": 48}


def make_dataset(frequency="weekly", stores=3, departments=2, length=None, seed=0, sales=None, **fields):
    """Seasonal sales with a promotion flag that is known for 20 periods past the end."""
    length = length or (LENGTHS[frequency] if sales is None else sales.shape[1])
    rng = np.random.default_rng(seed)
    periods = Periods(frequency, date(2020, 1, 1))
    count = stores * departments
    promo = (rng.random((count, length + 20)) < 0.2).astype(np.float32)
    if sales is None:
        season = 1 + 0.3 * np.sin(2 * np.pi * np.arange(length) / periods.season)
        noise = rng.lognormal(0, 0.05, (count, length))
        sales = rng.uniform(50, 500, (count, 1)) * season * (1 + 0.3 * promo[:, :length]) * noise
    keys = pl.DataFrame(
        {
            "store": [f"s{store:03}" for store in range(stores) for _ in range(departments)],
            "dept": [f"d{dept:02}" for _ in range(stores) for dept in range(departments)],
        }
    )
    labels = {"group": keys["dept"]} | {
        role: fields.pop(role) for role in ("group", "region") if role in fields
    }
    fields = {"known": {"promo": Column(promo)}, **fields}
    return Dataset(make_hierarchy(keys, **labels), date_name="date", periods=periods, sales=sales, **fields)


def make_hierarchy(keys, store=0, **attributes):
    """`attributes` are the columns of the `group` and the `region`."""
    given = {
        role: column.alias(column.name or role) for role, column in attributes.items() if column is not None
    }
    names = {role: column.name for role, column in given.items()}
    return Hierarchy(keys.with_columns(*given.values()), tuple(keys.columns), keys.columns[store], **names)


def relabelled(dataset, keys, **roles):
    return replace(dataset, hierarchy=make_hierarchy(keys, **roles))


def make_window(dataset, horizon=6, history=None):
    history = history or dataset.length - horizon
    return Window(history, horizon, dataset.periods.last_day(history))


def make_panel(dataset, horizon=6, history=None):
    return cut(dataset, make_window(dataset, horizon, history)).panel


def make_config(models=("naive",), horizon=6, tables=None, **forecast):
    data = {"sales": "sales", "keys": ["store", "dept"], "date": "date", "target": "sales"}
    return parse_config(
        {"data": data, "forecast": {"horizon": horizon, "models": models, **forecast}, **(tables or {})}
    )


def run_in_turn(jobs):
    for job in jobs:
        fit(job)


def collected(result):
    """With its lazy tables read, so that they outlast the cache."""
    return replace(result, tables={name: result.frame(name) for name in result.tables})


def forecast_tables(dataset, config, folder, as_of=None, **options):
    with FitCache(str(folder)) as store:
        return collected(
            run_forecast(forecast_request(config, dataset, as_of), store, run_in_turn, **options)
        ).tables


def backtest_tables(dataset, config, folder, **options):
    with FitCache(str(folder)) as store:
        return collected(
            run_backtest(backtest_request(config, dataset), store, run_in_turn, **options)
        ).tables
