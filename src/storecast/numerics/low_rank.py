"""The few shapes that the series of a group share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from storecast.numerics.arrays import Array, fill, known_mean
from storecast.numerics.components import leading_axes

_COMPLETIONS = 2


@dataclass(frozen=True)
class LowRank:
    """A [series, period] matrix as `level + loadings @ shapes`."""

    level: Array
    loadings: Array
    shapes: Array

    @property
    def values(self) -> Array:
        return np.asarray(self.level + self.loadings @ self.shapes)


def members(groups: Array) -> Iterator[Array]:
    """The rows of each group."""
    order = np.argsort(groups, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def low_rank(sales: Array, components: int) -> LowRank:
    """The centred series cut to `components` shapes. Unknown cells are completed from the fit itself."""
    unknown = np.isnan(sales)
    level = fill(known_mean(sales))[:, None]
    centred = np.where(unknown, 0, sales - level)
    axes = leading_axes(centred, components)
    for _ in range(_COMPLETIONS if unknown.any() else 0):
        np.copyto(centred, centred @ axes @ axes.T, where=unknown)
    return LowRank(level, centred @ axes, axes.T)
