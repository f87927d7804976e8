"""Quantiles from the errors that a model made in its rehearsals."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from storecast.config.forecast import ForecastConfig
from storecast.numerics.arrays import Array, divide, fill, known_mean, known_median

_CLASSES = 4
_HEIGHTS = (0.25, 0.7, 0.9)
_CELLS_IN_CLASS = 300
_MANY_SERIES = 50
_FEWEST_ERRORS = 8
_MOST_ERRORS = 2000
_SLIGHT_LEAN = 0.3


@dataclass(frozen=True)
class PastErrors:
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


def ranges(
    forecast: Array, record: PastErrors, roughness: Array, settings: ForecastConfig
) -> dict[float, Array]:
    """[series, lead] for each configured quantile, in order and floored like the forecast."""
    values = floored(forecast + _offsets(record, roughness, settings.quantiles), settings.allow_negative)
    return dict(zip(settings.quantiles, values, strict=True))


def _offsets(record: PastErrors, roughness: Array, levels: tuple[float, ...]) -> Array:
    """[level, series, lead] what to add to the forecast for each quantile.

    Errors are divided by their expected size, which grows with the lead and follows each series' own record.
    Cells of like series and like height then share one distribution, so that slow sellers and promotions keep
    their skew.
    """
    scaled = divide(record.error, record.past_spread)
    growth = _growth(scaled, max(scaled.shape[2], record.spread.shape[1]))
    scaled /= growth[: scaled.shape[2]]
    own, by_the_others = _own_sizes(scaled)
    scaled /= by_the_others[:, :, None]
    if len(scaled) >= _MANY_SERIES:
        scaled *= _evening(scaled)[:, None]
    offsets = np.empty((len(levels), record.spread.size))
    for past, ahead in _classes(record, roughness, ~np.isnan(scaled)):
        few = bool(np.count_nonzero(np.diff(past // scaled[0].size)) + 1 < _MANY_SERIES)
        offsets[:, ahead] = _quantiles(scaled.take(past), levels, mirrored=few)[:, None]
    size = record.spread * own[:, None] * growth[: record.spread.shape[1]]
    return np.asarray(offsets.reshape(-1, *size.shape) * size)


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


def _evening(scaled: Array) -> Array:
    """[rehearsal] factors that bring each to the median size, so that one with Christmas in it widens no others."""
    sizes = known_mean(np.minimum(np.abs(scaled), 10).swapaxes(0, 1).reshape(scaled.shape[1], -1))
    return divide(known_median(np.where(sizes > 0, sizes, np.nan)), sizes, 1.0)


def _own_sizes(scaled: Array) -> tuple[Array, Array]:
    """Each series' size of error against the usual: [series] by all rehearsals, [series, rehearsal] by the rest.

    The second keeps calibration honest, since no error then helps to set the size that it is divided by.
    """
    sizes = known_mean(np.abs(scaled))
    relative = np.minimum(divide(sizes, known_mean(np.minimum(sizes, 10), axis=0)), 5)
    seen, relative = ~np.isnan(relative), fill(relative)
    total, count = relative.sum(axis=1, keepdims=True), seen.sum(axis=1, keepdims=True)
    return ((total + 1) / (count + 1))[:, 0], (total - relative + 1) / (count - seen + 1)


def _classes(record: PastErrors, roughness: Array, known: Array) -> Iterator[tuple[Array, Array]]:
    """Flat positions of past errors and of the forecast's cells: by the series' roughness, then by height."""
    seen = known.any(axis=(1, 2))
    count = min(known.sum() // (_CELLS_IN_CLASS * len(_HEIGHTS)), seen.sum() // _MANY_SERIES, _CLASSES)
    kinds = _bins(roughness, roughness[seen], np.arange(1, count) / count)
    usual = known_mean(np.where(known, record.past_spread, np.nan).reshape(len(known), -1))[:, None]
    past_height, height = divide(record.past_spread, usual[:, None]), divide(record.spread, usual, 1.0)
    for kind in np.unique(kinds):
        past = np.flatnonzero(known & (kinds == kind)[:, None, None])
        ahead = np.flatnonzero(np.repeat(kinds == kind, height.shape[1]))
        sample = past_height.take(past)
        cuts = np.array([cut for cut in _HEIGHTS if min(cut, 1 - cut) * len(sample) >= _CELLS_IN_CLASS])
        past_bins, bins = _bins(sample, sample, cuts), _bins(height.take(ahead), sample, cuts)
        for number in range(len(cuts) + 1):
            yield past[past_bins == number], ahead[bins == number]


def _bins(values: Array, sample: Array, cuts: Array) -> Array:
    """The bin of each value among those that the quantiles `cuts` of `sample` make. None of them is empty."""
    edges = np.unique(np.sort(sample)[(cuts * (len(sample) - 1)).astype(int)])
    return np.searchsorted(edges[edges < sample.max(initial=0)], values)


def _thinned(errors: Array) -> Array:
    """Evenly spaced order statistics, which have the same quantiles and are quicker to work with."""
    count = min(len(errors), _MOST_ERRORS)
    return np.asarray(np.sort(errors)[((np.arange(count) + 0.5) * len(errors) / count).astype(int)])


def _quantiles(errors: Array, levels: tuple[float, ...], mirrored: bool) -> Array:
    if len(errors) < _FEWEST_ERRORS:
        deviation = max(1.0, float(np.sqrt(np.mean(errors**2)))) if len(errors) else 1.0
        return np.array([NormalDist(0, deviation).inv_cdf(level) for level in levels])
    if mirrored:
        # The errors of a few series lean one way by chance, and would push the range off the forecast.
        return np.asarray(np.quantile(np.r_[errors, -errors], levels, method="weibull"))
    # A slight lean is the luck of four rehearsals, and so is some of the skew: neither side is let be narrower
    # than it would be if a third of the errors had gone the other way.
    mean, errors = errors.mean(), _thinned(errors)
    median = np.median(errors)
    slight = _SLIGHT_LEAN * np.abs(errors - median).mean()
    lean = np.clip(min(mean, median, key=abs), -slight, slight) if mean * median > 0 else 0
    seen, hedged = (np.quantile(x, levels) for x in (errors, np.r_[errors, errors, 2 * median - errors]))
    return np.asarray(np.where(np.abs(hedged - median) > np.abs(seen - median), hedged, seen) - lean)
