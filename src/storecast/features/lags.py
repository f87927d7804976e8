"""Past sales as features. Each reaches back at least a horizon, so it is known for every period forecast."""

from collections.abc import Iterator, Sequence

import numpy as np

from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.periods import Periods


def default_lags(periods: Periods, horizon: int) -> list[int]:
    """Six like periods from the horizon back, twice the horizon, and the nearest year, year and a half and two."""
    week, year = periods.week, periods.year
    nearest = -(-horizon // week) * week
    years = -(-nearest // year) * year
    return sorted(
        {*range(nearest, nearest + 6 * week, week), 2 * nearest, years, years + year // 2, years + year}
    )


def lagged(values: Array, cells: tuple[Array, Array], lag: int) -> Array:
    """[cell] the value `lag` periods before each of the cells at (rows, periods); NaN before the first period."""
    rows, periods = cells
    return np.where(periods >= lag, values[rows, np.maximum(periods - lag, 0)], np.nan)


def triangular_mean(values: Array, window: int) -> Array:
    """[series, period] the mean of the known values in the `window` up to each period, its middle weighing most."""

    def triangular_sum(terms: Array) -> Array:
        # A triangle is a box of boxes.
        for box in ((window + 1) // 2, window // 2 + 1):
            terms = np.cumsum(terms, axis=1, dtype=np.float64)
            terms[:, box:] -= terms[:, :-box].copy()
        return terms

    return divide(triangular_sum(fill(values)), triangular_sum(~np.isnan(values))).astype(np.float32)


def exponential_mean(values: Array, alpha: float) -> Array:
    """[series, period] the mean of the known values up to each period; each weighs 1 - `alpha` times the next."""
    means = np.empty(values.shape[::-1], np.float32)
    level: Array = np.full(len(values), np.nan, np.float32)
    for period, column in enumerate(np.ascontiguousarray(values.T)):
        level = fill(level, column)
        means[period] = level = level + alpha * fill(column - level)
    return means.T


def history_features(
    values: Array,
    cells: tuple[Array, Array],
    lags: Sequence[int],
    windows: Sequence[int],
    alphas: Sequence[float],
) -> Iterator[tuple[str, Array]]:
    """Named [cell] features. The matrices behind them are made one at a time, to bound memory."""
    for lag in lags:
        yield f"lag {lag}", lagged(values, cells, lag)
    for window in windows:
        yield f"rolling mean {window}", lagged(triangular_mean(values, window), cells, min(lags))
    for alpha in alphas:
        means = exponential_mean(values, alpha)
        for lag in lags:
            yield f"exponential mean {alpha} at lag {lag}", lagged(means, cells, lag)
