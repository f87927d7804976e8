"""The statistics of `storecast profile`. Sales are [series, period], with NaN where demand is unknown.

A large chain comes in parts, so each statistic is made from sums that can be added up over them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from storecast.numerics import packed
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.numerics.components import leading_axes
from storecast.numerics.low_rank import members
from storecast.report.formats import round_step

_STEPS = 2**17
_GROUPS_SAMPLED = 8
"""At the least, if the chain has as many."""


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


class Contrast(NamedTuple):
    """A part's sums for an `Effect`. The arrays are [2]: where the flag is on, and where it is off."""

    counts: Array
    sums: Array
    squares: Array
    """Of the distances from the part's mean."""
    sold: float
    expected: float
    """Where the flag is on, at each series' own mean where it is off."""


def contrast(sales: Array, on: Array, off: Array) -> Contrast:
    sides = [side & ~np.isnan(sales) for side in (on, off)]
    counts = np.array([side.sum(axis=1) for side in sides])
    sums = np.array([sales.sum(axis=1, where=side) for side in sides])
    means = divide(sums.sum(axis=1), counts.sum(axis=1))
    squares = [np.square(sales[side] - mean).sum() for side, mean in zip(sides, means, strict=True)]
    expected = counts[0] * divide(sums[1], counts[1])
    both = ~np.isnan(expected)
    return Contrast(
        counts.sum(axis=1), sums.sum(axis=1), np.array(squares), sums[0, both].sum(), expected[both].sum()
    )


def effect(parts: Sequence[Contrast]) -> Effect | None:
    """None unless each side has two known cells."""
    each, sums, squares, sold, expected = map(np.array, zip(*parts, strict=True))
    if (counts := each.sum(axis=0)).min() < 2:
        return None
    on, off = means = sums.sum(axis=0) / counts
    errors = (squares + each * (divide(sums, each, 0.0) - means) ** 2).sum(axis=0) / (counts - 1) / counts
    t = divide(on - off, np.sqrt(errors.sum()))
    freedom = divide(errors.sum() ** 2, (errors**2 / (counts - 1)).sum())
    within = divide(sold.sum(), expected.sum()) - 1
    return Effect(int(counts[0]), on, off, float(within), float(t), float(2 * stdtr(freedom, -abs(t))))


def means_by(sums: Array, counts: Array, codes: Array) -> tuple[Array, Array]:
    """The values in `codes`, and the mean of the known cells for each. All are [period]."""
    levels, places = np.unique(codes, return_inverse=True)
    return levels, divide(np.bincount(places, sums), np.bincount(places, counts))


def sample(groups: Array, most: int) -> tuple[Array, Array]:
    """Sorted positions of at most that many series, and how many of its group each stands for.

    It takes whole groups, or many of a large one, since a few series always seem to share their shapes.
    """
    sizes = np.bincount(groups)
    if len(groups) <= most:
        return np.arange(len(groups)), np.ones(len(groups))
    rng = np.random.default_rng(0)
    taken = np.minimum(sizes, max(1, most // min(len(sizes), _GROUPS_SAMPLED)))
    turns = rng.permutation(len(sizes))
    taken[turns[taken[turns].cumsum() > most]] = 0
    order = np.lexsort((rng.random(len(groups)), groups))
    rank = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = np.sort(order[rank < taken[groups[order]]])
    return rows, sizes[groups[rows]] / taken[groups[rows]]


def variance_shares(sales: Array, groups: Array, count: int) -> Array:
    """The share of all variance in each group's first, second, ... component. Each series is centred first."""
    variance, total = np.zeros(count), 0.0
    for rows in members(groups):
        centred = fill(sales[rows] - known_mean(sales[rows])[:, None])
        own = np.square(centred @ leading_axes(centred, count)).sum(axis=0)
        variance[: len(own)] += own
        total += np.square(centred).sum()
    return divide(variance[variance > 0], total)


class Tally(NamedTuple):
    """Distinct values in order, and how often each occurs."""

    values: Array
    counts: Array

    @classmethod
    def of(cls, values: Array) -> "Tally":
        return cls(*np.unique(values, return_counts=True))

    def joined(self, other: "Tally") -> "Tally":
        """Past a part's worth of distinct values, all but the ends keep about five digits."""
        values, counts = map(np.concatenate, zip(self, other, strict=True))
        if len(values) > packed.PART_CELLS:
            fractions, exponents = np.frexp(values)
            ends = values.min(), values.max()
            rounded = np.ldexp(np.round(fractions * _STEPS) / _STEPS, exponents).clip(*ends)
            values = np.where(np.isin(values, ends), values, rounded)
        values, places = np.unique(values, return_inverse=True)
        return Tally(values, np.bincount(places, counts).astype(np.int64))

    def percentiles(self, levels: Sequence[float]) -> Array:
        """As `np.percentile` gives them."""
        ends = self.counts.cumsum()
        ranks = np.array(levels) / 100 * (ends[-1] - 1)
        low, high = (self.values[ends.searchsorted(each(ranks), "right")] for each in (np.floor, np.ceil))
        return np.asarray(low + (high - low) * (ranks % 1))

    def histogram(self, top: float, bins: int = 30) -> tuple[Array, Array]:
        """Round lower edges from 0, and counts. Below them is a bin for negatives; the last takes all past `top`."""
        whole = bool((self.values == np.round(self.values)).all())
        step = max(round_step(top / bins), 1.0 if whole else 0.0)
        edges = np.arange(int(top / step) + 1) * step
        return edges, np.histogram(self.values, [-np.inf, *edges, np.inf], weights=self.counts)[0]
