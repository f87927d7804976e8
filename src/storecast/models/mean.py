"""The mean of each series."""

import numpy as np

from storecast.arrays import Array, divide
from storecast.models.average import Average


class Mean(Average):
    def average(self, values: Array, cells: Array, counts: Array) -> Array:
        return divide(np.bincount(cells, values, len(counts)), counts)
