"""Support vector regression for each series, with features and target standardised."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from storecast.models.regression.base import Regression
from storecast.numerics.arrays import Array
from storecast.numerics.components import standardise
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel


class Svm(Regression):
    kernel: Literal["rbf", "linear", "polynomial"] = "rbf"
    c: PositiveFloat = 100.0
    """The cost of an error."""
    gamma: PositiveFloat = 0.001
    """Scales the features' products or distances, in every kernel."""
    degree: PositiveInt = Field(3, le=10)
    epsilon: NonNegativeFloat = 0.1
    """Errors under this many standard deviations cost nothing."""
    pca: NonNegativeInt = 100
    periods: PositiveInt = 1100
    """Learn from at most this many, the latest: time grows with their square or more."""

    def cost(self, panel: Panel) -> float:
        rows = np.minimum((~np.isnan(panel.past)).sum(axis=1), self.periods)
        return float((1e-3 + 1e-7 * rows**2 * max(1, self.c * self.gamma * 10) ** 0.3).sum())

    def lighter(self) -> Self:
        """Repeats that differ in the tenth they leave out share one rehearsal."""
        return self.model_copy(update={"leave_out": None})

    def fit_table(self, train: Array, target: Array, new: Array) -> Array:
        return super().fit_table(train[-self.periods :], target[-self.periods :], new)

    def regress(self, train: Array, target: Array, new: Array) -> Array:
        with IMPORTING:
            from sklearn.svm import SVR

        if not self.pca:
            train, new = standardise(train, new)
        level, spread = target.mean(), target.std()
        # One matrix product gives the kernel several times faster than libsvm's own loops.
        machine = SVR(kernel="precomputed", C=self.c, epsilon=self.epsilon)
        machine.fit(self._kernel(train, train), (target - level) / spread)
        return np.asarray(level + spread * machine.predict(self._kernel(new, train)))

    def _kernel(self, left: Array, right: Array) -> Array:
        products: Array = self.gamma * (left @ right.T)
        if self.kernel == "rbf":
            lengths = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1)
            return np.asarray(np.exp(2 * products - self.gamma * lengths))
        return products if self.kernel == "linear" else (1 + products) ** self.degree
