"""A chain that comes in many parts is read, planned and checked like one that comes in one."""

import numpy as np
import polars as pl
import pytest

from storecast.config.data import DataConfig
from storecast.engine.request import forecast_cells, forecast_request
from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.numerics import grouped, packed
from storecast.planning.load import with_plan
from storecast.settings import parse_config
from storecast.starter.draft import draft_config
from storecast.starter.summary import summarise

FIRST, DAYS, AHEAD = np.datetime64("2024-01-01"), 70, 14
KEYS = ["store", "item"]


def day(number):
    return (FIRST + number).item()


def frames(seed):
    random = np.random.default_rng(seed)
    store, item, days = np.indices((4, 6, DAYS + AHEAD)).reshape(3, -1)
    size = len(days)
    rows = pl.DataFrame(
        {
            "store": store,
            "item": item,
            "date": FIRST + days,
            "dept": np.where((item < 3) ^ ((store == 3) & (days > 50)), "food", "drink"),
            "units": np.where(random.random(size) < 0.02, np.nan, random.poisson(5, size) - 1.0),
            "deal": np.where(random.random(size) < 0.08, 1, np.nan),
            "aisle": np.where(days % 9 + store < 7, "front", "back"),
            "stocked": random.random(size) > 0.02,
        }
    ).filter(random.random(size) < 0.95)
    rows, past = rows.sample(fraction=1, shuffle=True, seed=seed), pl.col("date") < day(DAYS)
    weeks = rows.filter(pl.col("date").dt.weekday() == 7).select(*KEYS, "date")
    return {
        "sales": rows.filter(past),
        "future": rows.filter(~past, pl.col("store") > 0).drop("units", "stocked"),
        "prices": weeks.with_columns(price=random.choice([2.0, 2.5], len(weeks))),
        "closures": pl.DataFrame({"store": [1, 3], "date": [day(20), day(DAYS + 3)], "open": 0}),
        "stores": pl.DataFrame({"store": range(4), "area": [5, 7, 9, 4], "refit": [day(30), None] * 2}),
        "lifecycle": pl.DataFrame(
            {"store": [9, None], "item": [None, 8], "start": day(DAYS + 2), "like": ["1", "2"]}
        ),
        "promotions": pl.DataFrame(
            {
                "store": [None, 2],
                "item": [None, 1],
                "start": day(DAYS + 1),
                "end": day(DAYS + 8),
                "discount": [0.1, 0.3],
                "deal": [None, 1],
            }
        ),
    }


def read(given, **more):
    tables = [{"path": f"frame://{name}"} for name in ("prices", "closures")]
    data = {
        "sales": "frame://sales",
        "future": "frame://future",
        "tables": [*tables, {"path": "frame://stores", "since": {"refitted": {"date": "refit"}}}],
        "keys": KEYS,
        "date": "date",
        "target": "units",
        "group": "dept",
        "known": ["deal", "aisle", "area", "refitted", "price"],
        "price": "price",
        "open": "open",
        "in_stock": "stocked",
        "exclude": [{"first": day(5), "last": day(9), "where": {"store": ["2"]}}],
    }
    plan = {name: f"frame://{name}" for name in ("lifecycle", "promotions")}
    config = parse_config(
        {"data": data | more, "plan": plan, "forecast": {"horizon": 14, "models": ["naive"]}}
    )
    given = {f"frame://{name}": frame for name, frame in given.items()}
    dataset, accounts = with_plan(load_dataset(config.data, given), config, given)
    request = forecast_request(config, dataset)
    asked = request.dataset
    matrices = {name: getattr(asked, name) for name in ("sales", "unknown", "open", "requested", "promoted")}
    matrices |= {name: column.values for name, column in (asked.known | asked.static).items()}
    return {name: matrix[:] for name, matrix in matrices.items()} | {
        "series": asked.hierarchy.table.rows(),
        "cells": np.vstack([forecast_cells(part, *request.windows)[:] for _, part in asked.parts()]),
        "summary": summarise(dataset, config.data, config.forecast.horizon),
        "accounts": [list(account.lines()) for account in accounts.values()],
    }


def in_parts(monkeypatch, cells):
    monkeypatch.setattr(packed, "PART_CELLS", cells)
    monkeypatch.setattr(grouped, "STRETCH", 300)
    monkeypatch.setattr(grouped, "PART_ROWS", 200)
    monkeypatch.setattr(packed.Packed, "__array__", lambda *_, **__: pytest.fail("The chain was unpacked."))


@pytest.mark.parametrize(
    ("seed", "cells", "more"),
    [
        (0, 300, {"future_rows": "listed"}),
        (1, 500, {"future_rows": "all", "absent": "zero"}),
        (2, 80, {"sum_to": "weekly", "absent": "unknown"}),
    ],
)
def test_many_parts_give_what_one_does(monkeypatch, seed, cells, more):
    whole = read(frames(seed), **more)
    in_parts(monkeypatch, cells)
    np.testing.assert_equal(read(frames(seed), **more), whole)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("sales", lambda rows: pl.concat([rows, rows[::50]]), "is repeated in"),
        ("sales", lambda rows: rows[::2], "have no row, such as"),
        ("prices", lambda rows: pl.concat([rows, rows[::20]]), "one row for each key"),
        ("promotions", lambda rows: rows.with_columns(discount=0.99), "far from any before"),
    ],
)
def test_a_fault_is_told_in_the_same_words(monkeypatch, name, spoil, message):
    given = frames(0)
    given[name] = spoil(given[name])
    with pytest.raises(InputError, match=message) as whole:
        read(given)
    in_parts(monkeypatch, 300)
    with pytest.raises(InputError) as parted:
        read(given)
    assert str(parted.value) == str(whole.value)


@pytest.mark.parametrize("restated", [0, 1])
def test_files_that_overlap_are_found_across_parts(monkeypatch, tmp_path, restated):
    sales = frames(0)["sales"].select(*KEYS, "date", pl.col("units").fill_nan(1))
    sales.filter(pl.col("date") <= day(30)).write_csv(tmp_path / "a.csv")
    sales.filter(pl.col("date") >= day(30)).with_columns(pl.col("units") + restated).write_csv(
        tmp_path / "b.csv"
    )
    data = DataConfig(sales=str(tmp_path), keys=KEYS, date="date", target="units", sum_to="weekly")
    with pytest.raises(InputError, match=f"overlap on {day(30)}") as whole:
        load_dataset(data)
    in_parts(monkeypatch, 300)
    with pytest.raises(InputError) as parted:
        load_dataset(data)
    assert str(parted.value) == str(whole.value)


def test_init_drafts_the_same_config(monkeypatch, tmp_path):
    frames(0)["sales"].write_parquet(sales := tmp_path / "sales.parquet")
    whole = draft_config(str(sales), tmp_path / "storecast.toml")
    assert 'keys = ["store", "item"]' in whole.text
    in_parts(monkeypatch, 300)
    assert draft_config(str(sales), tmp_path / "storecast.toml") == whole
