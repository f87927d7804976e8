"""Short lists of promotions and closures, as planners write them, from the files to the forecast."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import storecast

WEEKS = [date(2024, 1, 7) + timedelta(weeks=week) for week in range(44)]
CELL = ["store", "date"]
NOISE = np.random.default_rng(0).random((2, 5 * 44))
GRID = (
    pl.DataFrame({"store": list("abcde")})
    .join(pl.DataFrame({"date": WEEKS}), how="cross")
    .with_columns(deal=pl.Series(NOISE[0] < 0.3) | (pl.col("date") == WEEKS[39]), open=NOISE[1] > 0.05)
    .with_columns(price=4.0 - pl.col("deal"), y=100.0 * (1 + pl.col("deal")) * pl.col("open"))
)
PAST = GRID.filter(pl.col("date") < WEEKS[40])
REGULAR = GRID.filter(pl.col("date") >= WEEKS[40]).select(*CELL, deal=False, price=4.0)
PROMOTED = pl.DataFrame({"store": "a", "date": WEEKS[40:42], "deal": True, "price": 3.0})
FULL = REGULAR.update(PROMOTED, on=CELL)
COLUMNS = {"keys": "store", "date": "date", "target": "y", "open": "open", "known": ["deal", "price"]}


def forecast(sales=PAST, **settings):
    return storecast.forecast(sales, models=["linear"], quantiles=[], **COLUMNS | {"horizon": 4} | settings)


@pytest.mark.parametrize(
    "plan",
    [
        {"tables": [{"path": PROMOTED}]},
        {"tables": [{"path": PROMOTED, "absent": "zero"}]},
        {"tables": [{"path": PROMOTED}], "future": REGULAR},
        {"tables": [{"path": REGULAR}, {"path": PROMOTED}]},
        {"tables": [{"path": REGULAR}], "future": PROMOTED},
        {"future": PROMOTED},
        {"future": REGULAR.select(CELL).join(PROMOTED, on=CELL, how="left")},
    ],
)
def test_a_list_of_promotions_gives_the_forecast_of_the_full_plan(plan):
    expected = forecast(future=FULL)
    assert expected["forecast"][0] > 1.5 * expected["forecast"][2]
    assert_frame_equal(forecast(**plan), expected)


def test_one_stores_promotion_is_its_own_although_all_earlier_ones_were_the_chains():
    sales = PAST.with_columns(deal=pl.col("deal").first().over("date"))
    sales = sales.with_columns(y=100.0 * (1 + pl.col("deal")), price=4.0 - pl.col("deal"))
    assert_frame_equal(forecast(sales, future=PROMOTED), forecast(sales, future=FULL))


@pytest.mark.parametrize("absent", ["unknown", "zero"])
@pytest.mark.parametrize("closed", ["a", "abcd"])
def test_a_closure_shuts_only_its_store_in_its_week(absent, closed):
    closures = pl.DataFrame({"store": list(closed), "date": WEEKS[41], "open": 0})
    sales = pl.concat([PAST, PAST.filter(pl.col("open")).tail(2).with_columns(store=pl.lit("new"))])
    table = forecast(sales, known=[], tables=[{"path": closures, "absent": absent}])
    assert table.filter(forecast=0).select(CELL).rows() == closures.select(CELL).rows()


def test_a_few_rows_that_could_be_all_that_is_wanted_need_the_setting():
    cuts = {"future": PROMOTED.drop("deal"), "known": ["price"]}
    with pytest.raises(storecast.InputError, match=r"has 2 of the 10 rows.*future_rows"):
        forecast(**cuts)
    assert len(forecast(**cuts, future_rows="all")) == 20
    assert forecast(**cuts, future_rows="listed")["store"].to_list() == ["a"] * 4


@pytest.mark.parametrize("horizon", [2, 6])
def test_a_stated_horizon_wins_over_the_length_of_the_future(tmp_path, horizon):
    assert len(forecast(future=FULL, horizon=horizon)) == 5 * horizon
    assert len(storecast.forecast(PAST, future=FULL, models=["naive"], **COLUMNS)) == 20
    config = tmp_path / "storecast.toml"
    config.write_text('[forecast]\nhorizon = 3\nmodels = ["naive"]')
    assert len(storecast.forecast(config, sales=PAST, future=FULL, **COLUMNS)) == 20
    assert len(storecast.forecast(config, sales=PAST, future=FULL, horizon=horizon, **COLUMNS)) == 5 * horizon
