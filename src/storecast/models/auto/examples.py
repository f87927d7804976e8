"""What `auto` learns from and forecasts: a series, an as-of period, which is its origin, and a later period."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.decomposition import Decomposition
from storecast.numerics.arrays import Array, divide
from storecast.panel.panel import Panel

_MOST_ORIGINS = 400
"""With fewer, trees learn single origins by heart from what the chain did at each."""
_HALF_LIFE_YEARS, _HALF_LIFE_PERIODS = 1.5, 120
"""Of an origin's say, whichever is longer: a year of months is too little to learn from."""
_DRAWS_A_CELL = 3
"""Past this, more draws mostly repeat the same sales."""
_DRAWING_POWER = 0.8
"""Large series are drawn a little less often than they count, and weigh more when they are."""
_SELLING, _MOST_THINNING = 0.2, 10
"""The share of examples that should hold a sale. With far fewer, their mean is the luck of the draw."""


@dataclass(frozen=True)
class Examples:
    """The past's come first, and then every cell of the horizon, series by series."""

    starts: tuple[Array, Array]
    """[start] the distinct pairs of a series and an origin that examples start from."""
    start: Array
    """Positions in `starts`."""
    series: Array
    lead: Array
    period: Array
    weight: Array
    """[past example] what makes up for the way that it was drawn, and what the metric gives its period."""

    @property
    def count(self) -> int:
        return len(self.weight)

    @property
    def origin(self) -> Array:
        return np.asarray(self.period - self.lead)

    def at_period(self, values: Array) -> Array:
        """[example] from [period] or [series, period]."""
        cells = self.period if values.ndim == 1 else self.series * values.shape[1] + self.period
        return np.asarray(values.take(cells))

    def at_origin(self, values: Array) -> Array:
        """[example] from [start]."""
        return np.asarray(values.take(self.start))

    def past(self) -> Self:
        return replace(
            self,
            **{name: getattr(self, name)[: self.count] for name in ("start", "series", "lead", "period")},
        )


def seasoned(panel: Panel) -> bool:
    """Whether enough periods have a year before them to learn from those alone."""
    return panel.history > panel.periods.year + 3 * panel.periods.week


def draw(panel: Panel, frame: Decomposition, aim: Aim, most: int, rng: np.random.Generator) -> Examples:
    origins, chance = _origins(panel, rng)
    leads = np.minimum(panel.horizon, panel.history - 1 - origins)
    count = int(min(most, _DRAWS_A_CELL * min(leads.sum(), panel.history) * len(panel)))
    thinning = _thinning(panel) if aim.centre == "mean" and not aim.caution else 1
    count *= thinning
    share = (frame.size / frame.size.max()) ** (_DRAWING_POWER * aim.size_power)
    series = np.repeat(np.arange(len(panel)), rng.multinomial(count, share / share.sum()))
    origin = rng.choice(len(origins), count, p=chance) if count else np.zeros(0, int)
    period = origins[origin] + 1 + (rng.random(count) * leads[origin]).astype(np.int64)
    begun = (np.abs(panel.past) > 0).argmax(axis=1)
    usable = ~np.isnan(frame.logs[series, period]) & (origins[origin] >= begun[series])
    zero = panel.sales[series, period] == 0
    usable &= ~zero | (not aim.caution and np.arange(count) % thinning == 0)
    series, origin, period = series[usable], origins[origin[usable]], period[usable]
    weight = (frame.size / frame.size.max())[series] ** aim.size_power / share[series]
    weight *= np.where(zero[usable], thinning, 1)
    weight *= np.where(panel.holiday[series, period], aim.holiday_weight, 1)
    rows, ahead = np.divmod(np.arange(len(panel) * panel.horizon), panel.horizon)
    series, period = np.r_[series, rows], np.r_[period, panel.history + ahead]
    origin = np.r_[origin, np.full(len(rows), panel.history - 1)]
    _, first, start = np.unique(series * panel.history + origin, return_index=True, return_inverse=True)
    return Examples((series[first], origin[first]), start, series, period - origin, period, weight)


def _thinning(panel: Panel) -> int:
    """Where sales are rare, this many times more are drawn, and one zero in this many is kept to stand for all."""
    selling = divide((np.abs(panel.past) > 0).sum(), (~np.isnan(panel.past)).sum(), 1.0)
    return int(np.clip(_SELLING / (selling + 1e-9), 1, _MOST_THINNING))


def _origins(panel: Panel, rng: np.random.Generator) -> tuple[Array, Array]:
    """The origins, and the chance that an example starts from each. Recent ones count for more."""
    last, periods = panel.history - 1, panel.periods
    earlier = np.arange(min(periods.span(28), last // 3), last)
    chance = np.exp2((earlier - last) / max(_HALF_LIFE_YEARS * periods.year, _HALF_LIFE_PERIODS))
    leads = np.minimum(panel.horizon, last - earlier)
    if len(earlier) > _MOST_ORIGINS:
        chosen = np.sort(rng.choice(len(earlier), _MOST_ORIGINS, replace=False, p=chance / chance.sum()))
        earlier, leads, chance = earlier[chosen], leads[chosen], np.ones(_MOST_ORIGINS)
    return np.r_[earlier, last], np.r_[chance * leads / max((chance * leads).sum(), 1e-12), 0]
