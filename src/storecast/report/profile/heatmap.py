"""Where the data is: stores against departments, or against months where there is no second key."""

from typing import Any

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.dataset import Dataset
from storecast.report.packing import pack_amounts

MAX_SIDE = 1200
"""A screen shows no more rows or columns."""


def heatmap(dataset: Dataset, sales: Array) -> dict[str, Any]:
    """What static/heatmap.js reads: for each cell, the periods that have a row, and the mean of `sales`."""
    hierarchy = dataset.hierarchy
    down, rows = _axis(hierarchy.table[hierarchy.outer])
    amounts = (~np.isnan(dataset.sales), ~np.isnan(sales), fill(sales))
    if dataset.keys.width > 1:
        other = next(
            name for name in (hierarchy.group, *hierarchy.key_names[::-1]) if name and name != down.name
        )
        across, columns = _axis(hierarchy.table[other])
        edges = [np.arange(len(side) + 2) for side in (down, across)]
        grids = np.stack(
            [np.histogram2d(rows, columns, edges, weights=amount.sum(axis=1))[0] for amount in amounts]
        )
    else:
        across, columns = _axis(
            pl.Series("Month", dataset.periods.dates(np.arange(dataset.length))).dt.strftime("%Y-%m")
        )
        grids = np.stack([group_sums(group_sums(amount, rows).T, columns).T for amount in amounts])
    present, count, total = grids[:, : len(down), : len(across)]
    layers = [np.where(present > 0, present, np.nan), divide(total, count)]
    return {
        "down": down.name,
        "across": across.name,
        "rows": down.to_list(),
        "columns": across.to_list(),
        "layers": [pack_amounts(layer) for layer in layers],
        "cropped": bool(rows.max() == len(down) or columns.max() == len(across)),
    }


def _axis(values: pl.Series) -> tuple[pl.Series, Array]:
    """The first `MAX_SIDE` names, numbers in their own order; and each value's place, one past the end if cut."""
    values = values.fill_null("")
    name = pl.col("name")
    names = values.unique().to_frame("name").sort(name.cast(pl.Float64, strict=False), name, nulls_last=True)
    kept = names["name"].head(MAX_SIDE).alias(values.name)
    places = values.replace_strict(kept, np.arange(len(kept)), default=len(kept), return_dtype=pl.Int64)
    return kept, places.to_numpy()
