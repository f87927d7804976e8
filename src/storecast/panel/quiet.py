"""Series that are silent: for good, for the season, or on a weekday. A silence is zeros or no rows alike."""

from dataclasses import dataclass

import numpy as np

from storecast.numerics.arrays import Array, block_sums, divide, fill, from_blocks, last_true
from storecast.panel.periods import Periods

_FEED_DAYS = 28
"""A feed may be down for this long."""
_YEAR_DAYS = 371  # 53 weeks, so that a line which sells once a year has not stopped.
_CHANCE = 0.001
"""A silence is overdue once one as long would be this rare, at the series' own rate of sales."""
_AHEAD_DAYS = 91
"""Fixed, so that whether a line has ended does not depend on the horizon."""
_COMEBACK = 0.5
"""An overdue series has ended if those like it went on to sell less than this share of what they had."""
_OFF_SEASON_DAYS = 91
"""Anything shorter may be a stock-out."""
_SAME_SEASON = 0.8
"""The share of a seasonal line's silent weeks that two years have in common."""
_FEWEST_WEEKS = 8
"""That a series must have had rows on other weekdays before a missing one is a day off."""


@dataclass(frozen=True)
class Quiet:
    ended: Array
    """[series] bool."""
    for_a_year: Array
    """[series] bool: no sale in the last year."""
    silence: Array
    """[series] the periods since the last sale."""
    resting: Array
    """[series, period] bool, over the history and the horizon: out of season."""
    day_off: Array
    """[series, lead] bool: a weekday that never has a row."""


def quiet(demand: Array, could_sell: Array, periods: Periods, horizon: int) -> Quiet:
    """`could_sell` is like `demand`, and false where a silence says nothing: closed, out of stock or excluded."""
    size, history = periods.week, demand.shape[1]
    days = size * periods.days
    # A late return is no sign of life, except in a series that is made of them.
    amounts = block_sums(fill(demand), size)
    amounts = np.maximum(
        amounts * np.where((amounts < 0).sum(axis=1) > (amounts > 0).sum(axis=1) + 1, -1, 1)[:, None], 0
    )
    sold = amounts > 0
    chances = np.cumsum(sold | (block_sums(could_sell, size) > 0), axis=1, dtype=np.float32)
    last = last_true(sold)

    def at_last_sale(running: Array) -> Array:
        return np.take_along_axis(running, np.maximum(last, 0), axis=1)

    first = sold.argmax(axis=1)[:, None]
    life = at_last_sale(chances) - np.take_along_axis(chances, first, axis=1) + 1
    age = np.where(last >= 0, chances - at_last_sale(chances), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        rare = age * np.log1p(-np.cumsum(sold, axis=1, dtype=np.float32) / (life + 0.5)) < np.log(_CHANCE)
    for_a_year = age[:, -1] * days >= _YEAR_DAYS
    overdue = (rare & (age * days > _FEED_DAYS) & (age > 1)) | (age * days >= _YEAR_DAYS)
    # Rows of 0 for a year, and never a sale.
    unsold = ~sold.any(axis=1) & (~np.isnan(demand[:, : max(0, history - periods.span(_YEAR_DAYS))])).any(
        axis=1
    )

    year = round(365.25 / days)
    seasonal, off = _off_season(sold, last, year, days)
    comeback = _comeback(amounts, overdue & ~seasonal[:, None], age, life, last, days)
    ended = (overdue[:, -1] & (comeback < _COMEBACK)) | (for_a_year & (rare[:, -1] | seasonal))
    resting = np.zeros((len(demand), history + horizon), bool)
    if sold.shape[1] > year:
        # It was as silent a year ago, and came back. It rests until about that time.
        rested = np.arange(sold.shape[1])[-year - 1] - last[:, -year - 1]
        again = (last[:, -year - 1] >= 0) & (2 * rested >= age[:, -1]) & (rested > 1) & ~for_a_year
        back = (sold[:, -year:].argmax(axis=1) * days - _FEED_DAYS) / periods.days
        resting[:, history:] = (again & ended)[:, None] & (np.arange(horizon) < back[:, None])
        seasonal |= again
    if len(rows := np.flatnonzero(off.any(axis=1) & ~for_a_year)):
        ahead = np.arange(history, history + horizon)
        years = np.round(np.ceil((ahead - history + 1) / periods.year) * 365.25 / periods.days).astype(int)
        past = from_blocks(off[rows], size, history)
        resting[rows] = np.hstack([past, past[:, np.clip(ahead - years, 0, history - 1)]])
    day_off = np.zeros((len(demand), horizon), bool)
    if size > 1:
        day_off = _never_on(demand, periods)[:, np.arange(history, history + horizon) % size]
    silence = np.minimum((sold.shape[1] - 1 - last[:, -1]) * size, history)
    return Quiet((ended & (for_a_year | ~seasonal)) | unsold, for_a_year | unsold, silence, resting, day_off)


def _comeback(amounts: Array, overdue: Array, age: Array, life: Array, last: Array, days: float) -> Array:
    """[series] the share of their earlier sales that series in a silence like its own sold in the next quarter.

    Silences are alike if they are about as long, and both or neither are the longest that their series has had.
    One that never ended is added to the evidence, so that with none a line has ended.
    """
    rows, weeks = np.nonzero(overdue)
    count, ahead = amounts.shape[1], round(_AHEAD_DAYS / days)
    running = np.cumsum(amounts, axis=1, dtype=np.float64)
    seen = np.minimum(weeks + ahead, count - 1) - weeks
    # Over the silence too, since a slow seller's sales come close together by chance.
    before = running[rows, weeks] / (life + age)[rows, weeks]
    share = np.minimum(divide(running[rows, weeks + seen] - running[rows, weeks], seen * before, 0.0), 2)
    length = age[rows, weeks]
    longest = np.maximum.accumulate(age, axis=1)[rows, last[rows, weeks]]
    doubling = np.log2(length).astype(int)
    kind = 2 * doubling + (length > 2 * longest)
    weight = seen / ahead / 2.0**doubling  # A silence counts once at each length.
    shares = np.bincount(kind, weight * share) / (np.bincount(kind, weight) + 1)
    result = np.ones(len(amounts))
    result[rows[seen == 0]] = shares[kind[seen == 0]]
    return result


def _off_season(sold: Array, last: Array, year: int, days: float) -> tuple[Array, Array]:
    """[series] the lines that fall silent at one time each year, and [series, week] those silences."""
    count = sold.shape[1]
    if count <= year:
        return np.zeros(len(sold), bool), np.zeros(sold.shape, bool)
    following = count - 1 - last_true(sold[:, ::-1])[:, ::-1]
    off = (last >= 0) & ((following - last - 1) * days >= _OFF_SEASON_DAYS)
    now, then = (last >= 0)[:, :-year] & ~sold[:, year:], off[:, :-year]
    both, either = (now & then).sum(axis=1), ((off[:, year:] & (last >= 0)[:, :-year]) | then).sum(axis=1)
    # A slow seller's chance silences fill most of any year, so its season must hold sales in most weeks.
    dense = sold.sum(axis=1) >= _SAME_SEASON * ((last >= 0) & ~off).sum(axis=1)
    repeats = (sold[:, year:] & sold[:, :-year]).sum(axis=1) >= np.maximum(sold[:, :-year].sum(axis=1) / 2, 2)
    seasonal = (both >= _SAME_SEASON * either) & (both * days >= _OFF_SEASON_DAYS) & dense & repeats
    # The silence that has only just begun.
    off[:, year:] |= (following[:, year:] == count) & then
    return seasonal, off & seasonal[:, None]


def _never_on(demand: Array, periods: Periods) -> Array:
    """[series, period % 7] weekdays with no row in a year, in a series that has most of its other days."""
    start = max(0, demand.shape[1] - periods.year)
    known = ~np.isnan(demand[:, start:])
    counts = np.stack([known[:, (day - start) % 7 :: 7].sum(axis=1) for day in range(7)], axis=1)
    return np.asarray((counts == 0) & (np.sort(counts, axis=1)[:, [-2]] >= _FEWEST_WEEKS))
