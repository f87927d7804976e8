"""The distribution of any weighted sum of a forecast's cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storecast.combine.blend import ModelForecast
from storecast.numerics.arrays import Array, group_sums


@dataclass(frozen=True)
class Sums:
    """Matrices are [group, span]."""

    forecast: Array
    """The sum of the point forecast."""
    mean: Array
    """Expected demand, which is more than `forecast` where that is the median of a slow seller."""
    quantiles: Array
    """[level, group, span]."""


def summed(
    predicted: ModelForecast,
    groups: Array | None = None,
    weights: Array | float = 1.0,
    spans: Array | None = None,
    levels: Sequence[float] | Array = (),
) -> Sums:
    """For each group and span, the sum over its series and the leads of demand × weight × the span's share.

    `groups` is [series] codes from 0; by default each series stands alone. `weights` is [lead] or [series, lead],
    the share of each period that counts. `spans` is [span, lead]; by default one span takes in every lead.
    `levels` is [level] or [level, group].
    """
    errors, shape = predicted.errors, predicted.forecast.shape
    shares = np.ones((1, shape[1])) if spans is None else np.asarray(spans, float)
    codes = np.arange(shape[0]) if groups is None else groups
    counted = np.broadcast_to(np.asarray(weights, float), shape)
    forecast, mean = (
        group_sums(each * counted @ shares.T, codes) for each in (predicted.forecast, errors.mean)
    )
    if not len(asked := np.asarray(levels, float)):
        return Sums(forecast, mean, np.zeros((0, *forecast.shape)))
    demand = errors.sums(codes, counted, shares)
    return Sums(forecast, mean, demand.quantiles(asked.reshape(len(asked), -1, 1), errors.allow_negative))
