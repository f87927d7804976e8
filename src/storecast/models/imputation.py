"""Gaps in history, filled by trend and profile."""

from dataclasses import replace

import numpy as np

from storecast.models.regression.trend_profile import TrendProfile
from storecast.numerics.arrays import Array, divide, fill, known_median
from storecast.numerics.low_rank import members
from storecast.panel.panel import Panel

_FEWEST_PEERS, _MOST_PEERS = 10, 200
# Shrunk this far, the profile is the usual for the weekday and promotion state, with no season.
_SEASONLESS = TrendProfile(shrinkage=1e9)


def impute(panel: Panel) -> Array:
    """[series, history] sales, with the open periods between each series' first and last known one filled.

    A filled value is never below 0. Closed periods stay unknown, since they are not demand.
    """
    seen = ~np.isnan(panel.sales)
    begun = np.logical_or.accumulate(seen, axis=1)
    unfinished = np.logical_or.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
    gaps = begun & unfinished & panel.open & ~seen
    sales = panel.sales.copy()
    for rows in members(panel.group):
        gappy = rows[gaps[rows].any(axis=1)]
        if len(gappy):
            peers = rows[np.argsort(-seen[rows].sum(axis=1), kind="stable")[:_MOST_PEERS]]
            own = panel.take(gappy)
            own.sales[gaps[gappy]] = np.maximum(_fill(own, gaps[gappy], _busyness(panel.take(peers))), 0)
            sales[gappy] = own.sales
    return sales[:, : panel.history]


def _busyness(peers: Panel) -> Array:
    """[period] how the typical peer's sales compared with its usual; NaN where too few tell."""
    seen = ~np.isnan(peers.sales)
    usual = np.full(seen.shape, np.nan)
    usual[seen] = _SEASONLESS.predict(peers, seen).values
    ratios = np.where(usual > 0, divide(peers.sales, usual), np.nan)
    typical = known_median(ratios, axis=0)
    return np.where(((ratios > 0).sum(axis=0) >= _FEWEST_PEERS) & (typical > 0.2), typical, np.nan)


def _fill(panel: Panel, gaps: Array, busyness: Array) -> Array:
    """Other series saw the very weather and holidays of a gap, so their ups and downs count where they are known."""
    busyness = np.broadcast_to(busyness, gaps.shape)
    relative = TrendProfile().predict(replace(panel, sales=panel.sales / busyness), gaps).values
    return fill(relative * busyness[gaps], TrendProfile().predict(panel, gaps).values)
