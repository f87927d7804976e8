"""Shuffled k-fold cross-validation. It flatters, since the neighbours of a hidden period stay in view."""

from dataclasses import replace

import numpy as np

from storecast.models.base import Learner, Partition, Prediction
from storecast.numerics.arrays import Array, known_mean
from storecast.panel.panel import Panel


class Shuffled(Learner):
    """Answers every wanted cell with its series' RMSE. Posing as a model gets it batches, workers and stored fits."""

    model: Learner
    folds: int

    @property
    def holds_gil(self) -> bool:  # type: ignore[override]
        return self.model.holds_gil

    @property
    def partition(self) -> Partition:
        return self.model.partition

    def cost(self, panel: Panel) -> float:
        return self.folds * self.model.cost(panel)

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        fold = np.random.default_rng(self.seed).permutation(panel.width) % self.folds
        errors = np.full(wanted.shape, np.nan)
        for number in range(self.folds):
            hidden = (fold == number) & ~np.isnan(panel.sales)
            if hidden.any():
                rest = replace(panel, sales=np.where(hidden, np.nan, panel.sales))
                errors[hidden] = self.model.predict(rest, hidden).values - panel.sales[hidden]
        return Prediction(np.repeat(np.sqrt(known_mean(errors**2)), wanted.sum(axis=1)))
