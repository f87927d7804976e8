"""A small synthetic chain to try storecast on. No figure in it is real."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.errors import InputError

_FIRST = date(2022, 1, 9)  # The Sunday that ends the first week.
_WEEKS, _HORIZON = 200, 8
_STORES = ("Airport", "Harbour", "Hillside", "Old Town", "Riverside", "Westgate")
# Weekly sales in an average store, the season's strength, its peak day of the year, and a holiday's lift.
_DEPARTMENTS = {
    "Clothing": (9_000, 0.15, 260, 0.35),
    "Garden": (4_000, 0.55, 140, 0.0),
    "Grocery": (30_000, 0.04, 350, 0.2),
    "Toys": (3_000, 0.3, 345, 0.9),
}

CONFIG = f"""\
# A synthetic chain, written by `storecast demo`. No figure in it is real.

[data]
sales = "sales.csv"
future = "future.csv"
keys = ["store", "department"]
date = "week"
target = "sales"
known = ["promotion", "holiday"]
holiday = "holiday"
absent = "unknown"

[forecast]
horizon = {_HORIZON}
models = ["auto", "linear", "svd_linear", "random_forest", "seasonal_naive"]
metric = "wape"

[backtest]
count = 2

[models.random_forest]
trees = 30

[output]
path = "out"
"""


def synthetic_chain(seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Weekly sales with seasons, holidays, promotions, gaps and a new store; and the coming weeks' plan."""
    rng = np.random.default_rng(seed)
    weeks = [_FIRST + timedelta(weeks=week) for week in range(_WEEKS + _HORIZON)]
    holiday = np.array([_before_holiday(week) for week in weeks])
    shape = (len(_STORES), len(_DEPARTMENTS), len(weeks))
    promotion = rng.random(shape) < 0.12
    growth = np.exp(rng.normal(0.03, 0.03, (shape[0], 1, 1)) * np.arange(shape[2]) / 52)
    size = rng.uniform(0.6, 1.6, (shape[0], 1, 1)) * rng.uniform(0.85, 1.15, (*shape[:2], 1))
    sales = size * growth * _seasons(weeks, holiday) * (1 + 0.25 * promotion) * rng.lognormal(0, 0.05, shape)
    recorded = rng.random(shape) > 0.01
    recorded[1, :, 90:96] = False  # A refit.
    recorded[-1, :, : _WEEKS - 12] = False  # The new store.
    store, department, week = np.indices(shape).reshape(3, -1)
    rows = pl.DataFrame(
        {
            "store": np.array(_STORES)[store],
            "department": np.array(list(_DEPARTMENTS))[department],
            "week": pl.Series(weeks).gather(week),
            "promotion": promotion.ravel().astype(int),
            "holiday": holiday[week].astype(int),
            "sales": sales.ravel().round(2),
        }
    )
    return rows.filter(recorded.ravel() & (week < _WEEKS)), rows.filter(week >= _WEEKS).drop("sales")


def write_demo(folder: Path) -> Path:
    """Write the chain and its config, and return the config's path. Nothing that exists is changed."""
    sales, future = synthetic_chain()
    config = folder / "storecast.toml"
    files = {
        config: CONFIG,
        folder / "sales.csv": sales.write_csv(),
        folder / "future.csv": future.write_csv(),
    }
    taken = [path for path, text in files.items() if path.exists() and not _holds(path, text)]
    if not config.exists() and (folder / "out").exists():
        taken.append(folder / "out")
    if taken:
        raise InputError(f"{taken[0]} exists and is not the demo's. Name another folder: storecast demo DIR")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        if not path.exists():
            path.write_bytes(text.encode())
    return config


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.stat().st_size == len(text.encode()) and path.read_bytes() == text.encode()


def _before_holiday(week: date) -> bool:
    """The week of Black Friday, or one of the two before Christmas."""
    friday = week - timedelta(2)
    return (friday.month == 11 and 23 <= friday.day <= 29) or (week.month == 12 and 13 <= week.day <= 26)


def _seasons(weeks: list[date], holiday: Array) -> Array:
    """[department, week] sales in an average store."""
    level, strength, peak, lift = np.array(list(_DEPARTMENTS.values())).T[:, :, None]
    day = np.array([week.timetuple().tm_yday for week in weeks])
    return np.asarray(
        level * (1 + strength * np.cos(2 * np.pi * (day - peak) / 365.25)) * (1 + lift * holiday)
    )
