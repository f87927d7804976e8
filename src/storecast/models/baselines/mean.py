"""The mean of each series."""

import numpy as np

from storecast.models.baselines.average import Average
from storecast.numerics.arrays import Array, divide


class Mean(Average):
    def average(self, values: Array, cells: Array, counts: Array) -> Array:
        return divide(np.bincount(cells, values, len(counts)), counts)
