"""The little that combining needs to know of a window's history, so that the history can be let go."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from storecast.numerics.arrays import Array, divide, fill, known_mean, latest, peaks
from storecast.panel.cut import Cut, Status, Window
from storecast.panel.periods import Periods

_RECENT_DAYS = 91
_LEAST_ROUGHNESS = 0.01


@dataclass(frozen=True)
class SeriesState:
    """How each series of the dataset stood on an as-of date. Matrices are [series, horizon]."""

    window: Window
    status: Array
    open: Array
    """False also where it is `resting`."""
    resting: Array
    holiday: Array
    level: Array
    """Mean demand in about the last quarter that is known; NaN for a new series."""
    size: Array
    """Mean absolute demand in the last year that is known; 0 for a new series."""
    roughness: Array
    """The usual change between like periods, as a share of `size`; 1 where there is too little to tell."""
    peak: Array
    """The largest absolute demand ever."""
    on_sale: Array | float = 1.0
    """The share of each period that lies within the series' life."""
    lent: Array | bool = False
    """[series] bool: it is forecast with another's history."""

    @classmethod
    def of(cls, cut: Cut, periods: Periods) -> Self:
        year = latest(cut.demand, min(periods.year, cut.window.history))
        size = fill(known_mean(np.abs(year)))
        recent = cut.demand[:, -periods.year :]
        change = known_mean(np.abs(recent[:, periods.week :] - recent[:, : -periods.week]))
        roughness = np.where(cut.status == Status.MODELLED, divide(change, size, 1.0), 1.0)
        return cls(
            cut.window,
            cut.status,
            cut.open & ~cut.resting,
            cut.resting & cut.open,
            cut.holiday,
            level=known_mean(year[:, -periods.span(_RECENT_DAYS) :]),
            size=size,
            roughness=np.maximum(roughness, _LEAST_ROUGHNESS),
            peak=fill(peaks(cut.demand)),
        )

    def spread(self, forecast: Array) -> Array:
        """[series, horizon] a guess at the size of each error: more where more is sold, but not in proportion."""
        sold = np.abs(forecast)
        size = np.where(self.status == Status.MODELLED, self.size, fill(known_mean(sold)))[:, None]
        guess = self.roughness[:, None] * size**0.1 * (0.85 * sold + 0.15 * size) ** 0.9
        return np.where(self.open, guess, 0)
