"""The models by name, and how a config's `[models.NAME]` tables become models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from storecast.models.base import Model

# Each lives in the module of its name.
MODELS = {
    "auto": "Auto",
    "naive": "Naive",
    "seasonal_naive": "SeasonalNaive",
    "mean": "Mean",
    "median": "Median",
    "linear": "Linear",
    "svd_linear": "SvdLinear",
    "robust_linear": "RobustLinear",
    "trend_profile": "TrendProfile",
    "random_forest": "RandomForest",
    "svm": "Svm",
    "mlp": "Mlp",
    "lightgbm": "Lightgbm",
    "ets": "Ets",
    "svd_stl": "SvdStl",
    "croston": "Croston",
    "forest_svm": "ForestSvm",
    "ensemble": "Ensemble",
}


def model_class(kind: str) -> type[Model]:
    found: type[Model] = getattr(import_module(f"storecast.models.{kind}"), MODELS[kind])
    return found


@dataclass(frozen=True)
class Catalogue:
    """The models that one config can name. A model's validators get it as their context, to look up members."""

    tables: Mapping[str, Mapping[str, Any]]
    metric: str
    within: tuple[str, ...] = ()

    def build(self, name: str) -> Model:
        """Raises ValueError for an unknown name, and pydantic's ValidationError for bad options."""
        if name in self.within:
            raise ValueError(f"model {name!r} contains itself")
        options = dict(self.tables.get(name, {}))
        kind = str(options.pop("type", name))
        if kind not in MODELS:
            close = get_close_matches(kind, [*MODELS, *(set(self.tables) - {kind})], n=1)
            raise ValueError(
                f"unknown model {kind!r}."
                + (f" Did you mean {close[0]!r}?" if close else "")
                + f' Use one of {", ".join(MODELS)}, or give [models.{name}] one of them as its type = "..."'
            )
        built = model_class(kind)
        if "metric" in built.model_fields:
            options.setdefault("metric", self.metric)
        return built.model_validate(options, context=replace(self, within=(*self.within, name)))
