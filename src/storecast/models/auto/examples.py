"""What `auto` learns from and forecasts: a series, an as-of period, which is its origin, and a later period."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.decomposition import Decomposition
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_MOST_ORIGINS = 400
"""With fewer, trees learn single origins by heart from what the chain did at each."""
_HALF_LIFE_YEARS, _HALF_LIFE_PERIODS = 1.5, 120
"""Of an origin's say, whichever is longer: a year of months is too little to learn from."""
_DRAWS_A_CELL = 3
"""Past this, more draws mostly repeat the same sales."""
_DRAWING_POWER = 0.8
"""Large series are drawn a little less often than they count, and weigh more when they are."""


@dataclass(frozen=True)
class Examples:
    """The past's come first, and then every cell of the horizon, series by series."""

    origins: Array
    """The periods that examples start from. The last ends the history."""
    series: Array
    origin: Array
    """Positions in `origins`."""
    period: Array
    weight: Array
    """[past example] what makes up for the way that it was drawn, and what the metric gives its period."""

    @property
    def count(self) -> int:
        return len(self.weight)

    @property
    def lead(self) -> Array:
        return np.asarray(self.period - self.origins[self.origin])

    def at_period(self, values: Array) -> Array:
        """[example] from [period] or [series, period]."""
        cells = self.period if values.ndim == 1 else self.series * values.shape[1] + self.period
        return np.asarray(values.take(cells))

    def at_origin(self, values: Array) -> Array:
        """[example] from [series, origin]."""
        return np.asarray(values.take(self.series * len(self.origins) + self.origin))

    def past(self) -> Self:
        return replace(
            self, **{name: getattr(self, name)[: self.count] for name in ("series", "origin", "period")}
        )


def seasoned(panel: Panel) -> bool:
    """Whether enough periods have a year before them to learn from those alone."""
    return panel.history > panel.periods.year + 3 * panel.periods.week


def draw(panel: Panel, frame: Decomposition, aim: Aim, most: int, rng: np.random.Generator) -> Examples:
    origins, chance = _origins(panel, rng)
    leads = np.minimum(panel.horizon, panel.history - 1 - origins)
    count = int(min(most, _DRAWS_A_CELL * min(leads.sum(), panel.history) * len(panel)))
    share = (frame.size / frame.size.max()) ** (_DRAWING_POWER * aim.size_power)
    series = np.repeat(np.arange(len(panel)), rng.multinomial(count, share / share.sum()))
    origin = rng.choice(len(origins), count, p=chance) if count else np.zeros(0, int)
    period = origins[origin] + 1 + (rng.random(count) * leads[origin]).astype(np.int64)
    begun = (np.abs(panel.past) > 0).argmax(axis=1)
    usable = ~np.isnan(frame.logs[series, period]) & (origins[origin] >= begun[series])
    if aim.caution:
        usable &= panel.sales[series, period] != 0
    series, origin, period = series[usable], origin[usable], period[usable]
    weight = (frame.size / frame.size.max())[series] ** aim.size_power / share[series]
    weight *= np.where(panel.holiday[series, period], aim.holiday_weight, 1)
    rows, ahead = np.divmod(np.arange(len(panel) * panel.horizon), panel.horizon)
    last = np.full(len(rows), len(origins) - 1)
    return Examples(
        origins, np.r_[series, rows], np.r_[origin, last], np.r_[period, panel.history + ahead], weight
    )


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
