"""A small synthetic chain to try storecast on. No figure in it is real."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from storecast.errors import InputError
from storecast.numerics.arrays import Array

_FIRST = date(2022, 1, 9)  # The Sunday that ends the first week.
_WEEKS, _HORIZON = 200, 8
_STORES = ("Airport", "Harbour", "Hillside", "Old Town", "Riverside", "Westgate")
_REGIONS = ("South", "South", "North", "North", "South", "North")
_PRICES = (24.0, 12.0, 3.5, 16.0)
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
price = "price"
known = ["promotion", "holiday"]
attributes = ["region"]
holiday = "holiday"
absent = "unknown"

[plan]
promotions = "promotions.csv"
lifecycle = "lifecycle.csv"
overrides = "overrides.csv"

[totals]
by = [["region"], ["region", "department"]]
calendar = "month"

[orders]
policy = "policy.csv"
stock = "stock.csv"

[forecast]
horizon = {_HORIZON}
models = ["auto", "linear", "svd_linear", "random_forest", "seasonal_naive"]
metric = "wape"

[backtest]
count = 2

[models.svd_linear]
components = 2  # The default of 8 would smooth nothing among six stores.

[models.random_forest]
trees = 30

[output]
path = "out"
"""

# The planner's files, as of the first sales file. Feeding the demo leaves them alone.
_PLANS = {
    "promotions.csv": """\
region,store,department,start,end,discount,promotion
,,Toys,2025-11-10,2025-11-23,20%,1
North,,Clothing,2025-12-01,2025-12-07,30%,1
""",
    "lifecycle.csv": """\
store,department,start,end,like,replaces,scale
Westgate,,2025-08-11,,store=Riverside,,
Airport,Garden,,2025-11-30,,,
""",
    "overrides.csv": """\
store,department,start,end,change,add,set,reason,who
Harbour,,2025-11-17,2025-11-30,15%,,,Winter market next door,planning
Old Town,Grocery,2025-12-08,2025-12-14,,4000,,Catering order,sales
""",
    "policy.csv": """\
department,lead_days,review_days,service_level,pack
,14,7,95%,12
Grocery,3,7,98%,24
""",
}


def synthetic_chain(known: int = _WEEKS) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`known` weeks of sales with seasons, holidays, promotions, gaps and a new store; and the coming holidays.

    More weeks leave the earlier ones as they were.
    """
    weeks = [_FIRST + timedelta(weeks=week) for week in range(known + _HORIZON)]
    holiday = np.array([_before_holiday(week) for week in weeks])
    shape = (len(weeks), len(_STORES), len(_DEPARTMENTS))
    stores, promotions, noise, gaps, cuts = np.random.default_rng(0).spawn(5)
    promotion = promotions.random(shape) < 0.12
    discount = promotion * cuts.choice([0.1, 0.2, 0.3], shape)
    first = discount[_WEEKS : _WEEKS + _HORIZON]  # As in promotions.csv.
    first[:], first[1:3, :, 3], first[4, np.array(_REGIONS) == "North", 0] = 0, 0.2, 0.3
    growth = np.exp(stores.normal(0.03, 0.03, (shape[1], 1)) * np.arange(shape[0])[:, None, None] / 52)
    size = stores.uniform(0.6, 1.6, (shape[1], 1)) * stores.uniform(0.85, 1.15, shape[1:])
    usual = size * growth * _seasons(weeks, holiday).T[:, None]
    sales = usual * (1 + 0.05 * (discount > 0)) / (1 - discount) * noise.lognormal(0, 0.05, shape)
    recorded = gaps.random(shape) > 0.01
    recorded[90:96, 1] = False  # A refit.
    recorded[: _WEEKS - 12, -1] = False  # The new store.
    recorded[_WEEKS + 4 :, 0, 1] = False  # The department that closes.
    week, store, department = np.indices(shape).reshape(3, -1)
    rows = pl.DataFrame(
        {
            "store": np.array(_STORES)[store],
            "department": np.array(list(_DEPARTMENTS))[department],
            "week": pl.Series(weeks).gather(week),
            "region": np.array(_REGIONS)[store],
            "price": (np.array(_PRICES) * (1 - discount)).ravel().round(2),
            "promotion": (discount > 0).ravel().astype(int),
            "holiday": holiday[week].astype(int),
            "sales": sales.ravel().round(2),
        }
    )
    future = rows.filter(week >= known).select("store", "department", "week", "holiday")
    return rows.filter(recorded.ravel() & (week < known)), future


def write_demo(folder: Path) -> Path:
    """Write the chain and its config, and return the config's path. Nothing that exists is changed."""
    config = folder / "storecast.toml"
    texts = {config.name: CONFIG, **_PLANS, "stock.csv": _stock().write_csv()}
    files = {folder / name: text.encode() for name, text in texts.items()} | _files(folder, _WEEKS)
    taken = [path for path, text in files.items() if path.exists() and not _holds(path, text)]
    if not config.exists() and (folder / "out").exists():
        taken.append(folder / "out")
    if taken:
        raise InputError(
            f"{taken[0]} exists and is not the demo's, or was changed. Name another folder: storecast demo DIR"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        if not path.exists():
            path.write_bytes(text)
    return config


def feed_demo(folder: Path, today: date) -> date:
    """Add the weeks that ended before `today` to the demo in `folder`, and return the last one's date."""
    known = max(_WEEKS, ((today - _FIRST).days + 6) // 7)
    files = _files(folder, known)
    for place, path in enumerate(files):
        # Each file by itself, since a kill may have come between the two.
        earlier = (
            synthetic_chain(weeks)[place].write_csv().encode() for weeks in range(known, _WEEKS - 1, -1)
        )
        if not any(_holds(path, text) for text in earlier):
            raise InputError(f"{path} is not as `storecast demo` wrote it, so no sales are added to it.")
    for path, text in files.items():
        if not _holds(path, text):
            draft = path.with_name(f".{path.name}.draft")
            draft.write_bytes(text)
            draft.replace(path)
    return _FIRST + timedelta(weeks=known - 1)


def _files(folder: Path, known: int) -> dict[Path, bytes]:
    tables = zip(("sales.csv", "future.csv"), synthetic_chain(known), strict=True)
    return {folder / name: table.write_csv().encode() for name, table in tables}


def _stock() -> pl.DataFrame:
    """From one to five weeks of each series' sales, so that some will run short."""
    weekly = synthetic_chain()[0].group_by("store", "department").agg(pl.col("sales").tail(4).mean())
    weekly = weekly.sort("store", "department")
    cover = np.random.default_rng(0).uniform(1, 5, len(weekly))
    return weekly.select("store", "department", on_hand=(pl.col("sales") * cover).cast(int), on_order=0)


def _holds(path: Path, text: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(text) and path.read_bytes() == text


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
