"""Christmas moves within its week from year to year, and the shopping before it moves too."""

import numpy as np

from storecast.features.calendar import calendar
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_YEARS = 2


def shift_christmas(panel: Panel, values: Array, *, by_week_number: bool) -> Array:
    """Weekly `values` ([series, period]), with part of each week before a coming Christmas moved into the next.

    The part is the number of days that Christmas is later than in the weeks the model learned from: those of the
    same ISO number, or else those 52 and 104 weeks back. If it is earlier, sales move the other way.
    """
    starts = panel.periods.starts(np.arange(panel.width))
    wait = ((starts.astype("datetime64[Y]") + 1).astype("datetime64[D]") - 7 - starts).astype(np.int64)
    week = calendar(panel)["week"] if by_week_number else np.arange(panel.width) % panel.periods.year
    shifted = values.copy()
    for period in np.flatnonzero((wait >= 0) & (wait < 25)).tolist():
        like = np.flatnonzero(week[: panel.history] == week[period])
        if period < panel.history or not len(like):
            continue
        learned = like if by_week_number else like[-_YEARS:]
        later = np.clip((wait[period] - wait[learned].mean()) / 7, -1, 1)
        neighbour = min(period - int(np.sign(later)), panel.width - 1)
        shifted[:, period] += abs(later) * (values[:, neighbour] - values[:, period])
    return shifted
