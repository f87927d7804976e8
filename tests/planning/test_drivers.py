from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from storecast.panel.dataset import Column
from tests.synthetic import forecast_tables, make_config, make_dataset

CELL = ["store", "dept", "date"]


def side_by_side(tables):
    wide = tables["drivers"].pivot("driver", index=CELL, values="value")
    return tables["forecasts"].join(wide, on=CELL, validate="1:1"), wide.columns[len(CELL) :]


@pytest.mark.parametrize(("frequency", "model"), [("daily", "auto"), ("weekly", "naive")])
def test_drivers_add_up_to_the_forecast_and_a_closed_period_or_a_fallback_has_none(
    frequency, model, tmp_path
):
    dataset = make_dataset(frequency)
    dataset.sales[-1, :-2] = np.nan
    is_open = np.ones((6, dataset.length + 6), np.float32)
    is_open[0, -2] = 0
    tables = forecast_tables(replace(dataset, open=is_open), make_config([model], quantiles=[]), tmp_path)
    wide, names = side_by_side(tables)
    assert len(wide) == 36
    np.testing.assert_allclose(wide[names].sum_horizontal(), wide["forecast"], atol=1e-9)
    assert ({"base", "promo"} <= set(names), "weekday" in names) == (model == "auto", frequency == "daily")
    bare = wide.filter(pl.col("fallback").is_not_null() | (pl.col("forecast") == 0))
    assert len(bare) == 7
    assert not bare[names].drop("the rest").to_numpy().any()


@pytest.mark.parametrize(("frequency", "uplift"), [("daily", 0.5), ("weekly", 1.5), ("monthly", 0.2)])
def test_a_promotions_driver_is_its_true_uplift_within_a_tenth(frequency, uplift, tmp_path):
    dataset, rng = make_dataset(frequency, stores=8, departments=4, seed=1), np.random.default_rng(2)
    width = dataset.length + 6
    promo = dataset.known["promo"].values[:, :width]
    plain = rng.uniform(50, 500, (32, 1)) * (
        1 + 0.3 * np.sin(2 * np.pi * np.arange(width) / dataset.periods.season)
    )
    sales = rng.poisson(plain * (1 + uplift * promo))[:, :-6].astype(float)
    wide, _ = side_by_side(
        forecast_tables(replace(dataset, sales=sales), make_config(["auto"], quantiles=[]), tmp_path)
    )
    true = (plain * uplift * promo)[:, -6:].ravel()
    assert wide["promo"].sum() == pytest.approx(true.sum(), rel=0.1)
    assert np.abs(wide["promo"].to_numpy() - true).sum() < 0.1 * true.sum()


def test_a_known_column_with_the_name_of_another_driver_keeps_its_quotes(tmp_path):
    dataset = make_dataset()
    dataset = replace(dataset, known={"season": Column(dataset.known["promo"].values)})
    _, names = side_by_side(forecast_tables(dataset, make_config(["auto"], quantiles=[]), tmp_path))
    assert {"season", '"season"'} <= set(names)
