"""A grid search: every combination of a model's options becomes a model of its own in one backtest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Self

from storecast.config import Config
from storecast.config.file import toml_value
from storecast.config.metrics import METRICS
from storecast.errors import InputError
from storecast.models.base import Learner
from storecast.models.own.loading import names_code
from storecast.models.registry import build_model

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
