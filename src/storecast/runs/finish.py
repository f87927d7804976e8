"""The step after combining. Whatever changes a blended forecast does so here, for forecasts and backtests alike."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from storecast.combine.blend import Combiner, Lessons, ModelForecast
from storecast.combine.fallback import with_fallbacks
from storecast.combine.ranges import floored
from storecast.engine.plan import Plan
from storecast.engine.request import forecast_cells
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window
from storecast.planning.overrides import claim_sums, overridden
from storecast.shards.tally import Tally


@dataclass(frozen=True)
class Guidance:
    """What a shard must know of the rest of the chain to finish its forecasts."""

    shared: tuple[str, ...]
    """See `covariance.shared_levels`."""
    lessons: Lessons | None = None
    corrections: dict[tuple[str, Window], Tally] = field(default_factory=dict)
    claimed: pl.DataFrame | None = None
    """Every shard's `claim_sums`."""

    def combiner(self, plan: Plan) -> Combiner:
        return Combiner(plan, self.lessons, self.shared)


def finish(combiner: Combiner, guidance: Guidance, name: str, window: Window) -> ModelForecast:
    """Ranges come last, so that they follow the final number."""
    plan = combiner.plan
    rehearsed, statistical, fallback = _statistical(combiner, guidance, name, window)
    forecast, changes = statistical, None
    if guidance.claimed is not None and name == next(iter(plan.models)):
        allowed = _allowed(plan, window)
        forecast, changes = overridden(plan.request.dataset, window, statistical, allowed, guidance.claimed)
    errors = combiner.errors(name, window, rehearsed, statistical, forecast)
    quantiles = errors.quantiles(plan.quantiles(name))
    return ModelForecast(name, window, forecast, fallback, quantiles, errors, statistical, changes)


def claimed(plan: Plan, guidance: Guidance) -> pl.DataFrame:
    """What the overrides cover of the published model's forecast."""
    (window,), name = plan.request.windows, next(iter(plan.models))
    _, statistical, _ = _statistical(guidance.combiner(plan), guidance, name, window)
    return claim_sums(plan.request.dataset, window, statistical, _allowed(plan, window))


def _statistical(
    combiner: Combiner, guidance: Guidance, name: str, window: Window
) -> tuple[Array, Array, Array]:
    """The rehearsals, the forecast, and its fallbacks."""
    request, state = combiner.plan.request, combiner.plan.states[window]
    rehearsed, forecast = combiner.blended(name, window)
    if correction := guidance.corrections.get((name, window)):
        forecast = forecast * correction["factor"][correction.places(request.dataset.hierarchy)]
    forecast, fallback = with_fallbacks(forecast, state, request.dataset)
    forecast = np.where(state.selling, forecast * state.on_sale, 0.0)
    return rehearsed, floored(forecast, request.config.forecast.allow_negative), fallback


def _allowed(plan: Plan, window: Window) -> Array:
    state = plan.states[window]
    return np.asarray((state.open | state.resting) & forecast_cells(plan.request.dataset, window))
