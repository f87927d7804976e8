"""The last known value."""

from typing import Literal

from storecast.models.base import Learner, Prediction
from storecast.numerics.arrays import Array, carry_forward, fill
from storecast.panel.panel import Panel


class Naive(Learner):
    missing: Literal["skip", "zero"] = "skip"
    """Whether an unknown cell is passed over or read as 0."""

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        sales = panel.sales.copy()
        if self.missing == "zero":
            past = slice(panel.history)
            sales[:, past] = fill(panel.past)
            sales[wanted] = float("nan")
        return Prediction(carry_forward(sales)[wanted])
