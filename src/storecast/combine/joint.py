"""The distribution of any weighted sum of a forecast's cells: within a series, or over a group of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from storecast.combine.blend import ModelForecast
from storecast.combine.covariance import Parts, cell_terms, squares
from storecast.numerics.arrays import Array, group_sums
from storecast.shards.tally import SAME, Tally


@dataclass(frozen=True)
class Sums:
    """Matrices are [series, span]."""

    forecast: Array
    """The sum of the point forecast."""
    mean: Array
    """Expected demand, which is more than `forecast` where that is the median of a slow seller."""
    quantiles: Array
    """[level, series, span]."""


def summed(
    predicted: ModelForecast,
    weights: Array | float = 1.0,
    spans: Array | None = None,
    levels: Sequence[float] | Array = (),
) -> Sums:
    """For each series and span, the sum over the leads of demand × weight × the span's share.

    `weights` is [lead] or [series, lead], the share of each period that counts. `spans` is [span, lead]; by default
    one span takes in every lead. `levels` is [level] or [level, series].
    """
    errors, shape = predicted.errors, predicted.forecast.shape
    shares = np.ones((1, shape[1])) if spans is None else np.asarray(spans, float)
    counted = np.broadcast_to(np.asarray(weights, float), shape)
    forecast, mean = (each * counted @ shares.T for each in (predicted.forecast, errors.mean))
    if not len(asked := np.asarray(levels, float)):
        return Sums(forecast, mean, np.zeros((0, *forecast.shape)))
    demand = errors.shocks.parts(errors.cells, np.arange(shape[0]), counted, shares).demand(errors.shares)
    return Sums(forecast, mean, demand.quantiles(asked.reshape(len(asked), -1, 1), errors.allow_negative))


@dataclass(frozen=True)
class _Ranges:
    levels: Sequence[float]
    spans: Array
    weeks: int
    sharers: int
    shares: Array
    allow_negative: bool


@dataclass(frozen=True)
class Totals:
    """A forecast's sums over the groups of one level. Those of shards add up to the chain's."""

    tally: Tally
    """[group, span]: `forecast`, what its range needs, and whatever else was to be summed."""
    loads: dict[int, Tally]
    """For each of `Shocks.sharers` that joins several series of a group. Its square waits for all shards."""
    ranges: _Ranges | None = field(metadata=SAME)

    @classmethod
    def by(
        cls,
        groupings: Sequence[tuple[str, ...]],
        predicted: ModelForecast,
        weights: Array,
        spans: Array,
        levels: Sequence[float],
        beside: dict[str, Array],
    ) -> dict[tuple[str, ...], Self]:
        """Arguments are as for `summed`. `beside` is [series, ...] by name."""
        errors, hierarchy = predicted.errors, predicted.errors.hierarchy
        values = beside | {"forecast": predicted.forecast * weights @ spans.T}
        if not levels:
            return {names: cls(Tally.of(hierarchy, names, values), {}, None) for names in groupings}
        terms, load = cell_terms(errors.cells, weights, spans)
        shocks, keys = errors.shocks, hierarchy.key_names
        values |= terms | {"squares": squares(load, spans, shocks.weeks)}
        ranges = _Ranges(
            levels, spans, shocks.weeks, len(shocks.sharers), errors.shares, errors.allow_negative
        )

        def loads(names: tuple[str, ...]) -> dict[int, Tally]:
            pairs = enumerate((*names, *more) for more in (keys, *zip(shocks.levels), ()))
            return {
                n: Tally.of(hierarchy, each, {"load": load}) for n, each in pairs if set(keys) - set(each)
            }

        return {names: cls(Tally.of(hierarchy, names, values), loads(names), ranges) for names in groupings}

    def quantiles(self) -> dict[float, Array]:
        """[group, span] for each level."""
        if (ranges := self.ranges) is None:
            return {}
        found = [self.tally["squares"]] * ranges.sharers
        for sharer, pairs in self.loads.items():
            own = squares(pairs["load"], ranges.spans, ranges.weeks)
            found[sharer] = group_sums(own, self.tally.places(pairs.members))
        demand = Parts.of(self.tally.sums, np.hstack(found).swapaxes(0, 1)).demand(ranges.shares)
        values = demand.quantiles(np.reshape(ranges.levels, (-1, 1, 1)), ranges.allow_negative)
        return dict(zip(ranges.levels, values, strict=True))
