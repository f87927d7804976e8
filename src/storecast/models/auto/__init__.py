"""The default model: members that differ in kind, aimed at the configured metric and weighed by their rehearsals."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from storecast.config.metrics import METRICS, MetricName
from storecast.models.auto.blending import shares
from storecast.models.base import Blend, Forecaster, Model, Partition, Prediction, State
from storecast.models.pretrained.chronos import Chronos
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

_FIRST_SHARES = np.array([0.25, 0.35, 0.4])
"""Of the structural member, its residual trees and the direct trees, until rehearsals say otherwise."""
_PRETRAINED = 0.4
"""Its first share. It errs unlike all three, and so is worth more than one of them."""


class Members(Forecaster):
    """All three in one job, since they share the decomposition and the examples."""

    members: ClassVar[int] = 3

    metric: MetricName
    examples: int = 50_000
    rounds: int = 80

    @property
    def partition(self) -> Partition:
        return "pool"

    def cost(self, panel: Panel) -> float:
        examples = min(self.examples, 3 * panel.past.size)
        return 4e-7 * panel.sales.size + 1.5e-7 * self.rounds * (examples + len(panel) * panel.horizon / 2)

    def lighter(self) -> Self:
        return self.model_copy(update={"examples": self.examples // 2, "rounds": self.rounds // 2})

    def fit(self, past: Panel) -> State:
        with IMPORTING:
            import scipy.ndimage
            import scipy.sparse  # noqa: F401

            from storecast.models.auto.learning import learn

        return learn(past, METRICS[self.metric].aim, self.examples, self.rounds, self.seed).state()

    def forecast(self, state: State, panel: Panel) -> Prediction:
        with IMPORTING:
            from storecast.models.auto.fitted import Fitted

        fitted = Fitted.of(state)
        values, drivers = fitted.members(panel)
        return Prediction(values[:, panel.open[:, panel.history :]], fitted.importance, drivers)


class Auto(Blend):
    metric: MetricName
    """By default that of [forecast]."""
    seed: int = Field(0, ge=0, lt=2**30)
    clean: bool = True
    pretrained: bool = False
    """Add Chronos-2 as a member."""
    weights: str | None = None
    revision: str = "main"
    """Of Chronos-2, as for the model `chronos`."""

    @model_validator(mode="after")
    def _pretrained_is_there(self) -> Self:
        try:
            self.parts("weekly")
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self

    @property
    def learns(self) -> Literal["pooled"]:
        return "pooled"

    @property
    def judged_by(self) -> str:
        return self.metric

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        own = Members(metric=self.metric, seed=self.seed, clean=self.clean)
        if not self.pretrained:
            return (own,)
        return own, Chronos(**self.model_dump(include={"metric", "clean", "weights", "revision"}))

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        return self.learned(forecasts, actual, weight)(forecasts)

    def learned(self, forecasts: Array, actual: Array, weight: Array) -> Callable[[Array], Array]:
        aim = METRICS[self.metric].aim
        first = np.r_[(1 - _PRETRAINED) * _FIRST_SHARES, _PRETRAINED] if self.pretrained else _FIRST_SHARES
        chosen = shares(forecasts, actual, weight, first, aim.centre == "mean")
        sold = actual[~np.isnan(actual)]
        # The median of whole units is a whole number.
        whole = aim.centre == "median" and not aim.caution and len(sold) and (sold % 1 == 0).all()
        return partial(_blended, chosen, bool(whole))


def _blended(chosen: Array, whole: bool, forecasts: Array) -> Array:
    blended = np.tensordot(chosen, forecasts, 1)
    return np.asarray(np.round(blended) if whole else blended)
