"""Earlier years' like periods, found by the calendar."""

import numpy as np

from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.periods import Periods

_YEAR_DAYS = 365.25


def like_periods(periods: Periods, width: int, years: int) -> Array:
    """[period] the position that has the same calendar date `years` earlier.

    For weeks it is fractional, since dates move by a day or two a year. Reading between two weeks then moves a
    share of each into the next, which is how Christmas shifts, and it also absorbs a 53rd week.
    """
    starts = periods.starts(np.arange(width))
    month = starts.astype("datetime64[M]")
    earlier = (month - 12 * years).astype("datetime64[D]") + (starts - month)
    index = periods.containing(earlier)
    return np.asarray(index + (earlier - periods.starts(index)).astype(np.float64) / periods.days)


def like_weekdays(periods: Periods, width: int, years: int) -> Array:
    """[period] the position a whole number of weeks back that is nearest to `years` earlier."""
    back = 12 * years if periods.frequency == "monthly" else periods.week * round(years * _YEAR_DAYS / 7)
    return np.arange(width, dtype=np.float64) - back


def read_at(values: Array, positions: Array) -> Array:
    """[series, position] `values` read between periods. NaN outside them, or if the nearer period is unknown."""
    nearer = np.rint(positions).astype(np.int64)
    offset = positions - nearer
    read = np.take(values, nearer, axis=1, mode="clip")
    if offset.any():
        further = np.take(values, nearer + np.sign(offset).astype(np.int64), axis=1, mode="clip")
        read += np.abs(offset).astype(values.dtype) * fill(further - read)
    read[:, (nearer < 0) | (nearer >= values.shape[1])] = np.nan
    return read


def earlier_years(values: Array, periods: Periods, decay: float) -> Array:
    """[series, period] the mean of the like periods in all earlier years, each year worth `decay` of the next."""
    width = values.shape[1]
    total, weight = np.zeros_like(values), np.zeros_like(values)
    for years in range(1, width // periods.year + 1):
        first = years * periods.year - 1
        like = read_at(values, like_periods(periods, width, years)[first:])
        known = ~np.isnan(like)
        total[:, first:] += np.where(known, like, 0) * values.dtype.type(decay**years)
        weight[:, first:] += known * values.dtype.type(decay**years)
    return divide(total, weight)
