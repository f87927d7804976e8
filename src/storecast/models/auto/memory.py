"""Exponentially weighted means of each series' known periods, as they stood at chosen origins."""

import numpy as np

from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.periods import Frequency

MEMORIES = ("last", "short", "usual", "long", "longest")
_HALF_LIVES = {"daily": (2, 7, 21, 60, 180), "weekly": (0.5, 1.5, 4, 12, 36), "monthly": (0.4, 1, 2.5, 6, 15)}
"""In periods. Each is about three times the one before, so a mix of them can have any memory between."""
_FEW_SALES = 4
"""A memory with this many of a very slow seller's sales has half the say. A steady seller's has all of it."""
_WEEKLY_DECAY = 0.88
"""A weekday's mean then rests on about its last eight weeks."""
_BLOCK = 16
"""Periods that are summed at a time. Over many more, the shortest memory would fade beyond what float32 holds."""
_FLOOR = 2.0**-40
"""The least weight of a period, which lets a series that has long been unknown keep a level."""


class Memory:
    """Results have a value for each start, which is a row in `series` and the last period that counts in `origins`.

    Starts are few against the cells, so each adds the part of its own block to the faded sum of the blocks before.
    """

    def __init__(self, known: Array, series: Array, origins: Array, frequency: Frequency) -> None:
        self._known, self._blocks = known, known.shape[1] // _BLOCK + 1
        block, self._inside = np.divmod(origins + 1, _BLOCK)
        self._block = series * self._blocks + block
        self._counted = np.tri(_BLOCK, k=-1, dtype=np.float32).take(self._inside, axis=0)
        self._lives = dict(zip(MEMORIES, _HALF_LIVES[frequency], strict=True))
        self.counts = self._sums(known, *MEMORIES)
        """By memory, the weight of the known periods; for "lifetime", their number."""

    def means(self, values: Array, *names: str) -> list[Array]:
        """For each of the memories named; by default all."""
        sums = self._sums(values, *(names := names or MEMORIES))
        return [divide(sums[name], self.counts[name]) for name in names]

    def mean(self, values: Array, name: str = "usual") -> Array:
        return self.means(values, name)[0]

    def levels(self, sales: Array, unit: Array | None = None) -> dict[str, Array]:
        """By memory, the mean of `sales` over that of `unit`.

        A memory that holds few of a slow seller's sales says little, and leans on the next longer one.
        """
        sums, units = (
            self._sums(sales, *MEMORIES),
            self.counts if unit is None else self._sums(unit, *MEMORIES),
        )
        sales = np.where(self._known, sales[:, : self._known.shape[1]], 0)
        sold = self._sums(sales > sales.min(axis=1, keepdims=True))["lifetime"]
        selling = divide(sold, self.counts["lifetime"], 0.0)
        levels = {"lifetime": (level := divide(sums["lifetime"], units["lifetime"]))}
        doubt = _FEW_SALES * np.square(np.square(1 - selling))
        for name in reversed(MEMORIES):
            seen = self.counts[name] * selling
            say = divide(seen, seen + doubt, 0.0)
            levels[name] = level = level + say * fill(divide(sums[name], units[name]) - level)
        return dict(reversed(levels.items()))

    def _sums(self, values: Array, *names: str) -> dict[str, Array]:
        """Of the known `values`, by the memories named and over the "lifetime"."""
        count, width = self._known.shape
        cells = np.zeros((count, self._blocks * _BLOCK), np.float32)
        np.copyto(cells[:, :width], values[:, :width], where=self._known)
        np.copyto(cells, 0, where=np.isnan(cells))
        cells = cells.reshape(-1, _BLOCK)
        rates = np.array([0, *(1 / self._lives[name] for name in names)], np.float32)[:, None]
        steps, blocks = np.arange(_BLOCK, dtype=np.float32), np.arange(self._blocks, dtype=np.float32)
        to_its_end, between = np.exp2(rates * (steps + 1 - _BLOCK)), blocks - blocks[:, None] - 1
        carried = np.exp2(-rates[:, :, None] * _BLOCK * np.abs(between))
        carried *= (between >= 0) & (carried > _FLOOR)
        before = (to_its_end @ cells.T).reshape(len(rates), count, -1) @ carried
        sums = before.reshape(len(rates), -1).take(self._block, axis=1)
        sums *= np.exp2(-rates * steps).take(self._inside, axis=1)
        own = to_its_end @ (cells.take(self._block, axis=0) * self._counted).T
        sums += own * np.exp2(rates * (_BLOCK - steps)).take(self._inside, axis=1)
        sums[1:] += _FLOOR * sums[0]
        return dict(zip(("lifetime", *names), sums, strict=True))


def like_weekday(period: Array, lead: Array) -> Array:
    """[example] the last day of its period's weekday that its origin knew; below 0 if there is none."""
    return np.asarray(period - (lead + 6) // 7 * 7)


def weekday_means(values: Array, series: Array, days: Array) -> Array:
    """[example] the weighted mean of that weekday's known values up to each of `days`."""
    return np.where(days >= 0, _faded(values, 7, _WEEKLY_DECAY)[series, np.maximum(days, 0)], np.nan)


def running_means(values: Array, frequency: Frequency, name: str) -> Array:
    """[series, period] what that memory holds at every period, for where all series are needed at many origins."""
    return _faded(values, 1, 0.5 ** (1 / _HALF_LIVES[frequency][MEMORIES.index(name)]))


def _faded(values: Array, lag: int, decay: float) -> Array:
    """[series, period] the mean of the known values up to each, `lag` apart, each worth `decay` of the next."""
    sums = np.empty((values.shape[1], 2, len(values)), np.float32)
    total, weight = sums[:, 0], sums[:, 1]
    total[:] = values.T
    weight[:] = ~(unknown := np.isnan(total))
    np.copyto(total, 0, where=unknown)
    for start in range(lag, len(sums), lag):
        now = sums[start : start + lag]
        now += decay * sums[start - lag : start - lag + len(now)]
    return divide(total, weight).T
