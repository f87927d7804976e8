"""The statistics of `storecast profile`. Sales are [series, period], with NaN where demand is unknown."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.numerics.components import leading_axes
from storecast.numerics.low_rank import members
from storecast.report.formats import round_step


@dataclass(frozen=True)
class Effect:
    """Sales where a flag is on, against sales where it is off."""

    count: int
    on: float
    off: float
    within: float
    """The lift when each series is compared with itself, so that which series have the flag does not count."""
    t: float
    p: float
    """Welch's two-sided test."""


def effect(sales: Array, on: Array, off: Array) -> Effect | None:
    """None unless each side has two known cells."""
    on, off = (side & ~np.isnan(sales) for side in (on, off))
    counts = np.array([on.sum(), off.sum()])
    if counts.min() < 2:
        return None
    mean_on, mean_off = (float(sales.mean(where=side)) for side in (on, off))
    errors = np.array([sales[side].var(ddof=1) for side in (on, off)]) / counts
    t = divide(mean_on - mean_off, np.sqrt(errors.sum()))
    freedom = divide(errors.sum() ** 2, (errors**2 / (counts - 1)).sum())
    expected = on.sum(axis=1) * divide(sales.sum(axis=1, where=off), off.sum(axis=1))
    both = ~np.isnan(expected)
    within = divide(sales.sum(axis=1, where=on)[both].sum(), expected[both].sum()) - 1
    return Effect(
        int(counts[0]), mean_on, mean_off, float(within), float(t), float(2 * stdtr(freedom, -abs(t)))
    )


def means_by(sales: Array, codes: Array) -> tuple[Array, Array]:
    """The values in `codes` ([period]), and the mean of the known cells for each."""
    levels, places = np.unique(codes, return_inverse=True)
    known = ~np.isnan(sales)
    return levels, divide(
        np.bincount(places, sales.sum(axis=0, where=known)), np.bincount(places, known.sum(axis=0))
    )


def variance_shares(sales: Array, groups: Array, count: int) -> Array:
    """The share of all variance in each group's first, second, ... component. Each series is centred first."""
    variance, total = np.zeros(count), 0.0
    for rows in members(groups):
        centred = fill(sales[rows] - known_mean(sales[rows])[:, None])
        own = np.square(centred @ leading_axes(centred, count)).sum(axis=0)
        variance[: len(own)] += own
        total += np.square(centred).sum()
    return divide(variance[variance > 0], total)


def histogram(values: Array, top: float, bins: int = 30) -> tuple[Array, Array]:
    """Round lower edges from 0, and counts. Below them is a bin for negatives, and the last takes all past `top`."""
    whole = bool((values == np.round(values)).all())
    step = max(round_step(top / bins), 1.0 if whole else 0.0)
    edges = np.arange(int(top / step) + 1) * step
    return edges, np.histogram(values, [-np.inf, *edges, np.inf])[0]
