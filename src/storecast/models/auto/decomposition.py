"""Log sales as level + effects + season: the frame that `auto`'s members start from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.features.drivers import Drivers
from storecast.models.auto.effects import Effects, detrended, noise, usual_step
from storecast.models.auto.seasons import seasons
from storecast.numerics.arrays import Array, dense_codes, fill, known_mean
from storecast.panel.dataset import padded
from storecast.panel.panel import Panel

_LEAST_SHIFT = 0.25
"""Of a series' mean. With less, a few nearly empty periods decide its level and its effects."""
_UNLIKELY_WAIT = 5
"""Times its usual wait for a sale, which happens by chance less than once in a hundred."""
_SMALLEST_GROUP = 3
"""Where groups average fewer series, they say no more than each series alone, and the chain stands in."""
_LEVEL_DAYS = (49, 365)
"""The level's span must hold several of each weekday, and must let the level move within a year."""
_LEVEL_DAYS_PER_STEP = 400
"""Sales that change by a quarter from week to week have a level that takes 100 days to tell."""
_YEARS_TO_TELL = 6
"""With fewer, a feast has not moved enough to be told from its season by that alone."""
_SEASON_SPANS = 3
"""The season is judged against a level this many times as slow, which leaves it its broad shape."""


@dataclass(frozen=True)
class Decomposition:
    """Matrices are [series, period] float32, in logs. Sales are `size * (exp(logs) - shift)`."""

    size: Array
    shift: Array
    """Keeps the log finite, and grows with the share of zeros so that those are not outliers."""
    logs: Array
    """NaN where unknown."""
    effects: Effects
    calendar: Array
    """The effects of weekdays, pay days and holidays."""
    plan: Array
    """Those of closures and known columns; 0 in the horizon."""
    season: Array
    noise: Array
    """[series] the standard deviation of what level, effects and season leave."""
    readings: dict[str, Array]
    """Of earlier years; `season` is a mix of them."""
    groups: Array

    @property
    def say(self) -> Array:
        """[series] each one's weight in a mean over its peers: between an equal one and its share of sales."""
        return np.asarray(np.sqrt(self.size / self.size.max() + 1e-12), np.float32)

    def seasonless(self) -> Self:
        blank = np.full_like(self.season, np.nan)
        return replace(self, season=np.zeros_like(blank), readings=dict.fromkeys(self.readings, blank))


def decompose(panel: Panel, calendar: Drivers, plans: Drivers) -> Decomposition:
    size, shift, logs = _logs(panel)
    groups, stores = dense_codes(panel.group), dense_codes(panel.store)
    if len(panel) < _SMALLEST_GROUP * (groups.max() + 1):
        groups = np.zeros_like(groups)
    history, past = panel.history, logs[:, : panel.history]
    share = (size / size.max() + 1e-12).astype(np.float32)
    span = _level_span(past, share, panel)
    effects = Effects.learn(past, calendar.linear | plans.linear, groups, span, _times_of_year(panel))
    dated = effects.total(calendar.linear, panel.width)
    dated -= fill(known_mean(dated[:, :history] + 0 * past))[:, None]
    plan = padded(effects.total(plans.linear, history), panel.width, 0)
    season, readings = seasons(logs - dated - plan, share, groups, stores, _SEASON_SPANS * span, panel)
    left = noise(detrended(past - (dated + plan + season)[:, :history], span))
    return Decomposition(size, shift, logs, effects, dated, plan, season, left, readings, groups)


def _times_of_year(panel: Panel) -> Array | None:
    """[period] the week or month of the year, if the history is long enough to give each a mean of its own."""
    if panel.periods.week > 1 or panel.history < _YEARS_TO_TELL * panel.periods.year:
        return None
    return np.minimum(
        np.arange(panel.history) % (365.25 / panel.periods.days) + 1e-6, panel.periods.year - 1
    ).astype(int)


def _logs(panel: Panel) -> tuple[Array, Array, Array]:
    selling = np.abs(panel.sales) > 0
    first = selling.argmax(axis=1)
    # Zeros before the first sale say that it was not on sale yet, unless it often waits as long for one.
    rate = selling.sum(axis=1) / (panel.history - first + _UNLIKELY_WAIT)
    late = (first * -np.log1p(-rate) > _UNLIKELY_WAIT)[:, None]
    sales = np.where(late & (np.arange(panel.width) < first[:, None]), np.nan, panel.sales)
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
