"""How much to order of each series, and which will run out before a delivery can come."""

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import summed
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.planning.orders.policy import covered, first_day, window_days

_NOISE = 1e-6
"""Of a pack. Rounding errors must not order one more."""
_LEAST_SHORTFALL = 0.5
"""In units. Without it, every line that has all but ended would be listed."""


def orders_table(dataset: Dataset, supply: Array, predicted: ModelForecast, cells: Array) -> pl.DataFrame:
    """A row for each series that has a policy and a forecast."""
    window, days = predicted.window, window_days(supply)
    service = fill(supply["service_level"], 0.5)
    sums = summed(predicted, weights=covered(dataset, window, days) * cells, levels=service[None])
    demand, level = np.maximum(sums.mean[:, 0], 0), np.maximum(sums.quantiles[0, :, 0], 0)
    columns = {name: supply[name] for name in ("lead_days", "review_days", "service_level")}
    columns |= {"demand": demand, "safety_stock": level - demand, "order_up_to": level}
    if "on_hand" in (supply.dtype.names or ()):
        position = supply["on_hand"] + supply["on_order"]
        columns |= {name: supply[name] for name in ("on_hand", "on_order", "pack", "minimum")}
        columns["order"] = in_packs(level - position, supply["pack"], supply["minimum"])
        expected = summed(predicted, weights=cells, spans=np.eye(window.horizon)).mean
        columns |= _shortages(dataset, window, np.maximum(expected, 0), fill(supply["lead_days"]), position)
    table = dataset.keys.with_columns(
        pl.lit(window.as_of).alias("as_of"),
        pl.lit(predicted.model).alias("model"),
        *(pl.Series(name, values, nan_to_null=True) for name, values in columns.items()),
    )
    return table.filter((days > 0) & cells.any(axis=1))


def in_packs(need: Array, pack: Array, minimum: Array) -> Array:
    """The fewest whole packs that meet both the need and the minimum, in units; 0 where nothing is needed."""
    packs = np.ceil(np.maximum(need, minimum) / pack - _NOISE)
    return np.where(need <= _NOISE * pack, 0.0, packs * pack)


def _shortages(
    dataset: Dataset, window: Window, expected: Array, lead_days: Array, position: Array
) -> dict[str, Array]:
    """What is on order is taken to arrive in time, so these run out even at best."""
    shares = covered(dataset, window, lead_days)
    sold = np.cumsum(expected * shares, axis=1)
    short = sold[:, -1] - position >= _LEAST_SHORTFALL
    rows, lead = np.arange(len(sold)), (sold > position[:, None]).argmax(axis=1)
    edges = dataset.periods.starts(np.arange(window.history, window.width + 1)).astype(np.int64)
    left = position - (sold - expected * shares)[rows, lead]
    lasts = divide(left * np.diff(edges)[lead], expected[rows, lead], 0.0)
    day = np.maximum(edges[lead], first_day(window)) + np.floor(lasts + _NOISE).astype(np.int64)
    return {
        "runs_out": np.where(short, day.astype("M8[D]"), np.datetime64("NaT")),
        "shortfall": np.where(short | np.isnan(position), sold[:, -1] - position, 0.0),
    }
