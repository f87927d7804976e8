"""The whole config, and messages that say what is wrong with one."""

import json
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, ValidationError

from storecast.config.data import DataConfig
from storecast.config.forecast import BacktestConfig, ForecastConfig
from storecast.config.plan import PlanConfig
from storecast.config.presentation import ExportConfig, ReportConfig
from storecast.config.publish import PublishConfig
from storecast.config.section import Section
from storecast.config.service import GateConfig, OutputConfig, RunConfig, ScheduleConfig
from storecast.config.sums import OrdersConfig, TotalsConfig
from storecast.errors import InputError
from storecast.passwords import hidden


class Config(Section):
    data: DataConfig
    forecast: ForecastConfig
    plan: PlanConfig = Field(default_factory=PlanConfig)
    totals: TotalsConfig = Field(default_factory=TotalsConfig)
    orders: OrdersConfig = Field(default_factory=OrdersConfig)
    backtest: BacktestConfig = Field(default_factory=BacktestConfig)
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)
    output: OutputConfig
    publish: PublishConfig = Field(default_factory=PublishConfig)
    run: RunConfig = Field(default_factory=RunConfig)
    schedule: ScheduleConfig = Field(default_factory=ScheduleConfig)
    gate: GateConfig = Field(default_factory=GateConfig)
    report: ReportConfig = Field(default_factory=ReportConfig)
    export: ExportConfig = Field(default_factory=ExportConfig)

    def trying(self, models: tuple[str, ...], *, ranges: bool) -> Self:
        """For a run that only compares forecasts. It makes no orders, which would need ranges."""
        forecast = self.forecast.model_copy(update={"models": models} | ({} if ranges else {"quantiles": ()}))
        return self.model_copy(update={"forecast": forecast, "orders": OrdersConfig()})


Changes = Mapping[str, Mapping[str, Any]]


def read_tables(path: Path, changes: Changes | None = None) -> dict[str, Any]:
    """Read a TOML file. `changes` replaces settings, table by table; a None leaves its setting as it is.

    A horizon among them is exact.
    """
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: cannot read this config ({error.strerror}). Check the path, or write one with "
            "`storecast init FILE`."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: a config must be TOML text, saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Text needs quotes, and a path with backslashes single ones."
        ) from None
    for table, settings in (changes or {}).items():
        given = {key: value for key, value in settings.items() if value is not None}
        if table == "forecast" and "horizon" in given:
            given.setdefault("exact_horizon", True)
        if isinstance(tables.setdefault(table, {}), dict):
            tables[table] |= given
    return tables


def validate_tables(tables: Mapping[str, Any], folder: Path | None = None) -> Config:
    """Relative paths start from `folder`. The models' options are left to the models."""
    try:
        return Config.model_validate(
            {"data": {}, "forecast": {}, "output": {}, **tables}, context={"folder": folder}
        )
    except ValidationError as error:
        raise InputError(explain(error, Config)) from None


def explain(error: ValidationError, root: type[BaseModel], model: str | None = None) -> str:
    lines = []
    for problem in error.errors():
        path = [str(part) for part in problem["loc"] if not isinstance(part, int)]
        names = ["models", model, *path] if model else path
        where = f"[{'.'.join(names[:-1])}] {names[-1]}" if len(names) > 1 else "".join(names)
        if problem["type"] == "extra_forbidden":
            allowed = _keys_at(root, path[:-1])
            close = get_close_matches(path[-1], allowed, n=1)
            fix = (
                f"Did you mean {close[0]!r}?" if close else f"Remove it, or use one of {', '.join(allowed)}."
            )
            lines.append(f"{where} is not a known key. {fix}")
        elif problem["type"] == "missing":
            lines.append(f"{where} is required. Add it.")
        elif problem["type"] == "value_error":
            lines.append(f"{where}: {problem['msg'].removeprefix('Value error, ')}.")
        else:
            lines.append(f"{where} = {hidden(repr(problem['input']))}: {problem['msg']}.")
    return "\n".join(lines)


def _keys_at(section: type[BaseModel], path: list[str]) -> list[str]:
    for name in path:
        declared = section.model_fields[name].annotation if name in section.model_fields else None
        for inner in (declared, *get_args(declared)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                section = inner
    return list(section.model_fields)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items()) + " }"
        )
    # Numbers, flags, text and lists of them are written alike in JSON and TOML, but for the delete character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
