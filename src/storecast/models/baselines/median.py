"""The median of each series."""

import numpy as np

from storecast.models.baselines.average import Average
from storecast.numerics.arrays import Array


class Median(Average):
    def average(self, values: Array, cells: Array, counts: Array) -> Array:
        ordered = np.r_[values[np.lexsort((values, cells))], np.nan]
        first = np.cumsum(counts) - counts
        middle = (ordered[first + (counts - 1) // 2] + ordered[first + counts // 2]) / 2
        return np.where(counts > 0, middle, np.nan)
