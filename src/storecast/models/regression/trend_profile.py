"""A straight line for each series, plus what like periods usually add to it."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat

from storecast.features.calendar import calendar
from storecast.models.base import Prediction
from storecast.models.columns import NamesColumns, pick
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.panel.panel import Panel

# Where to look for a like period, in turn: (weeks away, weekdays away). Each step takes the mean of what it finds.
_NEIGHBOURS = (((0, 0),), ((0, -1), (0, 1)), ((-1, 0), (1, 0)), ((-2, 0), (2, 0)))
# A flag that changes less often than this marks an era, such as a competitor's opening.
_SWITCHES = 4
# One day's sales are mostly noise; a week's or a month's are mostly season.
_SHRINKAGE = {"daily": 1.5, "weekly": 0.0, "monthly": 0.0}


class TrendProfile(NamesColumns):
    """Periods are alike if they share the week of the year (or the month), the weekday and the promotion state."""

    promotion: str | None = None
    """The known column that is not 0 in a promotion; by default the flag that moves each series most."""
    shrinkage: NonNegativeFloat | None = None
    """Pulls each like period's sales toward its weekday's usual, as this many more years of those would."""

    @property
    def named(self) -> tuple[str, ...]:
        return () if self.promotion is None else (self.promotion,)

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        promoted = self._promoted(panel)
        plain = np.where(promoted, np.nan, panel.sales)
        always = np.isnan(plain).all(axis=1)
        plain[always] = panel.sales[always]
        trend = _line(plain, panel.periods.year)
        parts = calendar(panel)
        week = parts["month" if panel.periods.frequency == "monthly" else "week"] - 1
        weekday = parts["weekday"] % panel.periods.week
        shrinkage = _SHRINKAGE[panel.periods.frequency] if self.shrinkage is None else self.shrinkage
        profile = _Profile.of(panel.sales - trend, week, weekday, promoted, shrinkage)
        rows, periods = np.nonzero(wanted)
        cells = np.array([rows, week[periods], weekday[periods], promoted[wanted]])
        return Prediction(profile.sales(cells, trend[wanted]))

    def _promoted(self, panel: Panel) -> Array:
        promoted = np.zeros(panel.sales.shape, bool)
        if self.promotion is not None:
            return next((column.values != 0 for column in pick(panel, [self.promotion]).values()), promoted)
        seen = ~np.isnan(panel.past)
        centred = fill(panel.past - known_mean(panel.past)[:, None])
        best = np.zeros(len(panel))
        for column in panel.known.values():
            on = column.values != 0
            past = on[:, : panel.history]
            flag = (column.values[:, : panel.history] == past).all(axis=1)
            recurs = np.count_nonzero(past[:, 1:] != past[:, :-1], axis=1) >= _SWITCHES
            count = np.count_nonzero(past & seen, axis=1)
            balance = count * (np.count_nonzero(seen, axis=1) - count)
            explained = divide(np.einsum("ij,ij->i", centred, past) ** 2, balance, 0)
            better = flag & recurs & (explained > best)
            promoted[better], best[better] = on[better], explained[better]
        return promoted


@dataclass(frozen=True)
class _Profile:
    """Mean departures from the trend; NaN where never seen."""

    like: Array
    """[series, week, weekday, promotion state]."""
    usual: Array
    """[series, weekday, promotion state], over all weeks."""

    @classmethod
    def of(
        cls, residual: Array, week: Array, weekday: Array, promoted: Array, shrinkage: float
    ) -> "_Profile":
        shape = (len(residual), max(week.max() + 1, 12), weekday.max() + 1, 2)
        seen = ~np.isnan(residual)
        cells = (((np.arange(shape[0])[:, None] * shape[1] + week) * shape[2] + weekday) * 2 + promoted)[seen]
        sums, counts = (np.bincount(cells, x, np.prod(shape)).reshape(shape) for x in (residual[seen], None))
        usual = divide(sums.sum(axis=1), counts.sum(axis=1))
        like = divide(sums + shrinkage * usual[:, None], np.where(counts > 0, counts + shrinkage, 0))
        return cls(like, usual)

    def sales(self, cells: Array, trend: Array) -> Array:
        """[cell] for `cells`, which is [(series, week, weekday, state), cell]."""
        values = np.full(len(trend), np.nan)
        for steps in _NEIGHBOURS:
            left = np.isnan(values)
            found = [self._borrowed(cells[:, left], trend[left], *step) for step in steps]
            values[left] = known_mean(np.array(found), axis=0)
        rows, _, weekday, state = cells
        return fill(values, trend + fill(self.usual[rows, weekday, state]))

    def _borrowed(self, cells: Array, trend: Array, weeks: int, days: int) -> Array:
        """A neighbour's sales, scaled from its weekday and promotion state to each cell's own."""
        rows, week, weekday, state = cells
        week, day = (week + weeks) % self.like.shape[1], (weekday + days) % self.like.shape[2]
        own = trend + self.usual[rows, weekday, state]
        found = np.full(len(trend), np.nan)
        for theirs in (state, 1 - state):
            usual = trend + self.usual[rows, day, theirs]
            ratio = np.where((own > 0) & (usual > 0), divide(own, usual, 1), 1)
            found = fill(found, (trend + self.like[rows, week, day, theirs]) * ratio)
        return found


def _line(sales: Array, year: int) -> Array:
    """[series, period] least-squares lines. Under half a year of sales would give a season's slope, so gets none."""
    seen, time = ~np.isnan(sales), np.arange(sales.shape[1], dtype=np.float64)
    count, level = seen.sum(axis=1), known_mean(sales)
    middle = divide(seen @ time, count, 0)
    spread = seen @ time**2 - count * middle**2
    slope = divide(fill(sales - level[:, None]) @ time, spread, 0)
    slope[12 * spread <= count * (year / 2) ** 2] = 0
    return np.asarray(level[:, None] + slope[:, None] * (time - middle[:, None]))
