"""The default model: members that differ in kind, aimed at the configured metric and weighed by their rehearsals."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from storecast.config.metrics import METRICS, MetricName
from storecast.models.auto.shares import shares
from storecast.models.base import Blend, Forecaster, Model, Partition, Prediction, State
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

_FIRST_SHARES = np.array([0.25, 0.35, 0.4])
"""Of the structural member, its residual trees and the direct trees, until rehearsals say otherwise."""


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
            import scipy.ndimage  # noqa: F401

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

    @property
    def learns(self) -> Literal["pooled"]:
        return "pooled"

    @property
    def judged_by(self) -> str:
        return self.metric

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        return (Members(metric=self.metric, seed=self.seed, clean=self.clean),)

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        aim = METRICS[self.metric].aim
        chosen = shares(forecasts, actual, weight, _FIRST_SHARES, aim.centre == "mean")
        blended = np.einsum("sm,msc->sc", chosen, forecasts)
        sold = actual[~np.isnan(actual)]
        # The median of whole units is a whole number.
        whole = aim.centre == "median" and not aim.caution and len(sold) and (sold % 1 == 0).all()
        return np.asarray(np.round(blended) if whole else blended)
