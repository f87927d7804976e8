"""Croston's method and its two corrections, for demand that is mostly zero."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from storecast.models.base import Learner, Prediction
from storecast.numerics.arrays import Array, divide
from storecast.panel.panel import Panel


class Croston(Learner):
    """The smoothed size of a sale, times how often one happens. Unknown periods are passed over."""

    fills_gaps: ClassVar[bool] = False

    method: Literal["classic", "sba", "tsb"] = "classic"
    alpha: float = Field(0.1, gt=0, lt=1)
    """Smoothing of the sizes."""
    beta: float = Field(0.1, gt=0, lt=1)
    """Smoothing of the intervals between sales, or for `tsb` of the chance of one."""

    def cost(self, panel: Panel) -> float:
        return 2e-8 * panel.sales.size

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        seen = ~np.isnan(panel.past)
        lengths = np.count_nonzero(seen, axis=1)
        sales = panel.past[seen]
        sold = np.flatnonzero(sales > 0)
        starts = np.r_[0, np.cumsum(lengths)]
        counts = np.diff(np.searchsorted(sold, starts))
        size = _smoothed(sales[sold], counts, self.alpha)
        if self.method == "tsb":
            rate = size * _smoothed(sales > 0, lengths, self.beta)
        else:
            intervals = sold - np.maximum(np.r_[-1, sold][:-1], np.repeat(starts[:-1] - 1, counts))
            rate = divide(size, _smoothed(intervals, counts, self.beta), 0)
            rate *= 1 - self.beta / 2 if self.method == "sba" else 1
        return Prediction(np.repeat(rate, np.count_nonzero(wanted, axis=1)))


def _smoothed(values: Array, counts: Array, alpha: float) -> Array:
    """The last exponentially smoothed level of each run of `counts` values, started at its first; 0 if empty."""
    ends = np.cumsum(counts)
    firsts = (ends - counts)[counts > 0]
    age = np.repeat(ends - 1, counts) - np.arange(len(values))
    terms = (alpha * (1 - alpha) ** np.arange(counts.max(initial=0)))[age] * values
    terms[firsts] /= alpha
    levels = np.zeros(len(counts))
    levels[counts > 0] = np.add.reduceat(terms, firsts)
    return levels
