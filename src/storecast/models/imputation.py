"""Gaps in history, filled by trend and profile."""

import numpy as np

from storecast.arrays import Array
from storecast.data.panel import Panel
from storecast.models.trend_profile import TrendProfile


def impute(panel: Panel) -> Array:
    """[series, history] sales, with the open periods between each series' first and last known one filled.

    A filled value is never below 0. Closed periods stay unknown, since they are not demand.
    """
    seen = ~np.isnan(panel.sales)
    begun = np.logical_or.accumulate(seen, axis=1)
    unfinished = np.logical_or.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
    gaps = begun & unfinished & panel.open & ~seen
    sales, gappy = panel.sales.copy(), np.flatnonzero(gaps.any(axis=1))
    if len(gappy):
        sales[gaps] = np.maximum(TrendProfile().predict(panel.take(gappy), gaps[gappy]).values, 0)
    return sales[:, : panel.history]
