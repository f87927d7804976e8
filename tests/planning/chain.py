"""A small weekly chain whose prices and deals move its sales."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import storecast

WEEKS, HORIZON = 110, 4
FIRST = date(2022, 1, 9)  # The Sunday that ends the first week.
MONDAY = FIRST + timedelta(weeks=WEEKS, days=-6)  # The first day ahead.
KEYS = ["store", "item"]


def day(offset):
    return MONDAY + timedelta(offset)


def chain(seed=0):
    """Stores 1 to 3 sell 100, 200 and 300 a week of tea at 2.00, and half as much milk at 1.00."""
    random = np.random.default_rng(seed)
    store, item, week = np.indices((3, 2, WEEKS)).reshape(3, -1)
    deal = (random.random(len(week)) < 0.2) & (week < WEEKS - 2)
    cut = np.where(deal, random.choice([0.7, 0.8, 0.9], len(week)), 1)
    units = 100 * (store + 1) / (item + 1) * cut**-2 * (1 + 0.2 * deal) * random.lognormal(0, 0.03, len(week))
    return pl.DataFrame(
        {
            "store": store + 1,
            "item": np.array(["tea", "milk"])[item],
            "state": np.array(["CA", "CA", "TX"])[store],
            "week": np.datetime64(FIRST) + 7 * week,
            "price": cut * (2 - item),
            "deal": deal.astype(int),
            "units": units,
        }
    )


def settings(**more):
    return {
        "keys": KEYS,
        "date": "week",
        "target": "units",
        "attributes": ["state"],
        "horizon": HORIZON,
        "models": ["median"],
        "workers": 1,
    } | {
        name: rows(*value) if name in FILES and isinstance(value, list) else value
        for name, value in more.items()
    }


FILES = ("promotions", "lifecycle", "overrides")


def rows(*given):
    return pl.DataFrame(list(given), infer_schema_length=None, strict=False)


def forecast(sales=None, **more):
    return storecast.forecast(chain() if sales is None else sales, **settings(**more)).cast(
        {"store": pl.String}
    )


def of(table, store, item="tea", column="forecast"):
    return table.filter(pl.col("store").cast(pl.String) == str(store), item=item)[column].to_numpy()
