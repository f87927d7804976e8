"""How errors move together across series and dates, and so how wide a sum of cells is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from storecast.combine.distribution import Demand, Outcomes, fitted
from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.hierarchy import Hierarchy

_MOST_SUMS = 300
"""Of one kind, in a fit."""
_CASES_A_KIND = 300
_A_CASE = 5
_LARGEST_LEVELS = 3
_SHAPE = ("skew", "lower_tail", "upper_tail")

# The log of the share of an error's variance that a shock explains, by who shares it and by how long it lasts: one
# period, some weeks, the whole horizon. `python -m benchmarks.priors` fits these figures anew.
SHARES = {"series": (-9.0, -2.8, -0.9), "level": (-4.1, -4.9, -5.1), "chain": (-1.9, -3.6, -2.9)}
_SHARE_LEEWAY = 1.3
# What a sum adds to its cells' mean (in deviations), skew and tails: over many dates, and then over many series.
SHAPES = ((0.0, 0.0), (0.0, 0.16), (0.11, 0.0), (0.0, 0.05))
_SHAPE_LEEWAY = ((0.05, 0.02), (0.2, 0.2), (0.1, 0.15), (0.1, 0.15))


class Parts(NamedTuple):
    """What the distribution of each sum is made from. The last axes are the sums'."""

    mean: Array
    variance: Array
    """If errors were independent."""
    shared: Array
    """[shock, ...] what each kind of shock would add to that, if it explained all of every error."""
    shape: Array
    """[3, ...] the cells' mean skew and tails."""
    breadth: Array
    """[2, ...] 0 for one cell, and near 1 over many dates, and over many series."""
    whole: Array

    @classmethod
    def of(cls, terms: Mapping[str, Array], squares: Array) -> Self:
        """From each group's sums of `cell_terms`, and [shock, group, span] its `squares` for all sharers."""
        variance, alone = terms["variance"], terms["alone"]
        dates = 1 - divide(alone, squares[2], 1.0)
        series = 1 - divide(squares[2], squares[-1], 1.0)
        return cls(
            terms["centre"],
            variance,
            np.maximum(squares - alone, 0),
            np.array([divide(terms[name], variance, 0.0) for name in _SHAPE]),
            np.clip([dates * (1 - series), series], 0, 1),
            terms["broken"] == 0,
        )

    def given(self, inputs: Sequence[Array]) -> Demand:
        *shares, shift, skew, lower, upper = inputs
        added = sum(
            np.exp(np.minimum(share, 0.5)) * each for share, each in zip(shares, self.shared, strict=True)
        )
        deviation = np.sqrt(self.variance + added)
        skew = np.clip(self.shape[0] + skew, 0, 3)
        mean = self.mean + shift * np.minimum(deviation, np.abs(self.mean))
        return Demand(mean, deviation, skew, self.shape[1] + lower, self.shape[2] + upper, self.whole)

    def demand(self, coefficients: Array) -> Demand:
        shares, shapes = np.split(coefficients, [len(self.shared)])
        return self.given([*shares, *np.tensordot(shapes.reshape(-1, 2), self.breadth, 1)])


@dataclass(frozen=True)
class Shocks:
    """Each error is its own noise, plus shocks to its series, to each level above it and to the chain."""

    sharers: tuple[Array, ...]
    """[series] codes: of the series, of each level, and of the chain."""
    weeks: int
    """The periods that a passing shock takes to rise, and to fade."""
    levels: tuple[str, ...]

    @classmethod
    def of(cls, hierarchy: Hierarchy, weeks: int, levels: tuple[str, ...] | None = None) -> Self:
        levels, count = shared_levels(hierarchy) if levels is None else levels, len(hierarchy.table)
        between = (hierarchy.by(name).codes for name in levels)
        return cls((np.arange(count), *between, np.zeros(count, int)), weeks, levels)

    def take(self, rows: Array) -> "Shocks":
        return replace(self, sharers=tuple(codes[rows] for codes in self.sharers))

    @property
    def prior(self) -> Array:
        levels = len(self.sharers) - 2
        shared = np.tile(SHARES["level"], levels) - np.log(max(levels, 1))
        return np.concatenate([SHARES["series"], shared, SHARES["chain"], np.ravel(SHAPES)])

    def parts(self, cells: Demand, groups: Array, weights: Array, spans: Array) -> Parts:
        """[group, span]. `groups` is [series] codes, `weights` [series, lead] and `spans` [span, lead] shares."""
        terms, load = cell_terms(cells, weights, spans)
        alone, found = squares(load, spans, self.weeks), []
        for sharers in self.sharers:
            many = int(sharers.max()) + 1
            pairs, codes = np.unique(groups.astype(np.int64) * many + sharers, return_inverse=True)
            if len(pairs) == len(load):
                found.append(group_sums(alone, groups))
            else:
                found.append(group_sums(squares(group_sums(load, codes), spans, self.weeks), pairs // many))
        summed = {name: group_sums(each, groups) for name, each in terms.items()}
        return Parts.of(summed, np.hstack(found).swapaxes(0, 1))

    def sample(
        self, past: Sequence[Demand], actuals: Sequence[Array], allow_negative: bool, trust: float = 1
    ) -> tuple[Parts, Outcomes]:
        """Sums of the rehearsals, in one row: of each level by date, by some weeks, and over all their leads."""
        leads, rng = np.arange(actuals[0].shape[1]), np.random.default_rng(0)
        lengths = sorted({1, min(self.weeks, len(leads)), len(leads)})
        spans = [leads // length == np.arange(len(leads) // length)[:, None] for length in lengths]
        length = np.repeat(lengths, [len(each) for each in spans])
        shares = np.vstack(spans).astype(float)
        found: list[tuple[Array, ...]] = []
        for level, (cells, actual) in product(range(len(self.sharers)), zip(past, actuals, strict=True)):
            codes, known = self.sharers[level], ~np.isnan(actual) & (cells.deviation > 0)
            parts = self.parts(cells, codes, known.astype(float), shares)
            sold = group_sums(fill(actual) * known @ shares.T, codes)
            for each in lengths:
                rows, columns = np.nonzero((parts.breadth.sum(axis=0) > 1e-6) & (length == each))
                drawn = rng.permutation(len(rows))[: _MOST_SUMS // len(past)]
                at = (..., rows[drawn], columns[drawn])
                say = parts.variance[at] ** 0.25
                cases = min(len(rows) * _A_CASE, trust * _CASES_A_KIND / len(past))
                found.append((*(x[at] for x in parts), sold[at], divide(cases * say, say.sum())))
        *columns_of_parts, sold, weight = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        parts = Parts(*columns_of_parts)
        return parts, Outcomes.of(sold, parts.whole, weight, allow_negative)


def shared_levels(hierarchy: Hierarchy) -> tuple[str, ...]:
    """The levels between the series and the chain that have shocks of their own."""
    between = (name for name in hierarchy.levels if 1 < len(hierarchy.by(name).labels) < len(hierarchy.table))
    return tuple(between)[:_LARGEST_LEVELS]


def cell_terms(cells: Demand, weights: Array, spans: Array) -> tuple[dict[str, Array], Array]:
    """[series, span] what adds up over series; and [series, lead] the load, which is how far a shock moves a cell."""
    variances = weights * cells.deviation**2
    # A slow seller's error is mostly the chance of a sale, which it shares with no other.
    load = weights * divide(np.abs(cells.mean) * cells.deviation, np.hypot(cells.mean, cells.deviation), 0.0)
    terms = {"centre": weights * cells.mean, "variance": variances, "broken": variances * ~cells.whole}
    terms |= {name: variances * getattr(cells, name) for name in _SHAPE}
    return {name: each @ spans.T for name, each in terms.items()} | {"alone": load**2 @ spans.T**2}, load


def squares(load: Array, spans: Array, weeks: int) -> Array:
    """[row, length, span] the variance that a shock of size 1 to a row gives, for each length that it may last."""
    leads, passing = np.arange(load.shape[1]), np.zeros((len(load), len(spans)))
    for peak in range(0, len(leads) + weeks - 1, weeks):
        near = np.abs(leads - peak) < weeks
        shock = spans[:, near] * np.sqrt(1 - np.abs(leads[near] - peak) / weeks)
        touched = shock.any(axis=1)
        passing[:, touched] += (load[:, near] @ shock[touched].T) ** 2
    return np.stack([load**2 @ spans.T**2, passing, (load @ spans.T) ** 2], axis=1)


def calibrated(parts: Parts, outcomes: Outcomes, prior: Array) -> Array:
    if not (count := len(outcomes.actual)):
        return prior.copy()
    designs = [np.ones((1, count))] * len(parts.shared) + [parts.breadth] * len(SHAPES)
    leeway = np.r_[np.full(len(parts.shared), _SHARE_LEEWAY), np.ravel(_SHAPE_LEEWAY)]
    return fitted(parts.given, designs, outcomes, prior, leeway, prior)
