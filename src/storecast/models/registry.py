"""The models by name, and how a config's `[models.NAME]` tables become models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from storecast.config.file import Config, explain
from storecast.errors import InputError
from storecast.models.base import Model
from storecast.models.own.loading import names_code, own_learner
from storecast.numerics import boosting

MODELS = {
    "auto": "auto:Auto",
    "naive": "baselines.naive:Naive",
    "seasonal_naive": "baselines.seasonal_naive:SeasonalNaive",
    "mean": "baselines.mean:Mean",
    "median": "baselines.median:Median",
    "linear": "regression.linear:Linear",
    "svd_linear": "regression.svd_linear:SvdLinear",
    "robust_linear": "regression.robust_linear:RobustLinear",
    "trend_profile": "regression.trend_profile:TrendProfile",
    "random_forest": "regression.random_forest:RandomForest",
    "svm": "regression.svm:Svm",
    "mlp": "regression.mlp:Mlp",
    "lightgbm": "regression.lightgbm:Lightgbm",
    "ets": "statistical.ets:Ets",
    "svd_stl": "statistical.svd_stl:SvdStl",
    "croston": "statistical.croston:Croston",
    "chronos": "pretrained.chronos:Chronos",
    "forest_svm": "blends.forest_svm:ForestSvm",
    "ensemble": "blends.ensemble:Ensemble",
}
_USE_LIGHTGBM = ("auto", "lightgbm")


def model_class(kind: str) -> type[Model]:
    found: type[Model] = resolve_name(f"storecast.models.{MODELS[kind]}")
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
        built, options = self.resolve(name)
        if "metric" in built.model_fields:
            options.setdefault("metric", self.metric)
        return built.model_validate(options, context=replace(self, within=(*self.within, name)))

    def resolve(self, name: str) -> tuple[type[Model], dict[str, Any]]:
        """The class and its options. Only a table's `type` can name code: a name may come from a form."""
        options = dict(self.tables.get(name, {}))
        typed, kind = "type" in options, options.pop("type", name)
        if typed and names_code(kind):
            try:
                return own_learner(kind, options)
            except ValueError as error:
                raise ValueError(f"[models.{name}] {str(error).rstrip('.')}") from None
        if kind not in MODELS:
            close = get_close_matches(kind, [*MODELS, *(set(self.tables) - {kind})], n=1)
            raise ValueError(
                f"unknown model {kind!r}."
                + (f" Did you mean {close[0]!r}?" if close else "")
                + f' Use one of {", ".join(MODELS)}, or give [models.{name}] one of them as its type = "...", '
                + 'or "package.module:Class" for a model of your own'
            )
        if kind in _USE_LIGHTGBM:
            boosting.library()
        return model_class(kind), options


def build_model(config: Config, name: str) -> Model:
    catalogue = Catalogue(config.models, config.forecast.metric)
    try:
        return catalogue.build(name)
    except ValidationError as error:
        raise InputError(explain(error, catalogue.resolve(name)[0], name)) from None
    except ValueError as error:
        raise InputError(f"{error}.") from None
