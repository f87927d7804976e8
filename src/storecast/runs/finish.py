"""The step after combining. Whatever changes a blended forecast does so here, for forecasts and backtests alike."""

import numpy as np

from storecast.combine.blend import Combiner, ModelForecast
from storecast.combine.fallback import with_fallbacks
from storecast.combine.ranges import floored
from storecast.combine.reconcile import corrections
from storecast.engine.request import forecast_cells
from storecast.panel.cut import Window
from storecast.planning.overrides import overridden


def finish(combiner: Combiner, name: str, window: Window) -> ModelForecast:
    """Ranges come last, so that they follow the final number."""
    request, state = combiner.plan.request, combiner.plan.states[window]
    settings = request.config.forecast
    rehearsed, forecast = combiner.blended(name, window)
    forecast = forecast * corrections(combiner.plan, name, window, rehearsed)
    forecast, fallback = with_fallbacks(forecast, state, request.dataset)
    forecast = np.where(state.selling, forecast * state.on_sale, 0.0)
    forecast = statistical = floored(forecast, settings.allow_negative)
    changes = None
    if request.dataset.overrides is not None and name == next(iter(request.models)):
        allowed = (state.open | state.resting) & forecast_cells(request.dataset, window)
        forecast, changes = overridden(request.dataset, window, statistical, allowed)
    errors = combiner.errors(name, window, rehearsed, statistical, forecast)
    quantiles = errors.quantiles(settings.quantiles)
    return ModelForecast(name, window, forecast, fallback, quantiles, errors, statistical, changes)
