"""Where the data is: stores against departments, or against months where there is no second key."""

from typing import Any

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.dataset import Dataset
from storecast.report.packing import pack_amounts

MAX_SIDE = 1200
"""A screen shows no more rows or columns."""


class Heatmap:
    """For each cell, the periods that have a row, and the mean of the sales."""

    def __init__(self, dataset: Dataset) -> None:
        hierarchy = dataset.hierarchy
        self._down, self._rows = _axis(hierarchy.table[hierarchy.outer])
        self._by_month = dataset.keys.width == 1
        if self._by_month:
            across = pl.Series("Month", dataset.periods.dates(np.arange(dataset.length))).dt.strftime("%Y-%m")
        else:
            names = (hierarchy.group, *hierarchy.key_names[::-1])
            across = hierarchy.table[next(name for name in names if name and name != hierarchy.outer)]
        self._across, self._columns = _axis(across)
        self._grids = np.zeros((3, len(self._down) + 1, len(self._across) + 1))

    def add(self, rows: Array, part: Dataset, sales: Array) -> None:
        for grid, amount in zip(
            self._grids, (~np.isnan(part.sales), ~np.isnan(sales), fill(sales)), strict=True
        ):
            if self._by_month:
                months = group_sums(amount.T, self._columns).T
                np.add.at(grid[:, : months.shape[1]], self._rows[rows], months)
            else:
                np.add.at(grid, (self._rows[rows], self._columns[rows]), amount.sum(axis=1))

    @property
    def data(self) -> dict[str, Any]:
        """What static/heatmap.js reads."""
        down, across = self._down, self._across
        present, count, total = self._grids[:, : len(down), : len(across)]
        layers = [np.where(present > 0, present, np.nan), divide(total, count)]
        return {
            "down": down.name,
            "across": across.name,
            "rows": down.to_list(),
            "columns": across.to_list(),
            "layers": [pack_amounts(layer) for layer in layers],
            "cropped": bool(self._rows.max() == len(down) or self._columns.max() == len(across)),
        }


def _axis(values: pl.Series) -> tuple[pl.Series, Array]:
    """The first `MAX_SIDE` names, numbers in their own order; and each value's place, one past the end if cut."""
    values = values.fill_null("")
    name = pl.col("name")
    names = values.unique().to_frame("name").sort(name.cast(pl.Float64, strict=False), name, nulls_last=True)
    kept = names["name"].head(MAX_SIDE).alias(values.name)
    places = values.replace_strict(kept, np.arange(len(kept)), default=len(kept), return_dtype=pl.Int64)
    return kept, places.to_numpy()
