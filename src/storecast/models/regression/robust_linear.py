"""`linear` under absolute loss, so that one odd period moves little."""

from typing import Self

import numpy as np
from pydantic import PositiveInt

from storecast.models.regression.linear import Linear, Terms
from storecast.numerics.arrays import Array, divide, fill, known_median
from storecast.panel.panel import Panel

# Errors under this share of the series' spread count as squares: absolute loss has no slope at 0.
_SMOOTHING = 0.05
# Absolute loss pulls no harder on a large error, so `linear`'s penalties would flatten a yearly peak.
_PENALTY = 0.1
_REHEARSAL_ITERATIONS = 3


class RobustLinear(Linear):
    iterations: PositiveInt = 12
    """Rounds of reweighted least squares."""

    def cost(self, panel: Panel) -> float:
        return 3 * self.iterations * super().cost(panel)

    def lighter(self) -> Self:
        return self.model_copy(update={"iterations": min(self.iterations, _REHEARSAL_ITERATIONS)})

    def fit_all(self, terms: Terms, sales: Array) -> Array:
        # Starting from least squares would let a huge outlier set the scale of everything.
        values = known_median(sales)[:, None]
        spread = np.abs(sales - values)
        unit = fill(known_median(np.where(spread > 0, spread, np.nan)), 1)[:, None]
        for _ in range(self.iterations):
            weight = divide(unit, np.maximum(np.abs(sales - values), _SMOOTHING * unit), 0)
            values = terms.fit(sales, weight / _PENALTY)
        return values
