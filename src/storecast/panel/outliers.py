"""Sales that are far from their series' usual."""

import numpy as np

from storecast.numerics.arrays import Array, known_median

OUTLIER_DEVIATIONS = 6
_MAD_TO_DEVIATION = 1.4826


def outliers(sales: Array) -> tuple[Array, Array, Array]:
    """The series, period and series' median of each cell that is far from that median, farthest in amount first."""
    usual = known_median(sales)
    distance = np.abs(sales - usual[:, None])
    # A slow seller's median distance is 0, which would make an outlier of every sale.
    deviation = _MAD_TO_DEVIATION * known_median(np.where(distance > 0, distance, np.nan))
    series, periods = np.nonzero(distance > OUTLIER_DEVIATIONS * deviation[:, None])
    order = np.argsort(-distance[series, periods], kind="stable")
    return series[order], periods[order], usual[series[order]]
