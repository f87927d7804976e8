"""The little that combining needs to know of a window's history, so that the history can be let go."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from storecast.numerics.arrays import Array, divide, fill, known_mean, latest, peaks
from storecast.panel.cut import ENDED, SHORT, Cut, Status, Window
from storecast.panel.newcomers import kept_up
from storecast.panel.periods import Periods

_RECENT_DAYS = 91
_LEAST_ROUGHNESS = 0.01
_HALF_LIVES = {"daily": (7, 35), "weekly": (3, 10), "monthly": (2, 6)}
"""In periods: of what is called lately, and of what is called usual."""
_DRIFT_PERIODS = {"daily": 14, "weekly": 4, "monthly": 3}


class Habits(NamedTuple):
    """[series] how demand has behaved in the last year that is known. Changes are between like periods."""

    lately: Array
    usual: Array
    slowly: Array
    """Mean demand, with memories that grow from the first to the third."""
    change_lately: Array
    usual_change: Array
    jump: Array
    """The root mean square change, which is large where sales come in lumps."""
    drift: Array
    """The mean change from one run of several periods to the next."""
    zeros: Array
    """The share of periods with no sale."""
    seen: Array
    """The share of a year that is known."""

    @classmethod
    def of(cls, year: Array, periods: Periods) -> Self:
        """NaN where there is too little to tell."""
        short, long = _HALF_LIVES[periods.frequency]
        week, run = periods.week, _DRIFT_PERIODS[periods.frequency]
        year = year.astype(np.float32)
        sold, change = np.abs(year), np.abs(year[:, week:] - year[:, :-week])
        runs = known_mean(year[:, year.shape[1] % run :].reshape(len(year), year.shape[1] // run, run))
        means = [
            *_faded(sold, short, long, 2 * long),
            *_faded(change, short, long),
            np.sqrt(_faded(np.square(change, dtype=np.float64), 2 * long)[0]),
            *_faded(np.abs(np.diff(runs)), 2 * long / run),
            *_faded(np.where(np.isnan(year), year, year == 0), long),
            (~np.isnan(year)).sum(axis=1) / periods.year,
        ]
        return cls(*means)


def _faded(values: Array, *half_lives: float) -> Array:
    """[half-life, series] means in which a period counts less with its age."""
    weights = (0.5 ** (np.arange(values.shape[1])[::-1, None] / half_lives)).astype(values.dtype)
    return divide(fill(values) @ weights, ~np.isnan(values) @ weights).T.astype(np.float64)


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
    """Mean demand in about the last quarter that is known; NaN for a new series. See also `kept_up`."""
    size: Array
    """Mean absolute demand in the last year that is known; 0 for a new series."""
    roughness: Array
    """The usual change between like periods, as a share of `size`; 1 where there is too little to tell."""
    peak: Array
    """The largest absolute demand ever."""
    habits: Habits
    weekdays: Array
    """[series, lead % 7] a weekday's demand over that of all days. One column of ones if periods are not days."""
    whole: Array
    """[series] bool: it has sold in whole units only."""
    on_sale: Array | float = 1.0
    """The share of each period that lies within the series' life."""
    lent: Array | bool = False
    """[series] bool: it is forecast with another's history."""

    @classmethod
    def of(cls, cut: Cut, periods: Periods) -> Self:
        year = latest(cut.demand, min(periods.year, cut.window.history))
        size = fill(known_mean(np.abs(year)))
        recent, week = cut.demand[:, -periods.year :], periods.week
        change = known_mean(np.abs(recent[:, week:] - recent[:, :-week]))
        roughness = np.where(cut.status == Status.MODELLED, divide(change, size, 1.0), 1.0)
        weeks = recent[:, recent.shape[1] % week :].reshape(len(recent), recent.shape[1] // week, week)
        days = known_mean(np.abs(weeks), axis=1)
        return cls(
            cut.window,
            cut.status,
            cut.open & ~cut.resting,
            cut.resting & cut.open,
            cut.holiday,
            level=known_mean(year[:, -periods.span(_RECENT_DAYS) :]) * kept_up(cut.demand, SHORT, periods),
            size=size,
            roughness=np.maximum(roughness, _LEAST_ROUGHNESS),
            peak=fill(peaks(cut.demand)),
            habits=Habits.of(year, periods),
            weekdays=divide(days, known_mean(days)[:, None], 1.0),
            whole=~(year > np.floor(year)).any(axis=1) & (size > 0),
        )

    @property
    def selling(self) -> Array:
        """bool: open, in season and not ended."""
        return np.asarray(self.open & ~np.isin(self.status, ENDED)[:, None])

    def take(self, rows: Array) -> Self:
        arrays: Any = {name: own[rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        return replace(self, habits=Habits(*(each[rows] for each in self.habits)), **arrays)
