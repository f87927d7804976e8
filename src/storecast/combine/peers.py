"""A forecast for series with next to no history, from the history of the others.

It uses none of their forecasts, as those carry their plans: one store's promotion would move another's new line.
"""

import numpy as np
import polars as pl

from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array, divide, fill, group_sums, known_mean, moving_mean
from storecast.panel.blanks import is_flag
from storecast.panel.cut import Status
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import demand, freaks

_NEW_LINE = 0.05
_RECENT_DAYS, _SMOOTH_DAYS = 91, 35
_NOISY_PEERS = 2
"""With this many peers, a period of last year counts as much as the weeks around it."""


def like_peers(young: Array, state: SeriesState, dataset: Dataset) -> Array:
    """[young, horizon] the group's shape, at the series' own level if it has one, else at its store's."""
    stores, groups = dataset.hierarchy.stores.codes, dataset.hierarchy.groups.codes
    peers = (state.status == Status.MODELLED) & ~np.asarray(state.lent)
    own = np.where(state.status == Status.SHORT, state.level, np.nan)
    level = np.where(peers, state.level, own)
    typical = _among_peers(level, groups, 0.5)
    store_size = np.clip(_quantiles(divide(level, typical), stores, 0.5), 0.2, 5)
    # A new store is like the others. A line that a trading store has done without is one of its small ones.
    new = fill(_among_peers(level, groups, _NEW_LINE) * np.minimum(store_size, 1), typical)
    shape = _shape(young, peers, state, dataset) if peers.any() else np.ones((1, state.window.horizon))
    return np.asarray(fill(own, new)[young, None] * np.clip(shape, 0, 10))


def _shape(young: Array, peers: Array, state: SeriesState, dataset: Dataset) -> Array:
    """[young, horizon] against the last quarter: the weekday, the series' own flags, and the season a year ago."""
    window, periods = state.window, dataset.periods
    quarter, year = periods.span(_RECENT_DAYS), periods.year
    index = np.arange(max(0, window.history - year - quarter), window.history)
    ahead = np.arange(window.history, window.width)
    past = demand(dataset, window.history)[:, index[0] :][peers]
    past[freaks(past)] = np.nan
    size = np.where(np.isnan(past), 0, fill(known_mean(np.abs(past)))[:, None])
    past, expected = np.maximum(fill(past), 0), size.copy()
    codes = dataset.hierarchy.groups.codes

    def by_group(values: Array) -> Array:
        """[young, ...] the sums of its group's peers, or of all if it has none."""
        sums = np.vstack([group_sums(values, codes[peers]), values.sum(axis=0, keepdims=True)])
        return np.asarray(sums[np.where(np.isin(codes[young], codes[peers]), codes[young], -1)])

    weekdays = np.eye(periods.week)[index % periods.week]
    shape = np.ones((young.sum(), len(ahead)))
    for column in dataset.known.values():
        flags = padded(column.values, window.width)
        if not column.categorical and is_flag(before := flags[:, index[0] : window.history][peers]):
            on, off = before == 1, before == 0
            # Within weekdays, as a promotion may keep to the busy ones.
            usual = divide((past * off).sum(axis=0) @ weekdays, (expected * off).sum(axis=0) @ weekdays, 1.0)
            lift = np.clip(divide(past[on].sum(), (expected * (weekdays @ usual))[on].sum(), 1.0), 0.1, 10)
            expected[on] *= lift
            shape *= lift ** np.clip(fill(flags[young, window.ahead]), 0, 1)
    sold, due, counts = by_group(past), by_group(expected), by_group((size > 0).astype(float))
    weekday = divide(sold @ weekdays, due @ weekdays, 1.0)
    due = due * weekday[:, index % periods.week]
    shape *= weekday[:, ahead % periods.week]
    shape *= divide(by_group(size)[:, -quarter:].sum(axis=1), due[:, -quarter:].sum(axis=1), 1.0)[:, None]
    if len(index) <= year:
        return shape
    season = divide(sold, due)
    smooth = moving_mean(season, periods.span(_SMOOTH_DAYS))
    season = smooth + fill(season - smooth) * counts / (counts + _NOISY_PEERS)
    then = known_mean(season[:, : len(index) - year])[:, None]
    return np.asarray(shape * divide(season[:, (ahead - window.history) % year - year], then, 1.0))


def _among_peers(level: Array, groups: Array, quantile: float) -> Array:
    return fill(_quantiles(level, groups, quantile), fill(_quantiles(level, 0 * groups, quantile)))


def _quantiles(values: Array, groups: Array, quantile: float) -> Array:
    """For each series, that quantile of its group's known values."""
    frame = pl.DataFrame({"value": values, "group": groups}, nan_to_null=True)
    return frame.select(pl.col("value").quantile(quantile, "linear").over("group")).to_series().to_numpy()
