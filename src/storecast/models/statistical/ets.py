"""Holt-Winters exponential smoothing for each series, by statsmodels."""

import warnings
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from storecast.models.base import Learner, Prediction
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel

_DAMPING = 0.95
_TREND_NEEDS = 12


class Ets(Learner):
    """Additive errors and season. A series needs two full seasons for a season, and its gaps repeat the last one."""

    holds_gil: ClassVar[bool] = True
    fills_gaps: ClassVar[bool] = False

    season: int | None = Field(None, ge=1)
    """In periods; by default 7 days, 52 weeks or 12 months. 1 is no season."""
    trend: Literal["auto", "none", "damped"] = "auto"
    """`auto` fits both, and keeps the lower AICc."""

    def cost(self, panel: Panel) -> float:
        return (2 if self.trend == "auto" else 1) * (3e-3 * len(panel) + 3e-6 * panel.past.size)

    def lighter(self) -> Self:
        return self.model_copy(update={"trend": "none"}) if self.trend == "auto" else self

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        everything = np.ones_like(wanted)
        filled = SeasonalNaive(season=self.season).predict(panel, everything).values.reshape(wanted.shape)
        values = np.full(wanted.shape, np.nan)
        for row in np.flatnonzero(wanted.any(axis=1)):
            sales = filled[row, : panel.history]
            sales = sales[~np.isnan(sales)]
            if len(sales):
                values[row, panel.history :] = self._forecast(
                    sales, self.season or panel.periods.season, panel.horizon
                )
        return Prediction(values[wanted])

    def _forecast(self, sales: Array, season: int, horizon: int) -> Array:
        level, spread = sales.mean(), sales.std()
        if np.ptp(sales) == 0:
            return np.full(horizon, level)
        trends = {"auto": (False, True), "none": (False,), "damped": (True,)}[self.trend]
        season = season if len(sales) >= 2 * season else 1
        scaled = (sales - level) / spread
        fits = [_fit(scaled, season, trend) for trend in (trends if len(sales) >= _TREND_NEEDS else (False,))]
        return np.asarray(level + spread * min(fits, key=lambda fit: fit.aicc).forecast(horizon))


def _fit(sales: Array, season: int, trend: bool) -> Any:
    """Only the smoothing weights are searched for: estimating 52 starting states too is slow, and overfits."""
    with IMPORTING:
        from statsmodels.tsa.holtwinters import ExponentialSmoothing

    cycles = sales[: len(sales) // season * season].reshape(-1, season)
    shape = (cycles - cycles.mean(axis=1, keepdims=True)).mean(axis=0)
    model = ExponentialSmoothing(
        sales,
        trend="add" if trend else None,
        damped_trend=trend,
        seasonal="add" if season > 1 else None,
        seasonal_periods=season if season > 1 else None,
        initialization_method="known",
        initial_level=sales[: max(season, 4)].mean(),
        initial_trend=0.0 if trend else None,
        initial_seasonal=shape if season > 1 else None,
    )
    start = [0.2, *([0.02] if trend else []), *([0.05] if season > 1 else [])]
    # A search that stops early, or a perfect fit whose AICc is the log of 0, still gives a usable forecast.
    warnings.filterwarnings("ignore", "Optimization failed to converge")
    with np.errstate(divide="ignore"):
        return model.fit(
            damping_trend=_DAMPING if trend else None,
            start_params=start,
            use_brute=False,
            minimize_kwargs={"options": {"ftol": 1e-4}},
        )
