from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import storecast

COLUMNS = {"keys": "shop", "date": "day", "target": "units", "models": "naive", "quantiles": []}
DAYS = pd.date_range("2018-10-15", periods=23)


def sales(shops=None, days=DAYS):
    shops = pd.Series([10, 9] if shops is None else shops)
    table = pd.DataFrame({"shop": shops, "units": [5.0, 7.0]})
    return pd.DataFrame({"day": days}).merge(table, how="cross")


def assert_merges(whole):
    """The last three periods are forecast, and meet their own rows."""
    found = storecast.forecast(whole.iloc[:-6], horizon=3, **COLUMNS)
    assert found.dtypes[["shop", "day"]].tolist() == whole.dtypes[["shop", "day"]].tolist()
    merged = whole.merge(found, on=["shop", "day"])
    assert len(merged) == 6
    assert merged["forecast"].tolist() == merged["units"].tolist()


@pytest.mark.parametrize(
    "shops",
    [
        pd.Series([10, 9], dtype=kind)
        for kind in ("int64", "uint8", "Int32", "float64", "object", "category", "int64[pyarrow]")
    ]
    + [pd.Series(["007", " Köln"], dtype=kind) for kind in ("object", "string", "category")]
    + [
        pd.Series(ids)
        for ids in ([1, "a"], [True, False], [2**62 + 1, 2**62], [Decimal("1.0"), Decimal("2.0")])
    ],
    ids=lambda shops: f"{shops.dtype}-{shops[0]}",
)
def test_pandas_keys_come_back_as_they_came(shops):
    assert_merges(sales(shops))


@pytest.mark.parametrize(
    "days",
    [
        DAYS.as_unit("s"),
        DAYS.as_unit("ns"),
        DAYS.date,
        DAYS.tz_localize("Asia/Kolkata"),
        DAYS.tz_localize("America/Sao_Paulo", nonexistent="shift_forward"),  # 4 November had no midnight.
        *(pd.period_range("2020-01-01", periods=23, freq=unit) for unit in ("D", "W", "W-WED", "M")),
    ],
    ids=lambda days: str(days.dtype),
)
def test_pandas_dates_come_back_as_they_came(days):
    assert_merges(sales(days=days))


@pytest.mark.parametrize("kind", [pl.Int16, pl.Float64, pl.String, pl.Categorical, pl.Enum(["9", "10"])])
def test_polars_keys_and_timestamps_come_back_as_they_came_in_every_table(kind):
    whole = pl.from_pandas(sales()).with_columns(pl.col("shop").cast(pl.String).cast(kind))
    tables = storecast.backtest(whole.lazy(), horizon=3, count=1, **COLUMNS)
    assert (
        whole.join(tables["forecasts"], on=["shop", "day"])
        .select(pl.col("units") == pl.col("forecast"))["units"]
        .to_list()
        == [True] * 6
    )
    assert tables["scores_by_series"]["shop"].dtype == whole["shop"].dtype


@pytest.mark.parametrize("kind", ["int64", "category", "object"])
def test_a_store_that_only_the_plan_has_gets_the_type_too(kind):
    whole = sales(pd.Series([10, 9], dtype=kind))
    plan = pd.DataFrame({"shop": [9, 10, 11], "day": DAYS[-1] + pd.Timedelta(days=1)})
    found = storecast.forecast(whole, future=plan, **COLUMNS)
    assert found["shop"].dtype.name == kind
    assert sorted(found["shop"]) == [9, 10, 11]


def test_an_index_holds_columns_and_odd_columns_do_no_harm_and_the_frame_is_left_alone():
    whole = (
        sales().assign(notes=[{"a": 1}, 2.5] * 23, span=pd.Interval(0, 1), z=1j).set_index(["day", "shop"])
    )
    whole[0], before = np.nan, whole.copy()
    assert storecast.forecast(whole, horizon=1, **COLUMNS)["shop"].tolist() == [10, 9]
    pd.testing.assert_frame_equal(whole.drop(columns=0), before, check_column_type=False)


def test_unique_id_ds_and_y_need_no_settings():
    usual = sales().rename(columns={"shop": "unique_id", "day": "ds", "units": "y"})
    for frame in (usual, pl.from_pandas(usual)):
        found = storecast.forecast(frame, horizon=1, models="naive")
        assert type(found) is type(frame)
        assert dict(zip(found["unique_id"], found["forecast"], strict=True)) == {10: 5, 9: 7}


def test_a_renamed_key_keeps_its_type():
    frame = sales().rename(columns={"shop": "model"})
    assert storecast.forecast(frame, horizon=1, rename={"model": "shop"}, **COLUMNS)["shop"].dtype == "int64"


@pytest.mark.parametrize(
    ("given", "cause"),
    [(sales()["units"], "not Series"), (sales()[["day", "shop", "units", "units"]], "no name twice")],
)
def test_what_is_no_table_is_refused(given, cause):
    with pytest.raises(storecast.InputError, match=cause):
        storecast.forecast(given, horizon=1, **COLUMNS)
