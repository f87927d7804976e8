"""Stretches such as a lockdown, a refit or a rush, which no other year had and which are over."""

from dataclasses import replace

import numpy as np

from storecast.numerics.arrays import Array, fill, known_median, moving_median
from storecast.panel.cleaning.weeks import Weeks

_DEVIATIONS = 5
"""Every week of every series is tested, so chance must almost never pass."""
_LEAST = 0.2
"""In logs: anything smaller is an ordinary good or bad spell, however quiet the series."""
_LEAST_AGAINST_ONE_YEAR = 0.7
"""With one other year to go by, only a collapse counts: a new peak may be a new season."""
_SERIES_CAUTION = 2
"""One series has stock-outs and promotions of its own, which do come again."""
_EDGE = 0.4
"""The weeks next to a disruption belong to it while they keep this share of the threshold."""
_MOST_EPISODES = 3
"""More than these, and they are how the series is."""
_COMMON, _WIDELY = 0.05, 0.2
"""Shares of a level's series: of those that may have had one on their own, and of those that make one a shared one."""


def disrupted(weeks: Weeks) -> Array:
    """[series, week] bool. The smaller levels go first, so that one store's trouble is not put down to the chain."""
    found = _episodes(weeks.logs(), weeks, _SERIES_CAUTION if weeks.levels else 1)
    for codes in reversed(weeks.levels):
        rest = replace(weeks, sales=np.where(found, np.nan, weeks.sales))
        found |= _episodes(rest.logs(codes), weeks, 1)[codes]
    return found


def _episodes(logs: Array, weeks: Weeks, caution: float) -> Array:
    from scipy.ndimage import label

    year = weeks.span(365)
    if logs.shape[1] <= year:
        return np.zeros(logs.shape, bool)
    # Near either end, the level is that of the nearest whole year: part of one would hold some of the season.
    middles = np.clip(np.arange(logs.shape[1]), year // 2, logs.shape[1] - 1 - year // 2)
    growth = fill(known_median(logs[:, year:] - logs[:, :-year]))[:, None] / year
    swing = logs - moving_median(logs, year)[:, middles] - growth * (np.arange(logs.shape[1]) - middles)
    low, high, years = _other_years(swing, weeks)
    excess = fill(np.maximum(swing - high, 0) + np.minimum(swing - low, 0))
    # The median distance between two years is about one standard deviation of either.
    noise = fill(known_median(np.abs(swing[:, year:] - swing[:, :-year])), np.inf)[:, None]
    least = np.where(
        years > 1, _LEAST, np.where((years == 1) & (excess < 0), _LEAST_AGAINST_ONE_YEAR, np.inf)
    )
    strength = np.abs(excess) / (caution * np.maximum(_DEVIATIONS * noise, least))
    runs, count = label(strength > _EDGE, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    chosen, owner = np.zeros(count + 1, bool), np.zeros(count + 1, int)
    chosen[runs[strength > 1]] = True
    owner[runs] = np.arange(len(logs))[:, None]
    chosen &= np.bincount(owner, chosen, len(logs))[owner] <= _MOST_EPISODES
    # What still goes on may last, and the level must follow it.
    chosen[runs[np.arange(len(logs)), logs.shape[1] - 1 - (~np.isnan(logs[:, ::-1])).argmax(axis=1)]] = False
    chosen[runs[:, 0]] = False  # With nothing before it, it may be how the series began.
    found = chosen[runs]
    # Where many have had one, each at a time of its own, they are the range's stock-outs and will come again.
    shared = found.mean(axis=0) > _WIDELY
    if (found & ~shared).any(axis=1).sum() > 1 + _COMMON * len(found):
        found &= shared
    return np.asarray(found)


def _other_years(swing: Array, weeks: Weeks) -> tuple[Array, Array, Array]:
    """The lowest and highest swing around the like weeks, no swing at all included; and how many years had one."""
    blank = np.full((len(swing), 1), np.nan, swing.dtype)
    padded = np.hstack([blank, swing, blank])
    around = (padded[:, :-2], swing, padded[:, 2:]) if weeks.days <= 7 else (swing,)
    lows, highs = (np.hstack([extreme.reduce(around), blank]) for extreme in (np.fmin, np.fmax))
    low, high, years = np.zeros_like(swing), np.zeros_like(swing), np.zeros(swing.shape, np.int8)
    for like in weeks.like.values():
        for positions in like[(like >= 0).any(axis=1)]:
            np.fmin(low, lows[:, positions], out=low)
            np.fmax(high, highs[:, positions], out=high)
        years += ~np.isnan(padded[:, like[0] + 1])
    return low, high, years
