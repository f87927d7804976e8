"""`linear`, on sales that were first smoothed across the series of each group."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from storecast.models.base import Partition, Prediction
from storecast.models.regression.linear import Linear
from storecast.numerics.arrays import Array, fill
from storecast.numerics.low_rank import low_rank, members
from storecast.panel.panel import Panel


class SvdLinear(Linear):
    components: PositiveInt = 8
    missing: Literal["complete", "zero"] = "complete"
    """Whether an unknown cell is completed from the low-rank fit or read as 0."""

    @property
    def partition(self) -> Partition:
        return "group"

    def cost(self, panel: Panel) -> float:
        return super().cost(panel) + 5e-8 * panel.sales.size

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        smooth = np.full(panel.sales.shape, np.nan)
        for rows in members(panel.group):
            sales = panel.sales[rows]
            seen = np.flatnonzero(~np.isnan(sales).all(axis=0))
            sales = fill(sales[:, seen]) if self.missing == "zero" else sales[:, seen]
            smooth[rows[:, None], seen] = low_rank(sales, self.components).values
        if self.missing == "complete":
            smooth[np.isnan(panel.sales)] = np.nan
        return super().predict(replace(panel, sales=smooth), wanted)
