"""The blanks of known columns, which are of two kinds.

Where a column comes with the sales, a blank is a row that does not exist, often because nothing sold. No model may be
able to tell where one was, so it looks like the period's other rows. Any other blank is a plan or a list that is silent
about a series, which then has an ordinary period of its own: what a row says stays with its series and its date.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from storecast.numerics.arrays import Array, carry_forward, fill, known_mean, known_median, latest
from storecast.panel.dataset import Column, Dataset, padded

_STRAY_BLANKS = 0.1
_RECENT_WEEKS = 13
_HABIT = 0.9


def varies(values: Array, axis: int) -> bool:
    """Whether any line along `axis` holds two different known values."""
    return bool((np.fmax.reduce(values, axis) > np.fmin.reduce(values, axis)).any())


def is_flag(values: Array) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


@dataclass(frozen=True)
class Blanks:
    """Fills the first `width` periods of a dataset's columns, of which `history` are past."""

    dataset: Dataset
    history: int
    width: int

    def filled(self, column: Column, usually: int = 0) -> Column:
        """`usually` is a flag's value in an ordinary period: a promotion is off, and a store is open."""
        values = padded(column.values, self.width)
        if not np.isnan(values).any():
            return Column(values, column.categorical)
        discrete = column.categorical or is_flag(values[:, : self._end])  # A plan may cover part of a period.
        values = self._like_other_rows(values, discrete)
        if not np.isnan(values).any():
            return Column(values, column.categorical)
        if discrete:
            return Column(self._usual(values, None if column.categorical else usually), column.categorical)
        return Column(_nearest(self._regular(values), self.history))

    @property
    def _end(self) -> int:
        """The first period that only a plan can speak of."""
        return min(self.dataset.length, self.width)

    @cached_property
    def _rows(self) -> Array:
        """[series, width] bool: the rows of the sales, and then those of the `future` file."""
        sold, requested = self.dataset.sales[:, : self._end], self.dataset.requested
        rows = padded(~np.isnan(sold), self.width, False)
        if requested is not None:
            rows[:, self._end :] = padded(requested, self.width, False)[:, self._end :]
        return rows

    def _like_other_rows(self, values: Array, discrete: bool) -> Array:
        """In a period whose rows state the column, the series with no row take its commonest value.

        That is not for a price or a fixed trait, which are the series' own. After the sales, it is only for a
        calendar that all series share, and reaches only cells that are not forecast.
        """
        past = values[:, : self.history]
        shared = not varies(past, axis=0)
        if not (shared or (discrete and varies(past, axis=1))):
            return values
        blanks, rows = (np.isnan(values) & self._rows).sum(axis=0), self._rows.sum(axis=0)
        stated = (rows > 0) & (blanks <= _STRAY_BLANKS * rows)
        stated[self._end :] &= shared & (blanks[self._end :] == 0)
        common = _commonest(values) if discrete else np.fmax.reduce(values, axis=0)
        return fill(values, np.where(stated, common, np.nan))

    def _usual(self, values: Array, usually: int | None) -> Array:
        """Each series' own habit on that weekday, or else on any. `usually` is None for text."""
        week, history = self.dataset.periods.week, min(self.history, self._end)
        past = values[:, :history]
        if usually is not None:
            past = np.where(np.isnan(past) & self._rows[:, :history], np.float32(usually), past)

        def habit(like: Array) -> Array:
            if usually == 1:  # By the whole history, so that a refit closes no store for good.
                return np.floor(known_mean(like) + 0.5)
            like = latest(like, _RECENT_WEEKS)
            return _commonest(like.T) if usually is None else np.floor(known_mean(like) + (1 - _HABIT))

        otherwise = habit(past)
        otherwise = fill(otherwise, fill(_commonest(otherwise[:, None])) if usually is None else usually)
        values = values.copy()
        for weekday in range(week):
            like = values[:, weekday::week]
            like[:] = fill(like, fill(habit(past[:, weekday::week]), otherwise)[:, None])
        return values

    def _regular(self, values: Array) -> Array:
        """Where a plan is silent, a number is the series' latest outside a promotion, or 0 if it mostly is.

        A column that most sales rows lack is a list of changes, and is left to be carried forward.
        """
        periods, end = self.dataset.periods, self._end
        recent = slice(max(0, end - _RECENT_WEEKS * periods.week), end)
        own, rows = values[:, recent], self._rows[:, recent]
        if end == self.width or 2 * (np.isnan(own) & rows).sum() > rows.sum():
            return values
        flags_on = np.where(np.isnan(own), np.inf, 0)
        for column in self.dataset.known.values():
            if not column.categorical and is_flag(column.values[:, :end]):
                flags_on += padded(column.values, end)[:, recent] == 1
        plain = latest(np.where(flags_on == flags_on.min(axis=1, keepdims=True), own, np.nan), 1)
        regular = np.where(known_median(own)[:, None] == 0, 0, fill(plain, latest(values[:, :end], 1)))
        return np.hstack([values[:, :end], fill(values[:, end:], regular)])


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


def _nearest(values: Array, history: int) -> Array:
    """The series' last value, else its first, else one that was typical of the other series."""
    gappy = np.isnan(values).any(axis=1)
    if not gappy.any():
        return values
    values = values.copy()
    values[gappy] = carry_forward(carry_forward(values[gappy])[:, ::-1])[:, ::-1]
    if not np.isnan(values[:, 0]).any():
        return values
    return fill(values, fill(known_mean(values[:, :history].ravel())))
