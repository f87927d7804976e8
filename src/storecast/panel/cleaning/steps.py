"""Lasting steps, as when a rival closes. The history before one is scaled to the level after it."""

from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from storecast.numerics.arrays import (
    Array,
    divide,
    fill,
    group_means,
    known_mean,
    known_quantile,
    moving_mean,
)
from storecast.panel.cleaning.weeks import Weeks

_STRETCH_DAYS = (0, 28, 91, 273)
"""Each of these stretches after a step must differ from each before it, which tells it from a passing spell."""
_SIZING_DAYS = 182
"""Either side of a step. Longer would take the series' growth for part of it."""
_DEVIATIONS = 3.5
"""Lower than for a disruption, since a step must also pass in every stretch."""
_SMALLEST, _LARGEST = 0.1, 1.6
"""In logs. More than five times is a launch or an end, and what came before says nothing of the season."""
_FRESH_DAYS, _FRESH_CAUTION = 91, 1.5
"""A step under a quarter old has not shown that it lasts, and must be that much plainer.
In one series alone it is more often a promotion or a stock-out, and is left to the level to follow."""
_MOST_STEPS = 2
"""In a level. More than that is a wandering level."""


def step_factors(weeks: Weeks) -> Array:
    """[series, week] what to multiply each week's sales by."""
    lifts: Array = np.zeros(weeks.sales.shape, np.float32)
    if lifts.shape[1] <= weeks.span(_STRETCH_DAYS[-1]):
        return np.asarray(np.exp(lifts))
    for codes in (*weeks.levels, None):
        for _ in range(_MOST_STEPS):
            now = replace(weeks, sales=weeks.sales * np.exp(lifts))
            at, size = _strongest(now.logs(codes), weeks, alone=codes is None and bool(weeks.levels))
            if not size.any():
                break
            if codes is not None:
                at, size = at[codes], _each_series(now, codes, at[codes], size[codes])
            lifts += (np.arange(lifts.shape[1]) < at[:, None]) * size[:, None]
            if codes is None:
                break
    return np.asarray(np.exp(lifts))


def _strongest(logs: Array, weeks: Weeks, *, alone: bool) -> tuple[Array, Array]:
    """[row] the first week after each row's plainest step, and its size in logs; 0 where it has none."""
    count, near = logs.shape[1], weeks.span(_STRETCH_DAYS[1])
    jump = _jumps(logs, near)
    excess = _excess(jump, weeks)
    # A level that wanders from quarter to quarter will wander back. A low quantile, as the step itself spans two.
    slow = _jumps(logs, weeks.span(_STRETCH_DAYS[2]))
    noise = np.maximum(_noise(excess, jump), _noise(_excess(slow, weeks), slow, 0.4))
    threshold = np.maximum(_DEVIATIONS * noise, _SMALLEST)[:, None]
    age = count - np.arange(count)
    fresh = age < weeks.span(_FRESH_DAYS)
    threshold = threshold * np.where(fresh, np.inf if alone else _FRESH_CAUTION, 1)
    excess = fill(excess, jump)
    possible = (np.abs(excess) > threshold) & (jump * excess > excess**2 / 2)
    possible &= (age >= max(near - 1, 2)) & (age <= count - 2 * near)
    # A line that is on sale for a few weeks at a time has no level to step from.
    possible &= moving_mean((~np.isnan(logs)).astype(np.float32), weeks.span(_SIZING_DAYS)) > 0.7
    sharp = np.abs(excess + fill(_jumps(logs, 1)))
    at, size = np.where(possible, sharp, 0).argmax(axis=1), np.zeros(len(logs), np.float32)
    rows = np.flatnonzero(possible.any(axis=1))
    if len(rows):
        changes, start = _changes(logs[rows], at[rows], weeks), at[rows]
        edges = [0, *map(weeks.span, _STRETCH_DAYS[1:])]
        after = [_mean(changes, start + a, start + b) for a, b in pairwise(edges)]
        before = [_mean(changes, start - b, start - a) for a, b in pairwise(edges)]
        gaps = np.array([a - b for a in after for b in before]).reshape(-1, len(rows))
        least = np.fmin.reduce(gaps * np.sign(excess[rows, start]))
        sizes = _size(changes, start, weeks)
        lasting = (least > 0.75 * threshold[rows, start]) & (np.abs(sizes) < _LARGEST)
        size[rows] = np.where(lasting, sizes, 0)
    return at, size


def _each_series(weeks: Weeks, codes: Array, at: Array, size: Array) -> Array:
    """[series] each one's own step, drawn toward that of its level as far as their differences are noise."""
    rows = np.flatnonzero(size)
    logs = weeks.logs()[rows]
    own = _size(_changes(logs, at[rows], weeks), at[rows], weeks) - size[rows]
    jump = _jumps(logs, weeks.span(_STRETCH_DAYS[1]))
    spans = np.minimum(logs.shape[1] - at[rows], weeks.span(_SIZING_DAYS))
    doubt = _noise(_excess(jump, weeks), jump) ** 2 * np.sqrt(weeks.span(_STRETCH_DAYS[1]) / spans)
    real = np.maximum(fill(group_means(own**2 - doubt, codes[rows])), 0)[codes[rows]]
    sizes = size.copy()
    # One that was not on sale on both sides of it had no part in it.
    sizes[rows] = fill(size[rows] + own * divide(real, real + doubt, 0.0))
    return np.where(np.abs(sizes) > _SMALLEST / 2, np.clip(sizes, -_LARGEST, _LARGEST), 0)


def _jumps(logs: Array, span: int) -> Array:
    """[row, week] the mean of the `span` weeks from each on, less that of the `span` before it."""
    known = ~np.isnan(logs)
    sums = np.zeros((2, len(logs), logs.shape[1] + 2 * span), np.float32)
    sums[:, :, span + 1 : logs.shape[1] + span + 1] = np.where(known, logs, 0), known
    np.cumsum(sums, axis=2, out=sums)
    means = divide(*(sums[:, :, span:] - sums[:, :, :-span]))
    return np.asarray(means[:, span:] - means[:, :-span])


def _in_other_years(values: Array, weeks: Weeks, ways: int | None = 1) -> Array:
    """[year, row, week] by the calendar; with no limit on `ways`, also by each moving feast."""
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    like = [
        way for years, each in weeks.like.items() for way in each[:ways] if years == 1 or (way >= 0).any()
    ]
    return np.stack([padded[:, positions] for positions in like])


def _excess(jump: Array, weeks: Weeks) -> Array:
    """How far each jump goes beyond those of all other years; NaN where there is none."""
    others = _in_other_years(jump, weeks, None)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return np.asarray(jump - np.clip(jump, low, high))


def _noise(excess: Array, jump: Array, level: float = 0.8) -> Array:
    """[row] a standard deviation of jumps. A high quantile, so that a promoted series is known for one."""
    unexplained = np.where(np.isnan(excess), jump, np.where(excess == 0, np.nan, excess))
    return fill(known_quantile(np.abs(unexplained), level) / NormalDist().inv_cdf((1 + level) / 2), np.inf)


def _changes(logs: Array, at: Array, weeks: Weeks) -> Array:
    """[year, row, week] the logs less those of each other year that spans `at`; the logs alone if none does."""
    changes, rows = logs - _in_other_years(logs, weeks), np.arange(len(logs))
    near, quarter, far = map(weeks.span, _STRETCH_DAYS[1:])
    end = np.minimum(at + quarter, logs.shape[1])
    spans = ~np.isnan(_mean(changes, end - near, end) + _mean(changes, at - quarter, at - quarter + near))
    changes[~spans] = np.nan
    # With no other year to go by, only outlasting any season shows a step.
    alone = rows[~spans.any(axis=0) & (at + far <= logs.shape[1]) & (at >= 2 * quarter)]
    changes[0, alone] = logs[alone]
    return np.asarray(changes)


def _mean(changes: Array, start: Array, stop: Array) -> Array:
    """[year, row] over each row's weeks from `start` to before `stop`."""
    weeks = start[:, None] + np.arange((stop - start).max())
    inside = (weeks >= 0) & (weeks < changes.shape[2])
    chosen = changes[:, np.arange(len(start))[:, None], np.clip(weeks, 0, changes.shape[2] - 1)]
    return known_mean(np.where(inside, chosen, np.nan))


def _size(changes: Array, at: Array, weeks: Weeks) -> Array:
    span = weeks.span(_SIZING_DAYS)
    return known_mean(_mean(changes, at, at + span) - _mean(changes, at - span, at), axis=0)
