"""What the models that regress sales on the calendar and the known columns have in common."""

from abc import abstractmethod

import numpy as np
from pydantic import NonNegativeInt

from storecast.config.section import Names
from storecast.features.design import Design, dummy_design
from storecast.models.base import Prediction
from storecast.models.columns import NamesColumns, pick
from storecast.numerics.arrays import Array, known_mean
from storecast.numerics.components import principal_components
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel


class Regression(NamesColumns):
    """Fits one table for each series: a row for each known period, a column for each feature."""

    known: Names | None = None
    """The known columns to use; by default all."""
    holiday: bool = False
    """Use the holiday flag too."""
    pca: NonNegativeInt = 0
    """First cut the features to at most this many principal components; 0 leaves them as they are."""

    @property
    def named(self) -> tuple[str, ...]:
        return self.known or ()

    @abstractmethod
    def regress(self, train: Array, target: Array, new: Array) -> Array:
        """Predict the rows of `new`. Neither `target` nor any column of `train` is constant."""

    def design(self, panel: Panel) -> Design:
        return dummy_design(panel, self.columns(panel))

    def columns(self, panel: Panel) -> dict[str, Column]:
        chosen = panel.known if self.known is None else pick(panel, self.known)
        return chosen | ({"holiday flag": Column(panel.holiday.astype(np.float32))} if self.holiday else {})

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        design = self.design(panel)
        values = np.full(wanted.shape, np.nan)
        for row in np.flatnonzero(wanted.any(axis=1)).tolist():
            seen, asked = np.flatnonzero(~np.isnan(panel.sales[row])), np.flatnonzero(wanted[row])
            target = panel.sales[row, seen]
            values[row, asked] = self.fit_table(design.table(row, seen), target, design.table(row, asked))
        return Prediction(values[wanted])

    def fit_table(self, train: Array, target: Array, new: Array) -> Array:
        # Dropping constant columns also drops the levels that only other series of the batch have.
        varies = (train != train[:1]).any(axis=0)
        if not varies.any() or np.ptp(target) == 0:
            return np.full(len(new), known_mean(target))
        train, new = train[:, varies], new[:, varies]
        if self.pca:
            train, new = principal_components(train, new, self.pca)
        return self.regress(train, target, new)
