"""Batch sales forecasting for retail chains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storecast.errors import InputError

if TYPE_CHECKING:
    from storecast.api import backtest, forecast, forecast_tables

__all__ = ["InputError", "backtest", "forecast", "forecast_tables"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `storecast --help` does not wait for polars.
    if name in __all__:
        return getattr(import_module("storecast.api"), name)
    raise AttributeError(f"module 'storecast' has no attribute {name!r}")
