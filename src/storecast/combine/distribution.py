"""The one family that every range comes from, and the fit of its parameters to past outcomes."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri

from storecast.numerics.arrays import Array, divide

_SKEWS = np.linspace(0, 4, 81)
"""The table's rows, as the arcsinh of the skewness. The last is a sale in about 750 periods."""
_SCORES = np.linspace(-6, 6, 121)
_LEVELS = np.array([0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.96, 0.99])[:, None]
"""What a fit is judged at, whichever levels are asked for."""
_ROUNDS = 7
_STEP = 0.02
_LONGEST_STEP = 1.2


class Demand(NamedTuple):
    """A gamma distribution that is free to shift (Pearson's type III), with tails that may be stretched."""

    mean: Array
    deviation: Array
    skew: Array
    """1 for the skewness of a gamma that starts at 0, and 0 for none."""
    lower_tail: Array
    upper_tail: Array
    """Each is the log of how much further out than a gamma's the 1% or 99% level lies, in normal scores."""
    whole: Array
    """bool. A count is less skewed than a gamma, as a Poisson or a negative binomial is."""

    def at(self, scores: Array) -> Array:
        """The quantiles at the levels that have these normal scores, neither rounded nor floored."""
        # The 10% and 90% levels stay where they are, so the tails do not trade with the deviation.
        tail = np.where(scores < 0, self.lower_tail, self.upper_tail)
        stretched = scores * np.exp(np.clip(tail, -0.2, 0.8) * (np.minimum(np.abs(scores), 3) - 1.28) / 1.05)
        skewness = 2 * self.skew * divide(self.deviation, self.mean, 0.0)
        skewness = np.maximum(skewness - self.whole * divide(1, self.deviation, 0.0), skewness / 2)
        return np.asarray(self.mean + self.deviation * _standard(np.maximum(skewness, 0), stretched))

    def quantiles(self, levels: Array, allow_negative: bool) -> Array:
        values = self.at(ndtri(levels))
        values = np.where(self.whole, np.round(values) + 0.0, values)
        return values if allow_negative else np.asarray(np.maximum(values, 0))


@cache
def _table() -> Array:
    """[2, skewness × score] the quantiles, and how much each rises to the next score."""
    shapes = 4 / np.sinh(_SKEWS[1:, None]) ** 2
    table = np.vstack([_SCORES, (gammaincinv(shapes, ndtr(_SCORES)) - shapes) / np.sqrt(shapes)]).ravel()
    return np.stack([table, np.diff(table, append=0)])


def _standard(skewness: Array, scores: Array) -> Array:
    """Quantiles for a mean of 0 and a deviation of 1. They are read from a table, which is 50 times quicker."""

    def place(values: Array, grid: Array) -> tuple[Array, Array]:
        steps = np.clip((values - grid[0]) / (grid[1] - grid[0]), 0, len(grid) - 1.001)
        return (before := steps.astype(np.intp)), steps - before

    (row, down), (column, along) = place(np.arcsinh(skewness), _SKEWS), place(scores, _SCORES)
    (table, rises), first = _table(), row * len(_SCORES) + column
    near, far = (table.take(at) + along * rises.take(at) for at in (first, first + len(_SCORES)))
    return np.asarray(near + down * (far - near))


class Outcomes(NamedTuple):
    """[case] what a fit learns from."""

    actual: Array
    floor: Array
    """Below it, one outcome is as good as another."""
    weight: Array
    """Its say against the prior. About 7 makes it count as one independent case."""

    @classmethod
    def of(cls, actual: Array, whole: Array, weight: Array, allow_negative: bool) -> "Outcomes":
        """A count is spread over the numbers that round to it, as its quantiles are rounded afterwards."""
        spread = actual + whole * np.random.default_rng(0).uniform(-0.5, 0.5, len(actual))
        floor = np.full(len(actual), -np.inf) if allow_negative else 0.5 * whole
        return cls(np.maximum(spread, floor), floor, weight)


def fitted(
    demand: Callable[[list[Array]], Demand],
    designs: Sequence[Array],
    outcomes: Outcomes,
    prior: Array,
    leeway: Array,
    start: Array,
) -> Array:
    """The coefficients with the least pinball loss, each held to its `prior` by a deviation of `leeway`.

    Each design is [feature, case]. It takes the next coefficients, and gives one of the inputs of `demand`.
    """
    scores, (actual, floor, weight) = ndtri(_LEVELS), outcomes
    density = np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    # The loss is smaller in the tails, which would otherwise have no say.
    weight = weight / np.sqrt(density) / len(_LEVELS)
    owner = np.repeat(np.arange(len(designs)), [len(design) for design in designs])
    features, coefficients = np.vstack(designs), start.astype(float)

    def inputs(values: Array) -> list[Array]:
        return [values[owner == n] @ design for n, design in enumerate(designs)]

    for done in range(_ROUNDS):
        now = inputs(coefficients)
        current = demand(now)
        quantiles, unit = current.at(scores), current.deviation
        moved = [
            demand([x + _STEP * (n == k) for k, x in enumerate(now)]).at(scores) for n in range(len(now))
        ]
        slopes = (np.stack(moved) - quantiles) * (quantiles > floor) / (_STEP * unit)
        pull = (slopes * (weight * (_LEVELS - (actual <= quantiles)))).sum(axis=1)
        width = np.maximum((current.at(scores + _STEP) - quantiles) / _STEP, 0.2 * unit) / unit
        slopes *= np.sqrt(weight * density / width)
        # Features are the same at every level, so the levels are summed before they come in.
        pairs = np.einsum("alc,blc->abc", slopes, slopes)
        curvature = np.vstack([design @ (pairs[n, owner] * features).T for n, design in enumerate(designs)])
        step = np.linalg.solve(
            curvature + np.diag(leeway**-2.0),
            (features * pull[owner]).sum(axis=1) - (coefficients - prior) / leeway**2,
        )
        # The loss has corners, which full steps would jump to and fro across.
        longest = max(float(np.abs(change).mean()) for change in inputs(step))
        coefficients += step * min(1 if done < _ROUNDS - 2 else 0.5, _LONGEST_STEP / (longest + 1e-12))
    return coefficients
