"""Batch sales forecasting for retail chains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storecast.errors import InputError

if TYPE_CHECKING:
    from storecast.api import backtest, forecast, forecast_tables, plot, tune
    from storecast.models.base import Learner, Prediction
    from storecast.panel.panel import Panel

__all__ = [
    "InputError",
    "Learner",
    "Panel",
    "Prediction",
    "backtest",
    "forecast",
    "forecast_tables",
    "plot",
    "tune",
]

_HOMES = {"Learner": "models.base", "Prediction": "models.base", "Panel": "panel.panel"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `storecast --help` does not wait for polars.
    if name in __all__:
        return getattr(import_module(f"storecast.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'storecast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
