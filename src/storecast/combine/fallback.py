"""A number for every cell that a model did not forecast, and the words for where it came from."""

import numpy as np
import polars as pl

from storecast.combine.peers import like_peers
from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array
from storecast.panel.cut import Status
from storecast.panel.dataset import Dataset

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
PLANNED = REASONS[[_OFF_SALE, _LENT]].to_list()


def with_fallbacks(forecast: Array, state: SeriesState, dataset: Dataset) -> tuple[Array, Array]:
    """`forecast` with a number wherever a series is on sale, and each cell's position in `REASONS`."""
    status = state.status[:, None]
    failed = np.isnan(forecast) & state.open & (status == Status.MODELLED)
    values = np.where(failed, state.level[:, None], np.where(status == Status.QUIET, np.nan, forecast))
    young = np.isin(state.status, (Status.NEW, Status.SHORT))
    if young.any():
        values[young] = like_peers(young, state, dataset)
    cases = {
        _OFF_SALE: np.equal(state.on_sale, 0),
        _FAILED: failed,
        _RESTING: state.resting & (status == Status.MODELLED),
        _LENT: np.reshape(state.lent, (-1, 1)),
    }
    return values, np.select(list(cases.values()), list(cases), status)
