"""The value one season earlier: last week for days, last year for weeks and months."""

import numpy as np
from pydantic import PositiveInt

from storecast.models.base import Learner, Prediction
from storecast.numerics.arrays import Array, carry_forward, fill
from storecast.panel.panel import Panel


class SeasonalNaive(Learner):
    """Where that value is unknown it goes back whole seasons, and with none known it takes the last value."""

    season: PositiveInt | None = None
    """In periods; by default 7 days, 52 weeks or 12 months."""

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        season = self.season or panel.periods.season
        sales = panel.sales.copy()
        for start in range(season, panel.width, season):
            block = sales[:, start : start + season]
            np.copyto(block, sales[:, start - season :][:, : block.shape[1]], where=np.isnan(block))
        values = sales[wanted]
        if np.isnan(values).any():
            values = fill(values, carry_forward(panel.sales)[wanted])
        return Prediction(values)
