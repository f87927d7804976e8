"""A straight line for each series, plus what like periods usually add to it."""

import numpy as np

from storecast.arrays import Array, divide, fill, known_mean
from storecast.data.panel import Panel
from storecast.features.calendar import calendar
from storecast.models.base import Learner, Prediction
from storecast.models.columns import KnownName, pick

# Where to look for a like period, in turn: (weeks away, weekdays away). Each step takes the mean of what it finds.
_NEIGHBOURS = (((0, 0),), ((0, -1), (0, 1)), ((-1, 0), (1, 0)), ((-2, 0), (2, 0)))
# A flag that changes less often than this marks an era, such as a competitor's opening.
_SWITCHES = 4


class TrendProfile(Learner):
    """Periods are alike if they share the week of the year (or the month), the weekday and the promotion state."""

    promotion: KnownName | None = None
    """The known column that is not 0 in a promotion; by default the flag that moves each series most."""

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        promoted = self._promoted(panel)
        plain = np.where(promoted, np.nan, panel.sales)
        ratio = divide(known_mean(np.where(promoted, panel.sales, np.nan)), known_mean(plain), 1)
        ratio = np.where(ratio > 0, ratio, 1)
        trend = _line(
            np.where(np.isnan(plain).all(axis=1, keepdims=True), panel.sales, plain), panel.periods.year
        )
        week, weekday = _places(panel)
        profile = _profile(panel.sales - trend, week, weekday, promoted)
        rows, periods = np.nonzero(wanted)
        line, state = trend[wanted], promoted[wanted]
        # From the other promotion state to each wanted cell's own.
        lift = np.where(state, ratio[rows], 1 / ratio[rows])
        values = np.full(len(rows), np.nan)
        for steps in _NEIGHBOURS:
            left = np.flatnonzero(np.isnan(values))
            found = []
            for weeks, days in steps:
                place = (
                    (week[periods[left]] + weeks) % profile.shape[1],
                    (weekday[periods[left]] + days) % profile.shape[2],
                )
                same, other = (
                    line[left] + profile[rows[left], *place, on.astype(np.intp)]
                    for on in (state[left], ~state[left])
                )
                found.append(fill(same, other * lift[left]))
            values[left] = known_mean(np.array(found), axis=0)
        return Prediction(fill(values, np.where(state, line * lift, line)))

    def _promoted(self, panel: Panel) -> Array:
        promoted = np.zeros(panel.sales.shape, bool)
        if self.promotion is not None:
            for column in pick(panel, [self.promotion]).values():
                promoted = column.values != 0
            return promoted
        seen = ~np.isnan(panel.past)
        centred = fill(panel.past - known_mean(panel.past)[:, None])
        best = np.zeros(len(panel))
        for column in panel.known.values():
            on = column.values != 0
            past = on[:, : panel.history]
            flag = (column.values[:, : panel.history] == past).all(axis=1)
            recurs = np.count_nonzero(past[:, 1:] != past[:, :-1], axis=1) >= _SWITCHES
            count = np.count_nonzero(past & seen, axis=1)
            explained = divide(
                np.einsum("ij,ij->i", centred, past) ** 2, count * (seen.sum(axis=1) - count), 0
            )
            better = flag & recurs & (explained > best)
            promoted[better], best[better] = on[better], explained[better]
        return promoted


def _line(sales: Array, year: int) -> Array:
    """[series, period] least-squares lines. Under half a year of sales would give a season's slope, and gives none."""
    seen, time = ~np.isnan(sales), np.arange(sales.shape[1], dtype=np.float64)
    count, level = seen.sum(axis=1), known_mean(sales)
    middle = divide(seen @ time, count, 0)
    spread = seen @ time**2 - count * middle**2
    slope = divide(fill(sales - level[:, None]) @ time, spread, 0)
    slope[12 * spread <= count * (year / 2) ** 2] = 0
    return np.asarray(level[:, None] + slope[:, None] * (time - middle[:, None]))


def _places(panel: Panel) -> tuple[Array, Array]:
    """[period] the week of the year (the month, for months) and the weekday, both from 0."""
    parts = calendar(panel)
    week = parts["month" if panel.periods.frequency == "monthly" else "week"] - 1
    return week, parts["weekday"] % panel.periods.week


def _profile(residual: Array, week: Array, weekday: Array, promoted: Array) -> Array:
    """[series, week, weekday, promotion state] mean residuals; NaN where there is none."""
    shape = (len(residual), max(week.max() + 1, 12), weekday.max() + 1, 2)
    seen = ~np.isnan(residual)
    cells = (((np.arange(shape[0])[:, None] * shape[1] + week) * shape[2] + weekday) * 2 + promoted)[seen]
    size = int(np.prod(shape))
    return divide(np.bincount(cells, residual[seen], size), np.bincount(cells, minlength=size)).reshape(shape)
