"""Log sales as level + effects + season: the frame that `auto`'s members start from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.features.drivers import drivers
from storecast.models.auto.effects import detrended, effects, noise, usual_step
from storecast.models.auto.seasons import seasons
from storecast.numerics.arrays import Array, dense_codes, fill, known_mean
from storecast.panel.panel import Panel

_LEAST_SHIFT = 0.15
_SMALLEST_GROUP = 3
_LEVEL_DAYS = (49, 365)
_LEVEL_DAYS_PER_STEP = 400


@dataclass(frozen=True)
class Decomposition:
    """Matrices are [series, period] float32, in logs. Sales are `size * (exp(logs) - shift)`."""

    size: Array
    shift: Array
    """Keeps the log finite, and grows with the share of zeros so that those are not outliers."""
    logs: Array
    """NaN where unknown."""
    effect: Array
    season: Array
    noise: Array
    """[series] the standard deviation of what level, effects and season leave."""
    readings: dict[str, Array]
    """Of earlier years; `season` is a mix of them."""
    context: dict[str, Array]
    """See `Drivers.context`."""
    groups: Array
    stores: Array

    def seasonless(self) -> Self:
        blank = np.full_like(self.season, np.nan)
        return replace(self, season=np.zeros_like(blank), readings=dict.fromkeys(self.readings, blank))

    def sales(self, logs: Array, series: Array) -> Array:
        return np.asarray((np.exp(logs, dtype=np.float64) - self.shift[series]) * self.size[series])


def decompose(panel: Panel, patience: int = 1) -> Decomposition:
    size, shift, logs = _logs(panel)
    groups, stores = dense_codes(panel.group), dense_codes(panel.keys[:, 0])
    if len(panel) < _SMALLEST_GROUP * (groups.max() + 1):
        groups = np.zeros_like(groups)
    past, found = logs[:, : panel.history], drivers(panel)
    say = (size / size.max() + 1e-12).astype(np.float32)
    span = patience * _level_span(past, say, panel)
    effect = effects(past, found.linear, groups, span, panel.width)
    season, readings = seasons(logs - effect, say, groups, stores, 2 * span, panel)
    left = noise(detrended(past - (effect + season)[:, : panel.history], span))
    return Decomposition(size, shift, logs, effect, season, left, readings, found.context, groups, stores)


def _logs(panel: Panel) -> tuple[Array, Array, Array]:
    selling = np.abs(panel.sales) > 0
    # Zeros before the first sale say that it was not on sale yet.
    sales = np.where(np.arange(panel.width) < selling.argmax(axis=1)[:, None], np.nan, panel.sales)
    size = known_mean(np.abs(sales))
    size = np.where(size > 0, size, 1e-9)
    scaled = (sales / size[:, None]).astype(np.float32)
    zeros = (scaled == 0).sum(axis=1) / np.maximum((~np.isnan(scaled)).sum(axis=1), 1)
    deepest = np.minimum(fill(np.fmin.reduce(scaled, axis=1)), 0)
    shift = (_LEAST_SHIFT + zeros - 1.5 * deepest).astype(np.float32)
    return size, shift, np.log(scaled + shift[:, None])


def _level_span(past: Array, say: Array, panel: Panel) -> int:
    """The periods over which the level is taken as constant: the noisier the sales, the longer it takes to tell."""
    periods = panel.periods
    if periods.frequency == "monthly":
        return periods.year
    step = usual_step(past, say, periods.week)
    return periods.span(float(np.clip(_LEVEL_DAYS_PER_STEP * step, *_LEVEL_DAYS)))
