"""The windows of a backtest."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from storecast.config import Config
from storecast.config.forecast import BacktestConfig
from storecast.engine.request import Request, begun_cells, checked_request, sales_span, window_at
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.cut import SHORT, Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.periods import Periods

DEFAULT_FOLDS = 3


def folds(config: BacktestConfig, periods: Periods, length: int, horizon: int) -> list[Window]:
    """The stated folds; else windows that step back from the end of `length` periods."""
    if config.folds:
        return [_fold(periods, first, last) for first, last in config.folds]
    step = config.step or horizon
    histories = [length - horizon - step * back for back in range(config.count or DEFAULT_FOLDS)]
    if config.count is None:
        histories = [history for history in histories if history > SHORT] or histories[:1]
    return [Window(history, horizon, periods.last_day(history)) for history in reversed(histories)]


def _fold(periods: Periods, first: date, last: date) -> Window:
    history = periods.dated_before(first)
    as_of = max(first - timedelta(1), periods.last_day(history))
    return Window(history, periods.dated_before(last + timedelta(1)) - history, as_of)


def backtest_request(config: Config, dataset: Dataset, as_ofs: Sequence[date] | None = None) -> Request:
    """Over the config's folds, or one fold for each of `as_ofs`."""
    horizon = config.forecast.horizon
    if as_ofs is None:
        windows = folds(config.backtest, dataset.periods, dataset.length, horizon)
    else:
        windows = [window_at(dataset.periods, as_of, horizon) for as_of in as_ofs]
    windows = sorted(set(windows))
    if len({window.as_of for window in windows}) < len(windows):
        raise InputError("[backtest] folds: two folds start in the same period. Keep the longer one.")
    for window in windows:
        _check_fold(dataset, window, stated=as_ofs is None)
    life = dataset.life and replace(dataset.life, backtest=True)
    return checked_request(config, replace(dataset, life=life, overrides=None), windows)


def backtest_cells(dataset: Dataset, window: Window, actual: Array) -> Array:
    """[series, horizon] bool: every series that has begun, and every row that the sales have in the fold."""
    has_row = ~np.isnan(padded(dataset.sales[:, window.history :], window.horizon))
    return np.asarray(begun_cells(dataset, window) | has_row | ~np.isnan(actual))


def _check_fold(dataset: Dataset, window: Window, stated: bool) -> None:
    fold = f"The fold after {window.as_of}"
    if window.history < 1:
        raise InputError(
            f"{fold} has no history: {sales_span(dataset)}. Use later or fewer folds, or a shorter horizon."
        )
    if window.horizon < 1:
        raise InputError(f"{fold} holds no {dataset.periods.frequency} date. Make it longer.")
    if window.history >= dataset.length + (not stated):
        raise InputError(f"{fold} starts after the data ends: {sales_span(dataset)}. Use earlier dates.")
