"""The distribution of any weighted sum of a forecast's cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storecast.combine.blend import ModelForecast
from storecast.numerics.arrays import Array, group_sums

_COMMON = 0.1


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

    `groups` is [series] codes from 0; by default each series stands alone. `weights` is [lead] or
    [series, lead]. `spans` is [span, lead]; by default one span takes in every lead. `levels` is [level] or
    [level, group].
    """
    from scipy.special import ndtri

    shares = np.ones((1, predicted.window.horizon)) if spans is None else np.asarray(spans, float)

    def add(values: Array, power: int = 1) -> Array:
        by_span = (values * weights) ** power @ shares.T**power
        return np.asarray(by_span if groups is None else group_sums(by_span, groups))

    forecast = add(predicted.forecast)
    spread = predicted.errors.spread if predicted.errors else np.sqrt(np.abs(predicted.forecast))
    deviation = np.sqrt((1 - _COMMON) * add(spread, 2) + _COMMON * add(spread) ** 2)
    scores = ndtri(np.asarray(levels, float))
    scores = scores[:, None, None] if scores.ndim == 1 else scores[:, :, None]
    return Sums(forecast, forecast, np.maximum(forecast + scores * deviation, np.minimum(forecast, 0)))
