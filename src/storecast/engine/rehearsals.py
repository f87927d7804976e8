"""The earlier forecasts that ranges and blends learn from."""

import numpy as np

from storecast.panel.cut import SHORT, Window
from storecast.panel.periods import Periods

REHEARSALS = 4
_QUARTER_DAYS = 91
# Horizons are rounded up to these, so that folds of 8 and of 9 weeks share their rehearsals.
_HORIZON_UNIT = {"daily": 7, "weekly": 5, "monthly": 3}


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
