"""A grid search: every combination of a model's options becomes a model of its own in one backtest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.config.file import toml_value
from storecast.config.metrics import METRICS
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Fit, Map
from storecast.engine.plan import NeededFit, Plan
from storecast.engine.request import Request
from storecast.errors import InputError
from storecast.models.base import Learner
from storecast.models.own.loading import names_code
from storecast.models.registry import build_model
from storecast.models.shuffled import Shuffled
from storecast.panel.cut import Window
from storecast.panel.dataset import padded

MAX_CANDIDATES = 100

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Search:
    model: str
    candidates: dict[str, dict[str, Any]]
    """By name, each one's whole table of options."""
    config: Config
    """With the candidates as its models."""
    shuffled: int | None
    """The number of shuffled folds, if that diagnostic is wanted."""

    @classmethod
    def over(cls, config: Config, model: str, grid: Grid, shuffled: int | None = None) -> Self:
        """Raises InputError unless every combination is a valid model."""
        if not 1 <= (count := prod(map(len, grid.values()))) <= MAX_CANDIDATES:
            raise InputError(
                f"The grid has {count:,} combinations, and may have 1 to {MAX_CANDIDATES}. "
                "Give each option at least one value, and tune a few options at a time."
            )
        if any(map(names_code, grid.get("type", ()))):
            raise InputError("A grid cannot name code. Give that model a table of its own in the config.")
        candidates = {}
        for values in product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            options = config.models.get(model, {}) | chosen
            built = build_model(config.model_copy(update={"models": config.models | {model: options}}), model)
            if shuffled and not (isinstance(built, Learner) and built.fills_gaps):
                raise InputError(
                    f"{model} predicts only the horizon, so it has no shuffled score. Leave that out."
                )
            name = f"{model}({', '.join(f'{key} = {toml_value(value)}' for key, value in chosen.items())})"
            candidates[name] = options
        tables = config.models | {name: {"type": model, **options} for name, options in candidates.items()}
        ranges = bool(METRICS[config.forecast.metric].quantiles)
        tried = config.trying(tuple(candidates), ranges=ranges).model_copy(update={"models": tables})
        return cls(model, candidates, tried, shuffled)

    def table(self, name: str) -> str:
        """A candidate's options, as they stand in a config."""
        key = self.model if re.fullmatch(r"[A-Za-z0-9_-]+", self.model) else toml_value(self.model)
        return "\n".join(
            [f"[models.{key}]", *(f"{k} = {toml_value(v)}" for k, v in self.candidates[name].items())]
        )


def shuffled_errors(request: Request, folds: int, cache: FitCache, map_jobs: Map) -> pl.DataFrame:
    """The keys, `model` and `value`: each series' RMSE in shuffled folds of its whole history."""
    dataset, length = request.dataset, request.dataset.length
    if dataset.open is not None:
        # The answer comes back in the first period ahead, which must therefore be open.
        dataset = replace(dataset, open=padded(dataset.open[:, :length], length + 1, 1))
    models = {
        name: Shuffled(model=m, folds=folds) for name, m in request.models.items() if isinstance(m, Learner)
    }
    settings = request.config.forecast.model_copy(update={"quantiles": (), "impute": False})
    window = Window(length, 1, dataset.last_day)
    config = request.config.model_copy(update={"forecast": settings})
    plan = Plan(Request(config, dataset, dict(models), (window,)), cache)
    plan.prepare()
    map_jobs(list(plan.jobs.values()))
    tables = []
    for name, model in models.items():
        errors = np.full(len(dataset.keys), np.nan)
        for batch in plan.batches[NeededFit(model, window)]:
            errors[batch.rows] = Fit.read(batch.fit).forecast[:, 0]
        tables.append(
            dataset.keys.with_columns(model=pl.lit(name), value=pl.Series(errors, nan_to_null=True))
        )
    return pl.concat(tables)
