"""One rule for the blanks of a known column, past and future alike.

A blank is often a row that does not exist because nothing sold, so no model may be able to tell where one was.
"""

import numpy as np

from storecast.arrays import Array, carry_forward, fill, known_mean
from storecast.data.dataset import Column, padded
from storecast.data.periods import Periods


def varies(values: Array, axis: int) -> bool:
    """Whether any line along `axis` holds two different known values."""
    return bool((np.fmax.reduce(values, axis) > np.fmin.reduce(values, axis)).any())


def is_flag(values: Array) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def fill_known(column: Column, periods: Periods, history: int, width: int) -> Column:
    """The first `width` periods of `column` with no blanks.

    Flags, text and columns that all series share take the period's commonest value. Others, such as a price
    or a fixed trait of the series, keep the series' last value.
    """
    values = padded(column.values, width)
    if not np.isnan(values).any():
        return Column(values, column.categorical)
    past = values[:, :history]
    discrete = column.categorical or is_flag(values)
    if not varies(past, axis=0) or (discrete and varies(past, axis=1)):
        values = fill(values, _commonest(values) if discrete else np.fmax.reduce(values, axis=0))
        if discrete:
            values = _usual_for_weekday(values, periods.week)
    return Column(_nearest(values, discrete), column.categorical)


def fill_static(column: Column) -> Column:
    """Text is renumbered within the panel, a blank being a level; a blank number takes the mean."""
    if column.categorical:
        return Column(np.unique(column.values, return_inverse=True)[1].astype(np.float32), True)
    return Column(fill(column.values, fill(known_mean(column.values))))


def _commonest(values: Array) -> Array:
    """[column] the commonest known value down each column; the larger on a tie, NaN if there is none."""
    best = np.full(values.shape[1], np.nan, np.float32)
    most = np.ones(values.shape[1], np.int64)
    known = values[~np.isnan(values)]
    for level in np.flatnonzero(np.bincount(known.astype(np.int32))) if known.min(initial=0) >= 0 else ():
        count = (values == level).sum(axis=0)
        best[count >= most] = level
        most = np.maximum(most, count)
    return best


def _usual_for_weekday(values: Array, week: int) -> Array:
    """Periods that no series has a value for take each series' commonest value on that weekday."""
    for weekday in np.unique(np.flatnonzero(np.isnan(values[0])) % week):
        like = values[:, weekday::week]
        like[:] = fill(like, _commonest(like.T)[:, None])
    return values


def _nearest(values: Array, discrete: bool) -> Array:
    """The series' last value, else its first, else what is typical of the other series."""
    gappy = np.isnan(values).any(axis=1)
    if not gappy.any():
        return values
    values = values.copy()
    values[gappy] = carry_forward(carry_forward(values[gappy])[:, ::-1])[:, ::-1]
    if not np.isnan(values[:, 0]).any():
        return values
    return fill(values, fill(_commonest(values) if discrete else known_mean(values, axis=0)))
