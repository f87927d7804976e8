"""A neural network with one small hidden layer for each series."""

import warnings
from typing import ClassVar, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from storecast.models.regression.base import Regression
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel

_REHEARSAL_ITERATIONS = 25


class Mlp(Regression):
    holds_gil: ClassVar[bool] = True

    hidden: PositiveInt = 8
    decay: NonNegativeFloat = 3.0
    """The penalty on squared weights."""
    iterations: PositiveInt = 100

    def cost(self, panel: Panel) -> float:
        return float(self.iterations * (1.5e-4 * len(panel) + 3e-8 * self.hidden * panel.past.size))

    def lighter(self) -> Self:
        return self.model_copy(update={"iterations": min(self.iterations, _REHEARSAL_ITERATIONS)})

    def regress(self, train: Array, target: Array, new: Array) -> Array:
        with IMPORTING:
            from sklearn.exceptions import ConvergenceWarning
            from sklearn.neural_network import MLPRegressor

        level, spread = target.mean(), target.std()
        network = MLPRegressor(
            hidden_layer_sizes=(self.hidden,),
            activation="tanh",
            solver="lbfgs",
            alpha=self.decay,
            max_iter=self.iterations,
            random_state=self.seed,
        )
        # Stopping at `iterations` is meant.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.neural_network")
        network.fit(train, (target - level) / spread)
        return np.asarray(level + spread * network.predict(new))
