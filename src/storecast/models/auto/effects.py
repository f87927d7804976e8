"""What weekdays, pay days, holidays, closures and known columns do to log sales."""

import numpy as np

from storecast.models.auto.pooling import pooled_ridge, shared_correlation
from storecast.numerics.arrays import Array, fill, known_mean, moving_mean
from storecast.numerics.ridge import fitted

_OUTLYING = 1.5


def effects(past: Array, columns: list[Array], groups: Array, span: int, width: int) -> Array:
    """[series, width] the effects of `columns`, each [period] or [series, period], with a mean of 0 in the `past`.

    Both sides lose their moving mean over `span` periods first, so that level and season need no columns.
    """
    if not columns:
        return np.zeros((len(past), width), np.float32)
    history, blank = past.shape[1], 0 * past
    shared = np.array([x for x in columns if x.ndim == 1], np.float32).reshape(-1, width).T
    own = [x for x in columns if x.ndim == 2]
    local_shared = detrended(shared[:history].T, span).T
    local_own = [fill(detrended(x[:, :history] + blank, span)) for x in own]
    residual = target = detrended(past, span)
    # The second pass knows each series' real noise, and which cells are outliers.
    for _ in range(2):
        usual = noise(residual)[:, None]
        weight = fill(1 / (usual * np.maximum(usual, np.abs(residual) / _OUTLYING)))
        correlation = shared_correlation(residual / usual, groups)
        coefficients = pooled_ridge(local_shared, local_own, target, weight, groups, correlation)
        residual = target - fitted(local_shared, local_own, coefficients)
    effect = fitted(shared, own, coefficients)
    effect -= fill(known_mean(effect[:, :history] + blank))[:, None]
    # Effects that never met in the history must not add up to far more than any that did.
    low, high = (
        fill(extreme.reduce(effect[:, :history] + blank, axis=1))[:, None] for extreme in (np.fmin, np.fmax)
    )
    return np.asarray(np.clip(effect, low - 1, high + 1))


def detrended(values: Array, span: int) -> Array:
    return np.asarray(values - moving_mean(values, span))


def usual_step(logs: Array, say: Array, lag: int) -> float:
    """The mean absolute change over `lag` periods, each series weighted by its `say`."""
    return float(np.average(fill(known_mean(np.abs(logs[:, lag:] - logs[:, :-lag]))), weights=say))


def noise(residual: Array) -> Array:
    """[series] a robust standard deviation; that of a short series leans on the others'."""
    own, count = fill(known_mean(np.abs(residual))), (~np.isnan(residual)).sum(axis=1, dtype=np.float32)
    return np.asarray(np.maximum(1.25 * (own * count + 3 * own.mean()) / (count + 3), 0.01))
