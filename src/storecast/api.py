"""The Python API: frames in and frames out, with no Prefect and no output folder."""

import tempfile
from collections.abc import Callable, Mapping
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import TypeAdapter, ValidationError

from storecast.config import Config
from storecast.config.data import DataConfig
from storecast.config.forecast import BacktestConfig, ForecastConfig
from storecast.config.plan import PlanConfig
from storecast.config.section import Section
from storecast.config.service import RunConfig
from storecast.config.sums import OrdersConfig, TotalsConfig
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Map
from storecast.engine.pool import Pool
from storecast.engine.request import Request, forecast_request
from storecast.errors import InputError
from storecast.evaluation.folds import backtest_request
from storecast.panel.dataset import Dataset
from storecast.planning.load import load_planned
from storecast.runs.compute import RunTables, run_backtest, run_forecast
from storecast.settings import load_config, parse_config

Source = pl.DataFrame | pl.LazyFrame | str | Path

_TABLES: dict[str, type[Section]] = {
    "data": DataConfig,
    "forecast": ForecastConfig,
    "plan": PlanConfig,
    "backtest": BacktestConfig,
    "run": RunConfig,
    "totals": TotalsConfig,
    "orders": OrdersConfig,
}


def forecast(source: Source, *, as_of: date | str | None = None, **settings: Any) -> pl.DataFrame:
    """The first model's forecast: one row a series and date.

    `source` is the sales, as a frame or a path, or the path of a `.toml` config. `settings` are keys of the
    config's [data], [forecast], [plan], [backtest], [run], [totals] and [orders] tables; a frame may stand wherever a
    file does, and `models` may map names to their options. Bad input raises `InputError`.
    """
    return forecast_tables(source, as_of=as_of, **settings)["forecasts"]


def forecast_tables(
    source: Source, *, as_of: date | str | None = None, **settings: Any
) -> dict[str, pl.DataFrame]:
    """Like `forecast`, but all of the run's tables by name: `forecasts`, `all_models`, `totals` and so on."""
    try:
        day = None if as_of is None else TypeAdapter(date).validate_python(as_of)
    except ValidationError:
        raise InputError(f"as_of = {as_of!r} is not a date. Write it as 2024-03-31.") from None
    return _run(run_forecast, forecast_request(*_load(source, settings, forecasting=True, as_of=day), day))


def backtest(source: Source, **settings: Any) -> dict[str, pl.DataFrame]:
    """A backtest's tables by name: `forecasts`, `scores`, `leaderboard` and so on. Arguments as for `forecast`."""
    return _run(run_backtest, backtest_request(*_load(source, settings)))


def _run(run: Callable[[Request, FitCache, Map], RunTables], request: Request) -> dict[str, pl.DataFrame]:
    settings = request.config.run
    with (
        tempfile.TemporaryDirectory() as scratch,
        FitCache(settings.work or scratch) as cache,
        Pool(settings) as pool,
    ):
        return run(request, cache, pool.map).tables


def _load(
    source: Source, settings: dict[str, Any], forecasting: bool = False, as_of: date | None = None
) -> tuple[Config, Dataset]:
    frames: dict[str, pl.DataFrame] = {}
    if isinstance(source, str | Path) and Path(source).suffix == ".toml":
        config = load_config(source, _as_tables(settings, frames))
    elif isinstance(source, Source):
        if "horizon" in settings:
            settings = {"exact_horizon": True, **settings}
        elif forecasting and settings.get("future") is not None:
            settings = {"horizon": 1, **settings}  # The length of `future` replaces it.
        config = parse_config(_as_tables({"sales": source, **settings}, frames))
    else:
        raise InputError(
            "The sales must be a polars frame or a path. polars.from_pandas converts a pandas frame."
        )
    return config, load_planned(config, frames, as_of)


def _as_tables(settings: dict[str, Any], frames: dict[str, pl.DataFrame]) -> dict[str, dict[str, Any]]:
    homes = {key: table for table, section in _TABLES.items() for key in section.model_fields}
    tables: dict[str, dict[str, Any]] = {}
    if isinstance(options := settings.get("models"), Mapping):
        tables["models"], settings = dict(options), settings | {"models": list(options)}
    for key, value in settings.items():
        if key not in homes:
            close = get_close_matches(key, homes, n=1)
            raise InputError(f"{key} is not a setting." + (f" Did you mean {close[0]!r}?" if close else ""))
        tables.setdefault(homes[key], {})[key] = _plain(value, key, frames)
    return tables


def _plain(value: Any, name: str, frames: dict[str, pl.DataFrame]) -> Any:
    """`value` as a config would hold it; each frame in it goes to `frames` and leaves its address."""
    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        frames[f"frame://{name}"] = value.lazy().collect()
        return f"frame://{name}"
    if isinstance(value, Mapping):
        return {key: _plain(inner, f"{name}/{key}", frames) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, f"{name}/{place}", frames) for place, inner in enumerate(value)]
    return str(value.absolute()) if isinstance(value, Path) else value
