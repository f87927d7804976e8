"""The rollups, as static/budget.js draws them."""

from typing import Any

import numpy as np
import polars as pl

from storecast.combine.tables import quantile_column
from storecast.config import Config
from storecast.config.presentation import WHOLE_FROM
from storecast.numerics.arrays import Array
from storecast.planning.budget.grid import Grid, grids
from storecast.report import formats
from storecast.report.packing import listed

_SHARE = 0.05
"""Of the page's size."""
_NUMBER_BYTES, _LEAST_ROWS = 7, 10


def budget_data(config: Config, rollups: pl.DataFrame | None) -> dict[str, Any] | None:
    """Each level keeps its largest groups, as many as there is room for."""
    if rollups is None or rollups.is_empty():
        return None
    levels, asked = grids(rollups), config.forecast.quantiles
    columns = {
        name: name for name in ("forecast", "last_year", "revenue", "last_year_revenue") if name in rollups
    }
    if len(asked) > 1:
        columns |= {"low": quantile_column(asked[0]), "high": quantile_column(asked[-1])}
    room, shown = _SHARE * config.report.megabytes * 1e6, {}
    for done, at in enumerate(np.argsort([len(grid) for grid in levels], kind="stable")):
        grid = levels[at]
        names = sum(float(names.str.len_bytes().to_numpy().mean()) + 3 for names in grid.labels)
        row_bytes = names + _NUMBER_BYTES * len(columns) * len(grid.periods)
        count = min(len(grid), max(_LEAST_ROWS, int(room / (len(levels) - done) / row_bytes)))
        shown[at], room = _level(grid, columns, count), room - count * row_bytes
    return {
        "periods": levels[0].headings,
        "partial": bool(rollups["partial"].any()),
        "unit": formats.unit(config),
        "range": formats.range_name(config) if len(asked) > 1 else None,
        "levels": [shown[at] for at in range(len(levels))],
    }


def _level(grid: Grid, columns: dict[str, str], count: int) -> dict[str, Any]:
    rows = np.argsort(-grid.values["forecast"].sum(axis=1), kind="stable")[:count]
    return {
        "names": grid.labels.columns,
        "groups": grid.labels[rows].rows() if grid.labels.width else [[]],
        "left_out": len(grid) - count,
        "values": {name: listed(_as_shown(grid.values[column][rows])) for name, column in columns.items()},
    }


def _as_shown(values: Array) -> Array:
    return np.where(np.abs(values) >= WHOLE_FROM, np.round(values), np.round(values, 2))
