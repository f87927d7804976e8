"""The shapes that a group shares, split into season and level by STL, with the level smoothed."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from storecast.models.base import Learner, Partition, Prediction
from storecast.models.christmas import shift_christmas
from storecast.numerics.arrays import Array, carry_forward, fill
from storecast.numerics.imports import IMPORTING
from storecast.numerics.low_rank import low_rank, members
from storecast.panel.panel import Panel

_ALPHAS = np.array([0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9])


class SvdStl(Learner):
    holds_gil: ClassVar[bool] = True
    fills_gaps: ClassVar[bool] = False

    components: PositiveInt = 12
    season: int | None = Field(None, ge=2)
    """In periods; by default 7 days, 52 weeks or 12 months."""
    christmas_shift: bool = True
    """Acts on weekly data only."""

    @property
    def partition(self) -> Partition:
        return "group"

    def cost(self, panel: Panel) -> float:
        shapes = np.minimum(np.bincount(panel.group), self.components).sum()
        return float(panel.history * (8e-6 * shapes + 2e-7 * len(panel)))

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        season = self.season or panel.periods.season
        seasonal, adjusted = np.zeros(wanted.shape), np.empty(panel.past.shape)
        for rows in members(panel.group):
            fit = low_rank(_bridged(panel.past[rows], season), self.components)
            # STL is linear, so a few shapes are decomposed in place of every series.
            shapes = np.array([_seasonal(shape, season, panel.width) for shape in fit.shapes])
            seasonal[rows] = fit.loadings @ shapes.reshape(-1, panel.width)
            adjusted[rows] = fit.values - seasonal[rows, : panel.history]
        adjusted[np.isnan(panel.past)] = np.nan
        values = seasonal + _smoothed_level(adjusted)[:, None]
        if self.christmas_shift and panel.periods.frequency == "weekly" and season == panel.periods.year:
            values = shift_christmas(panel, values, by_week_number=False)
        return Prediction(values[wanted])


def _bridged(sales: Array, season: int) -> Array:
    """A period that no series of the group knows repeats the one a season before, or else the one before it."""
    sales = sales.copy()
    for period in np.flatnonzero(np.isnan(sales).all(axis=0)).tolist():
        sales[:, period] = sales[:, period - season if period >= season else max(period - 1, 0)]
    return sales


def _seasonal(shape: Array, season: int, width: int) -> Array:
    """[width] the seasonal part, with its last cycle repeated. Less than one cycle has none."""
    with IMPORTING:
        from statsmodels.tsa.seasonal import STL

    if len(shape) <= season:
        return np.zeros(width)
    part = STL(shape, period=season, seasonal_deg=0).fit(inner_iter=2).seasonal
    return np.concatenate([part, np.resize(part[-season:], width - len(part))])


def _smoothed_level(values: Array) -> Array:
    """[series] simple exponential smoothing, each series at the weight with its least one-step error."""
    level = np.tile(carry_forward(values[:, ::-1])[:, -1], (len(_ALPHAS), 1))
    loss = np.zeros_like(level)
    for column in values.T:
        error = fill(column - level)
        loss += error**2
        level += _ALPHAS[:, None] * error
    return np.asarray(level[loss.argmin(axis=0), np.arange(len(values))])
