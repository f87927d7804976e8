"""Exponentially weighted means of each series' known periods, as they stood at each origin."""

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


class Memory:
    def __init__(
        self, known: Array, origins: Array, frequency: Frequency, names: tuple[str, ...] = MEMORIES
    ) -> None:
        age = (origins - np.arange(known.shape[1])[:, None]).astype(np.float32)
        self._known, lives = (
            known.astype(np.float32),
            dict(zip(MEMORIES, _HALF_LIVES[frequency], strict=True)),
        )
        # The floor lets a series that has long been unknown keep a level.
        self._kernels = {
            name: np.exp2(np.maximum(-np.abs(age) / lives[name], -40)) * (age >= 0) for name in names
        }
        self._counts = {name: self._known @ kernel for name, kernel in self._kernels.items()}

    def means(self, values: Array, *names: str) -> list[Array]:
        """[series, origin] for each of the memories named; by default all."""
        weighted = fill(values[:, : self._known.shape[1]]) * self._known
        return [divide(weighted @ self._kernels[name], self._counts[name]) for name in names or self._kernels]

    def levels(self, sales: Array, unit: Array | None = None) -> dict[str, Array]:
        """[series, origin] by memory, the mean of `sales` over that of `unit`.

        A memory that holds few of a slow seller's sales says little, and leans on the next longer one.
        """
        width = self._known.shape[1]
        units = self._known if unit is None else unit[:, :width] * self._known
        sales, lifetime = (
            fill(sales[:, :width]) * self._known,
            (self._kernels["longest"] > 0).astype(np.float32),
        )
        level = divide(sales @ lifetime, units @ lifetime)
        selling = fill(divide((sales > sales.min(axis=1, keepdims=True)) @ lifetime, self._known @ lifetime))
        levels = {"lifetime": level}
        for name, kernel in reversed(self._kernels.items()):
            seen = self._counts[name] * selling
            say = divide(seen, seen + _FEW_SALES * (1 - selling) ** 4, 0.0)
            levels[name] = level = level + say * fill(divide(sales @ kernel, units @ kernel) - level)
        return dict(reversed(levels.items()))

    def mean(self, values: Array, name: str = "usual") -> Array:
        return self.means(values, name)[0]


def weekday_means(values: Array) -> Array:
    """[series, day] the weighted mean of that weekday's known values up to each day."""
    sums = np.stack([fill(values), ~np.isnan(values)])
    for start in range(7, values.shape[1], 7):
        week = sums[..., start : start + 7]
        week += _WEEKLY_DECAY * sums[..., start - 7 : start - 7 + week.shape[-1]]
    return divide(sums[0], sums[1])


def on_like_weekday(values: Array, series: Array, period: Array, lead: Array) -> Array:
    """[example] the value on the last day of its period's weekday that its origin knew."""
    like = period - (lead + 6) // 7 * 7
    return np.where(like >= 0, values[series, np.maximum(like, 0)], np.nan)
