"""From a call's arguments to a config and a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from storecast.api.frames import Frame, Frames, is_frame
from storecast.config import Config
from storecast.config.data import DataConfig
from storecast.config.forecast import BacktestConfig, ForecastConfig
from storecast.config.plan import PlanConfig
from storecast.config.section import Section
from storecast.config.service import RunConfig
from storecast.config.sums import OrdersConfig, TotalsConfig
from storecast.errors import InputError
from storecast.panel.dataset import Dataset
from storecast.planning.load import load_planned
from storecast.settings import load_config, parse_config

Source = Frame | str | Path

_TABLES: dict[str, type[Section]] = {
    "data": DataConfig,
    "forecast": ForecastConfig,
    "plan": PlanConfig,
    "backtest": BacktestConfig,
    "run": RunConfig,
    "totals": TotalsConfig,
    "orders": OrdersConfig,
}
_USUAL_COLUMNS = {"keys": "unique_id", "date": "ds", "target": "y"}


@dataclass(frozen=True)
class Loaded:
    config: Config
    dataset: Dataset
    frames: Frames


def load(
    source: Source, settings: dict[str, Any], forecasting: bool = False, as_of: date | None = None
) -> Loaded:
    frames = Frames()
    if isinstance(source, str | Path) and Path(source).suffix == ".toml":
        config = load_config(source, _as_tables(settings, frames))
    elif is_frame(source) or isinstance(source, str | Path | Mapping):
        if "horizon" in settings:
            settings = {"exact_horizon": True, **settings}
        elif forecasting and settings.get("future") is not None:
            settings = {"horizon": 1, **settings}  # The length of `future` replaces it.
        tables = _as_tables({"sales": source, **settings}, frames)
        if is_frame(source) and set(_USUAL_COLUMNS.values()) <= set(frames.polars["frame://sales"].columns):
            tables["data"] = _USUAL_COLUMNS | tables["data"]
        config = parse_config(tables)
    else:
        raise InputError(
            f"The sales must be a pandas or polars frame, or a path, not {type(source).__name__}."
        )
    return Loaded(config, load_planned(config, frames.polars, as_of), frames)


def _as_tables(settings: dict[str, Any], frames: Frames) -> dict[str, dict[str, Any]]:
    homes = {key: table for table, section in _TABLES.items() for key in section.model_fields}
    tables: dict[str, dict[str, Any]] = {}
    if isinstance(models := settings.get("models"), Mapping):
        tables["models"] = {name: _options(model) for name, model in models.items()}
        settings = settings | {"models": list(models)}
    elif not all(
        isinstance(x, str | None) for x in (models if isinstance(models, list | tuple) else [models])
    ):
        raise InputError('Give a model of your own a name: models={"mine": model, "auto": {}}.')
    for key, value in settings.items():
        if key not in homes:
            close = get_close_matches(key, homes, n=1)
            raise InputError(f"{key} is not a setting." + (f" Did you mean {close[0]!r}?" if close else ""))
        tables.setdefault(homes[key], {})[key] = frames.plain(value, key)
    return tables


def _options(model: object) -> dict[str, Any]:
    if isinstance(model, Mapping):
        return {
            key: str(value.absolute()) if isinstance(value, Path) else value for key, value in model.items()
        }
    return {} if model is None else {"type": model}
