"""The windows of a backtest, and the earlier ones that ranges and blends learn from."""

from datetime import date, timedelta

import numpy as np

from storecast.config.forecast import BacktestConfig
from storecast.data.cut import SHORT, Window
from storecast.data.periods import Periods

DEFAULT_FOLDS = 3
REHEARSALS = 4
_QUARTER_DAYS = 91
# Horizons are rounded up to these, so that folds of 8 and of 9 weeks share their rehearsals.
_HORIZON_UNIT = {"daily": 7, "weekly": 5, "monthly": 3}


def window_at(periods: Periods, as_of: date, horizon: int) -> Window:
    return Window(periods.ended_by(as_of), horizon, as_of)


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


def rehearsals(periods: Periods, window: Window) -> tuple[Window, ...]:
    """Up to four earlier forecasts that were over by `window`'s as-of date, oldest first.

    They start a quarter apart on a fixed calendar grid, so that neighbouring folds and weekly runs share them.
    """
    unit, step = _HORIZON_UNIT[periods.frequency], periods.span(_QUARTER_DAYS)
    third = window.history // 3
    horizon = min(-(-window.horizon // unit) * unit, third // unit * unit or third)
    if horizon < 1:
        return ()
    latest = window.history - horizon
    latest -= (latest - int(periods.containing(np.asarray("1970-01-01", "datetime64[D]")))) % step
    shortest = max(2 * periods.week, SHORT + 1, horizon)
    histories = [h for h in range(latest, latest - REHEARSALS * step, -step) if h >= shortest]
    # Without last year to go by, a model errs in ways that it no longer will.
    seasoned = [history for history in histories if history > periods.year]
    return tuple(Window(h, horizon, periods.last_day(h)) for h in reversed(seasoned or histories))
