"""A history by weeks, or by months, in which disruptions and steps stand out from the days' noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from storecast.numerics.arrays import (
    Array,
    block_sums,
    dense_codes,
    divide,
    fill,
    group_sums,
    known_mean,
    moving_mean,
)
from storecast.numerics.ridge import fitted, ridge
from storecast.panel.feasts import LULL_DAYS, RUN_UP_DAYS, days_after, moving_feasts
from storecast.panel.panel import Panel

_YEARS = (-3, -2, -1, 1, 2, 3)
"""Back and forth. Further ones are another chain by now."""
_SHIFT = 0.05  # Of the usual sales: keeps the log of an empty week finite.
_ROUGHLY_KNOWN = 0.4
"""In logs. A larger effect of the known columns is too rough a guess to judge the rest of the week by."""
_LEVEL_DAYS = 182
"""A known column's effect is measured against the level of this long around it."""


@dataclass(frozen=True)
class Weeks:
    sales: Array
    """[series, week] mean sales, less what the known columns explain. NaN is unknown."""
    days: float
    """The length of a week, or month."""
    like: dict[int, Array]
    """See `like_periods`."""
    levels: list[Array]
    """[series] codes of the chain, the groups and the stores, as far as they differ from each other."""

    @classmethod
    def of(cls, past: Array, panel: Panel) -> Self:
        size, known = panel.periods.week, ~np.isnan(past)
        count, days = block_sums(known, size), size * panel.periods.days
        sales = divide(block_sums(np.where(known, np.maximum(past, 0), 0), size), count)
        columns = [
            divide(block_sums(known * (values > 0 if column.categorical else values), size), count)
            for column in panel.known.values()
            for values in [column.values[:, : panel.history]]
        ]
        if columns:
            explained = _explained(sales, columns, max(round(_LEVEL_DAYS / days), 12))
            # Of days, a promotion may also reach into the weeks next to it.
            rough = moving_mean((np.abs(explained) > _ROUGHLY_KNOWN).astype(np.float32), min(size, 3)) > 0.1
            sales = np.where(rough, np.nan, sales / np.exp(explained))
        levels = {int(c.max()): c for c in map(dense_codes, (panel.store, panel.group, 0 * panel.group))}
        return cls(
            sales, days, like_periods(panel, size), [levels[n] for n in sorted(levels) if n + 1 < len(panel)]
        )

    def span(self, days: float) -> int:
        return max(1, round(days / self.days))

    def logs(self, codes: Array | None = None) -> Array:
        """[code, week] the log of sales over the usual of the series that are known in that week."""
        usual = fill(known_mean(self.sales))[:, None] * ~np.isnan(self.sales)
        if codes is None:
            return np.log(divide(self.sales, usual) + _SHIFT)
        return np.log(divide(group_sums(fill(self.sales), codes), group_sums(usual, codes)) + _SHIFT)


def like_periods(panel: Panel, size: int) -> dict[int, Array]:
    """By the years back, [way, block] each block of `size` periods' like one in that year; -1 if there is none.

    The first way goes by the calendar. Each further one goes by a moving feast, for the blocks within its reach.
    """
    periods, count = panel.periods, -(-panel.history // size)
    unused, days = -panel.history % size, size * periods.days
    middles = periods.starts(np.arange(count) * size - unused) + int(days / 2)
    feasts = [feast for feast in moving_feasts(panel) if feast.major]
    like = {}
    for years in _YEARS:
        earlier = middles - round(365.25 * years)
        ways = [(periods.containing(earlier) + unused) // size]
        for feast in feasts:
            after = days_after(middles, feast)
            near = (after >= -RUN_UP_DAYS - days / 2) & (after <= LULL_DAYS + days / 2)
            then = earlier - days_after(earlier - after, feast)
            ways.append(np.where(near, (periods.containing(then) + unused) // size, -1))
        like[years] = np.where((np.array(ways) >= 0) & (np.array(ways) < count), ways, -1)
    return like


def _explained(sales: Array, columns: list[Array], span: int) -> Array:
    """[series, week] what each series' own regression on `columns` adds to its log sales."""
    logs = np.log(divide(sales, known_mean(sales)[:, None]) + _SHIFT)
    centred = [column - known_mean(column)[:, None] for column in columns]
    scaled = [fill(divide(x, np.sqrt(known_mean(x**2))[:, None])) for x in centred]
    target, *local = (x - moving_mean(x + 0 * logs, span) for x in (logs, *scaled))
    shared = np.zeros((sales.shape[1], 0))
    slopes = ridge(shared, list(map(fill, local)), target, ~np.isnan(target), np.ones(len(columns)))
    return np.clip(fitted(shared, scaled, slopes), -5, 5).astype(np.float32)
