"""Quantiles from the errors that a model made in its rehearsals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from storecast.arrays import Array, divide, fill, known_mean, known_median
from storecast.config.forecast import ForecastConfig

_CLASSES = 5
_CELLS_IN_CLASS = 500
_MANY_SERIES = 50
_FEWEST_ERRORS = 8


@dataclass(frozen=True)
class Record:
    """Past errors and a guess at their size, then the same guess for the forecast.

    The guess need only be right in proportion: calibration fixes its level.
    """

    error: Array
    """[series, rehearsal, lead] actual less forecast; NaN where either is unknown."""
    past_spread: Array
    """Like `error`."""
    spread: Array
    """[series, lead]."""


def floored(values: Array, allow_negative: bool) -> Array:
    return values if allow_negative else np.asarray(np.maximum(values, 0))


def ranges(forecast: Array, record: Record, roughness: Array, settings: ForecastConfig) -> dict[float, Array]:
    """[series, lead] for each configured quantile, in order and floored like the forecast."""
    values = floored(forecast + _offsets(record, roughness, settings.quantiles), settings.allow_negative)
    return dict(zip(settings.quantiles, values, strict=True))


def _offsets(record: Record, roughness: Array, levels: tuple[float, ...]) -> Array:
    """[level, series, lead] what to add to the forecast for each quantile.

    Errors are divided by their expected size, which grows with the lead and follows each series' own record.
    Series of like `roughness` then share one distribution, so that slow sellers keep their skew.
    """
    scaled = divide(record.error, record.past_spread)
    growth = _growth(scaled, max(scaled.shape[2], record.spread.shape[1]))
    scaled /= growth[: scaled.shape[2]]
    own, by_the_others = _own_sizes(scaled)
    scaled = (scaled / by_the_others[:, :, None]).reshape(len(scaled), -1)
    classes = _classes(roughness, (~np.isnan(scaled)).sum(axis=1))
    table = np.array([_quantiles(scaled[classes == c], levels) for c in range(classes.max(initial=0) + 1)])
    size = record.spread * own[:, None] * growth[: record.spread.shape[1]]
    return np.asarray(table[classes].T[:, :, None] * size)


def _growth(scaled: Array, leads: int) -> Array:
    """[lead] the errors' size, as a line in the root of the lead that never falls, with a mean of about 1."""
    root = np.sqrt(np.arange(1, leads + 1))
    # The median over rehearsals, so that one of them with Christmas at some lead does not mark that lead.
    sizes = known_median(known_mean(np.minimum(np.abs(scaled), 10), axis=0), axis=0)
    seen = np.flatnonzero(sizes > 0)
    if len(seen) < 2:
        return np.ones(leads)
    relative, centre = sizes[seen] / sizes[seen].mean(), root[seen].mean()
    slope = np.clip(np.polyfit(root[seen], relative, 1)[0], 0, 1 / centre)
    return np.asarray(1 + slope * (root - centre))


def _own_sizes(scaled: Array) -> tuple[Array, Array]:
    """Each series' size of error against the usual: [series] by all rehearsals, [series, rehearsal] by the rest.

    The second keeps calibration honest, since no error then helps to set the size that it is divided by.
    """
    sizes = known_mean(np.abs(scaled))
    relative = np.minimum(divide(sizes, known_mean(np.minimum(sizes, 10), axis=0)), 5)
    seen, relative = ~np.isnan(relative), fill(relative)
    total, count = relative.sum(axis=1, keepdims=True), seen.sum(axis=1, keepdims=True)
    return ((total + 1) / (count + 1))[:, 0], (total - relative + 1) / (count - seen + 1)


def _classes(roughness: Array, cells: Array) -> Array:
    """[series] codes that cut the series, in order of roughness, into classes with as many errors each."""
    count = int(np.clip(min(cells.sum() // _CELLS_IN_CLASS, (cells > 0).sum() // _MANY_SERIES), 1, _CLASSES))
    if count == 1:
        return np.zeros(len(roughness), np.int64)
    edges = np.unique(np.quantile(roughness[cells > 0], np.arange(1, count) / count))
    return np.searchsorted(edges[edges < roughness[cells > 0].max()], roughness)


def _quantiles(scaled: Array, levels: tuple[float, ...]) -> Array:
    known = ~np.isnan(scaled)
    errors = scaled[known]
    if len(errors) < _FEWEST_ERRORS:
        deviation = max(1.0, float(np.sqrt(np.mean(errors**2)))) if len(errors) else 1.0
        return np.array([NormalDist(0, deviation).inv_cdf(level) for level in levels])
    if known.any(axis=1).sum() < _MANY_SERIES:
        # The errors of a few series lean one way by chance, and would push the range off the forecast.
        errors = np.r_[errors, -errors]
    return np.asarray(np.quantile(errors, levels, method="weibull"))
