"""One-off orders: single periods far above all that the series, its peers and its other years would explain."""

import numpy as np

from storecast.numerics.arrays import (
    Array,
    dense_codes,
    divide,
    fill,
    group_sums,
    known_quantile,
    moving_mean,
)
from storecast.panel.cleaning.weeks import like_periods
from storecast.panel.panel import Panel

_AROUND_DAYS = 182
"""Long enough to hold some of a slow seller's sales, and short enough to follow a season."""
_HIGH = 0.95
"""The quantile of a series' sales, over those around them, that is its usual high."""
_TIMES_HIGH = 3
"""Any nearer, and a lumpy series would lose orders that do come again."""
_FEWEST_SALES = 5
"""With fewer, nothing is usual yet."""
_OCCASION = 4
"""How many times higher still a period may be if a known column or a holiday sets it apart."""
_EVE_DAYS = 7
"""A yearly peak may come this much sooner or later."""


def without_bulk_orders(past: Array, panel: Panel) -> tuple[Array, Array]:
    """[series, history] the cells that hold one, and the usual sales to put in their place."""
    sales = past.astype(np.float32)
    selling = np.where(sales > 0, sales, np.nan)
    typical = known_quantile(selling, 0.5)[:, None]
    span = max(panel.periods.span(_AROUND_DAYS), 12) | 1
    inside = np.convolve(np.ones(panel.history, np.float32), np.ones(span, np.float32))[span // 2 :][
        : panel.history
    ]
    count = np.rint(moving_mean((~np.isnan(sales)).astype(np.float32), span) * inside)
    others = divide(moving_mean(sales, span) * count - sales, count - 1)
    around = np.fmax(others, typical / 20, out=others)
    del count
    lift = divide(sales, around)
    high = known_quantile(lift + 0 * selling, _HIGH, spare=1)[:, None]
    enough = (sales > 0).sum(axis=1, keepdims=True) >= _FEWEST_SALES
    found = enough & (lift > _TIMES_HIGH * high) & (sales > _TIMES_HIGH * typical)
    if not found.any():
        return found, past
    rows, periods = np.nonzero(found)
    busy = _peers_lift(lift, rows, periods, panel)
    allowed = high[rows, 0] * busy
    allowed = np.fmax(allowed, _other_years(lift, rows, periods, panel))
    allowed *= np.where(_occasions(rows, periods, panel), _OCCASION, 1)
    found[rows, periods] = lift[rows, periods] > _TIMES_HIGH * allowed
    around[rows, periods] *= busy
    return found, around


def _peers_lift(lift: Array, rows: Array, periods: Array, panel: Panel) -> Array:
    """[cell] the mean lift of the group's other series, or of the store's if that is more; at least 1."""
    used, place = np.unique(periods, return_inverse=True)
    lift, most = lift[:, used], np.ones(len(rows))
    for codes in map(dense_codes, (panel.group, panel.store)):
        cells = codes[rows], place
        total, count = group_sums(fill(lift), codes)[cells], group_sums(~np.isnan(lift), codes)[cells]
        most = np.fmax(most, divide(total - lift[rows, place], count - 1))
    return most


def _other_years(lift: Array, rows: Array, periods: Array, panel: Panel) -> Array:
    """[cell] the series' highest lift within a week of the like period of any other year."""
    near = np.arange(-(reach := int(_EVE_DAYS / panel.periods.days)), reach + 1)
    highest = np.zeros(len(rows))
    for like in like_periods(panel, 1).values():
        for positions in like[:, periods]:
            cells = positions[:, None] + near
            inside = (positions[:, None] >= 0) & (cells >= 0) & (cells < panel.history)
            seen = np.where(inside, lift[rows[:, None], np.clip(cells, 0, panel.history - 1)], 0)
            highest = np.fmax(highest, np.fmax.reduce(seen, axis=1))
    return highest


def _occasions(rows: Array, periods: Array, panel: Panel) -> Array:
    """[cell] whether a known column is off its usual value, or the day is a holiday or its eve."""
    special = np.zeros(len(rows), bool)
    if panel.periods.week > 1:
        special = np.isin(periods, panel.periods.containing(panel.events.days)[:, None] + np.arange(-1, 1))
    used, place = np.unique(rows, return_inverse=True)
    for column in panel.known.values():
        values = column.values[used, : panel.history]
        usual = np.median(values, axis=1)[place]
        special |= np.abs(values[place, periods] - usual) > (0 if column.categorical else 0.1 * np.abs(usual))
    return special
