"""Any scikit-learn regressor as a model: one fit for all series, on a table that suits trees and lines alike."""

from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from storecast.features.calendar import calendar, dummies
from storecast.features.design import sampled
from storecast.models.base import Learner, Partition, Prediction
from storecast.numerics.arrays import Array, carry_forward, divide, fill, known_mean, last_true
from storecast.numerics.imports import IMPORTING
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel

_MONTH, _QUARTER, _YEAR = 28, 91, 364
_LIKE_PERIODS = 4
_MOST_LEVELS = 30
_FARTHEST = (
    20  # In sizes of a series, or deviations of a column: one wild value must not steer a fit for all.
)


class Estimator(Learner):
    """A row is a series and period, as seen from an origin up to a horizon earlier.

    Sales, in the target and the features, are divided by the series' size at that origin. No value is missing.
    """

    fills_gaps: ClassVar[bool] = False

    regressor: Any = Field(repr=False)
    """It is cloned for each fit."""
    rows: int = Field(50_000, ge=100)
    """The most rows to train on, drawn at random."""

    @property
    def partition(self) -> Partition:
        return "pool"

    def cost(self, panel: Panel) -> float:
        """A guess, since the regressor could be anything. The run corrects it as fits finish."""
        return 3e-7 * panel.sales.size + 4e-5 * min(self.rows, panel.past.size)

    def lighter(self) -> Self:
        return self.model_copy(update={"rows": max(self.rows // 2, 100)})

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        rng, known = np.random.default_rng(self.seed), ~np.isnan(panel.sales)
        first = known.argmax(axis=1)
        seen = sampled(known & (np.arange(panel.width) > first[:, None]), self.rows, rng)
        series, periods = np.divmod(np.r_[seen, np.flatnonzero(wanted)], panel.width)
        past = np.arange(len(series)) < len(seen)
        drawn = periods[past] - rng.integers(1, panel.horizon + 1, len(seen))
        origins = np.r_[np.maximum(drawn, first[series[past]]), np.full(wanted.sum(), panel.history - 1)]
        table, size = _table(panel, series, periods, origins)
        if not (train := past & (size > 0)).any():
            return Prediction(known_mean(panel.past)[series[~past]])
        target = np.clip(panel.sales[series[train], periods[train]] / size[train], -_FARTHEST, _FARTHEST)
        fitted = self._fresh()
        fitted.fit(table[train], target)
        return Prediction(np.ravel(fitted.predict(table[~past])) * size[~past])

    def _fresh(self) -> Any:
        """Seeded wherever it is not, so that a run repeats."""
        with IMPORTING:
            from sklearn.base import clone

        fresh = clone(self.regressor)
        unset = [name for name, value in fresh.get_params().items() if value is None]
        fresh.set_params(**{name: self.seed for name in unset if name.split("__")[-1] == "random_state"})
        return fresh


def _table(panel: Panel, series: Array, periods: Array, origins: Array) -> tuple[Array, Array]:
    """[row, feature], and [row] the size. Of the sales, a row holds none after its origin."""
    span, week, year = panel.periods.span, panel.periods.week, panel.periods.year
    sales, lead = panel.past, periods - origins

    def at(values: Array, when: Array) -> Array:
        return np.where(when >= 0, values[series, np.maximum(when, 0)], np.nan)

    # A root mean square keeps a slow seller's rare sale within a few sizes, as a mean would not.
    squares = np.mean([at(_trailing(sales**2, span(days)), origins) for days in (_QUARTER, _YEAR)], axis=0)
    size = np.sqrt(np.maximum(fill(squares), 0))
    quarters = _trailing(sales, span(_QUARTER))
    level = at(quarters, origins)
    means = [at(_trailing(sales, span(days)), origins) for days in (1, 7, _MONTH, _YEAR)]
    like = periods + -lead // week * week
    means.append(known_mean(np.array([at(sales, like - n * week) for n in range(_LIKE_PERIODS)]), axis=0))
    back = -(-lead // year) * year
    for years in (back, back + year):
        # How far that time of year stood from the level before it.
        then = at(sales, periods - years)
        means += [then, level * divide(then, at(quarters, origins - years))]
    features = [divide(fill(mean, level), size, 0) for mean in (level, *means)]
    features += [
        lead / panel.horizon,
        at(np.arange(panel.history) - last_true(fill(sales) != 0), origins) / year,
    ]

    parts = calendar(panel)
    for name in ("month", "weekday") if panel.periods.frequency == "daily" else ("month",):
        features += list(dummies(parts[name])[periods].T)
    features += [
        parts["day"][periods] / 31,
        parts["day_of_year"][periods] / 366,
        panel.holiday[series, periods],
    ]
    for column in panel.known.values():
        for values in _numbers(column, column.values[:, : panel.history]):
            usual = _trailing(np.where(np.isnan(sales), np.nan, values[:, : panel.history]), span(_QUARTER))
            features += [values[series, periods], values[series, periods] - at(usual, origins)]
    for column in panel.static.values():
        features += [values[series] for values in _numbers(column, column.values)]
    return np.clip(fill(np.column_stack(features)), -_FARTHEST, _FARTHEST), size


def _trailing(values: Array, span: int) -> Array:
    """[series, period] the mean of the known values in the `span` periods up to each, or else the last such mean."""
    sums = np.cumsum([fill(values), ~np.isnan(values)], axis=2, dtype=float)
    sums[..., span:] -= sums[..., :-span].copy()
    return carry_forward(divide(sums[0], sums[1]))


def _numbers(column: Column, past: Array) -> list[Array]:
    """Text as a dummy for each of its commonest levels; a number in deviations from its mean in the `past`."""
    if not column.categorical:
        return [divide(column.values - past.mean(dtype=float), past.std(dtype=float), 0)]
    levels, counts = np.unique(past, return_counts=True)
    return [(column.values == level).astype(np.int8) for level in levels[np.argsort(-counts)[:_MOST_LEVELS]]]
