"""A number for every cell that a model did not forecast, and the words for where it came from."""

import numpy as np
import polars as pl

from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array, divide, fill, group_means, known_mean
from storecast.panel.cut import Status
from storecast.panel.hierarchy import Hierarchy

_NEW_LINE = 0.05
_FAILED, _RESTING, _OFF_SALE, _LENT = range(len(Status), len(Status) + 4)
REASONS = pl.Series(
    "fallback",
    [
        None,
        "similar series: no history",
        "similar series: too short a history",
        "zero: no sales for over a year",
        "zero: it has gone quiet",
        "recent mean: the model gave no forecast",
        "zero: not on sale at this time",
        "zero: before its start or after its end",
        "lent history: like or replaces",
    ],
)
"""By `Status`, and then for a failure, for `Cut.resting` and for the lifecycle file."""


def with_fallbacks(forecast: Array, state: SeriesState, hierarchy: Hierarchy) -> tuple[Array, Array]:
    """`forecast` with a number wherever a series is on sale, and each cell's position in `REASONS`."""
    status = state.status[:, None]
    failed = np.isnan(forecast) & state.open & (status == Status.MODELLED)
    values = np.where(failed, state.level[:, None], np.where(status == Status.QUIET, np.nan, forecast))
    young = np.isin(state.status, (Status.NEW, Status.SHORT))
    if young.any():
        values[young] = _like_peers(values, state, hierarchy.stores.codes, hierarchy.groups.codes)[young]
    cases = {
        _OFF_SALE: np.equal(state.on_sale, 0),
        _FAILED: failed,
        _RESTING: state.resting & (status == Status.MODELLED),
        _LENT: np.reshape(state.lent, (-1, 1)),
    }
    return values, np.select(list(cases.values()), list(cases), status)


def _like_peers(forecast: Array, state: SeriesState, stores: Array, groups: Array) -> Array:
    """The shape of the group's forecasts, at the series' own level if it has one, else at its store's."""
    ahead = known_mean(forecast)
    levels = np.where(np.isnan(forecast), np.nan, ahead[:, None])
    shape = _pooled_ratio(forecast, levels, groups)
    before = np.where(np.isnan(ahead), np.nan, state.level)
    growth = _pooled_ratio(ahead[:, None], before[:, None], groups)[:, 0]
    own = state.level * np.clip(growth, 1 / 3, 3)

    level = np.where(state.status == Status.SHORT, own, ahead)
    typical = _among_peers(level, groups, 0.5)
    store_size = np.clip(_quantiles(divide(level, typical), stores, 0.5), 0.2, 5)
    # A new store is like the others. A line that a trading store has done without is one of its small ones.
    new = fill(_among_peers(level, groups, _NEW_LINE) * np.minimum(store_size, 1), typical)
    return np.asarray(fill(own, new)[:, None] * np.clip(shape, 0, 10))


def _among_peers(level: Array, groups: Array, quantile: float) -> Array:
    return fill(_quantiles(level, groups, quantile), fill(_quantiles(level, 0 * groups, quantile)))


def _pooled_ratio(top: Array, bottom: Array, groups: Array) -> Array:
    """For each series, its group's mean of `top` over that of `bottom`; else all series'; else 1."""
    everyone = divide(known_mean(top, axis=0), known_mean(bottom, axis=0), 1.0)
    return np.asarray(divide(group_means(top, groups), group_means(bottom, groups), everyone)[groups])


def _quantiles(values: Array, groups: Array, quantile: float) -> Array:
    """For each series, that quantile of its group's known values."""
    frame = pl.DataFrame({"value": values, "group": groups}, nan_to_null=True)
    return frame.select(pl.col("value").quantile(quantile, "linear").over("group")).to_series().to_numpy()
