"""From recorded sales to demand: which cells are zero, and which are unknown."""

import numpy as np

from storecast.numerics.arrays import Array, divide, group_sums, peaks
from storecast.panel.dataset import Dataset, padded
from storecast.panel.hierarchy import positions

# A store's silence is judged against the 13 like periods before the last 4, so a feed may be down for 4.
_SILENCE, _EVIDENCE = 4, 13
_RARE = 0.05
_FREAK, _FREAK_AMONG = 50, 8
_FEW_LAPSES = 0.02


def actuals(dataset: Dataset, length: int) -> Array:
    """[series, length] what forecasts are scored against; NaN is not scored. Uses no later period."""
    sales = dataset.sales[:, :length].copy()
    if dataset.absent == "zero":
        missing = np.isnan(sales)
        started = np.logical_or.accumulate(~missing, axis=1)
        sales[missing & started & ~silent_stores(dataset, length)[dataset.hierarchy.stores.codes]] = 0
    if dataset.unknown is not None:
        sales[dataset.unknown[:, :length]] = np.nan
    return padded(sales, length)


def demand(dataset: Dataset, length: int) -> Array:
    """[series, length] what models learn from: the actuals, less closed periods."""
    sales = actuals(dataset, length)
    if dataset.open is not None:
        sales[padded(dataset.open, length) == 0] = np.nan
        sales[_shut_unannounced(sales, dataset)] = np.nan
    return sales


def freaks(sales: Array) -> tuple[Array, Array]:
    """The cells that dwarf every other of their series, as a barcode typed for a quantity does."""
    peak = peaks(sales)[:, None]
    large = (sales > peak / _FREAK) | (sales < -peak / _FREAK)
    lone = np.flatnonzero(large.sum(axis=1) == 1)
    lone = lone[(np.abs(sales[lone]) > 0).sum(axis=1) >= _FREAK_AMONG]
    return lone, large[lone].argmax(axis=1)


def silent_stores(dataset: Dataset, length: int) -> Array:
    """[store, length] bool: a store that reliably sends rows sent none, while others did.

    That is a missing feed or a closure, and neither is zero demand. A store with only one series cannot be told
    from a slow product, so it counts only while the silence lasts up to the last period, and only where steady
    sellers seldom lapse.
    """
    (names, stores), week = dataset.hierarchy.stores, dataset.periods.week
    if feeds := dataset.feeds:
        return np.asarray(silent_feeds(feeds.rows[:, :length], week)[positions(names, feeds.stores)])
    return silent_feeds(group_sums(~np.isnan(dataset.sales[:, :length]), stores), week)


def silent_feeds(rows: Array, week: int) -> Array:
    """`silent_stores`, from [store, period] counts of rows."""
    sent, total, seen = np.zeros_like(rows), np.zeros_like(rows), np.zeros(rows.shape[1], np.int32)
    for lag in range(_SILENCE * week, min((_SILENCE + _EVIDENCE) * week, rows.shape[1]), week):
        sent[:, lag:] += rows[:, :-lag] > 0
        total[:, lag:] += rows[:, :-lag]
        seen[lag:] += rows[:, :-lag].any(axis=0)
    ongoing = ~np.logical_or.accumulate(rows[:, ::-1] > 0, axis=1)[:, ::-1]
    broad = (sent >= 0.9 * seen) & (total >= 2 * seen) & (seen >= _SILENCE)
    silent, steady = (rows == 0) & rows.any(axis=0), sent == _EVIDENCE
    lapses = (silent & steady).sum() > _FEW_LAPSES * steady.sum() + _SILENCE * week
    return np.asarray(silent & (broad | (steady & ongoing & ~lapses)))


def _shut_unannounced(sales: Array, dataset: Dataset) -> Array:
    """Open periods in which a whole store sold nothing, where that is too rare to be slow demand."""
    names, stores = dataset.hierarchy.stores
    traded = group_sums(~np.isnan(sales), stores) > 0
    empty = traded & (group_sums(np.abs(sales) > 0, stores) == 0)
    if feeds := dataset.feeds:
        empty &= padded(feeds.sold, sales.shape[1], 0)[positions(names, feeds.stores)] == 0
    rare = divide(empty.sum(axis=1), traded.sum(axis=1), 0.0) < _RARE
    return np.asarray((empty & rare[:, None])[stores])
