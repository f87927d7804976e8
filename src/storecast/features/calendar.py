"""The plain calendar of a panel's periods."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

PARTS = ("year", "month", "week", "day", "weekday", "day_of_year")


def calendar(panel: Panel) -> dict[str, Array]:
    """[period] whole numbers: `year`, `month`, ISO `week`, `day` of month, `weekday` (Monday 0), `day_of_year`."""
    day = pl.Series(panel.dates).dt
    parts = (day.year(), day.month(), day.week(), day.day(), day.weekday() - 1, day.ordinal_day())
    return {name: part.to_numpy().astype(np.int32) for name, part in zip(PARTS, parts, strict=True)}


def dummies(codes: Array) -> Array:
    """[period, level]: one 0/1 column for each value that occurs in `codes`, in sorted order."""
    return np.asarray(codes[:, None] == np.unique(codes)).astype(np.float64)
