"""Forests and support vector machines for each series, combined."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from storecast.models.base import Blend, Model
from storecast.models.blends.ensemble import Ensemble, combined
from storecast.models.regression.random_forest import RandomForest
from storecast.models.regression.svm import Svm
from storecast.numerics.arrays import Array
from storecast.panel.periods import Frequency


class ForestSvm(Blend):
    recipe: Literal["full", "simple"] = "full"
    """`full`: the median of all forests and SVMs. `simple`: the mean of the forests' median and one SVM a cost."""
    forests: int = Field(9, ge=1, le=100)
    trees: PositiveInt = 200
    svms: int = Field(10, ge=1, le=10)
    """At each cost. Each leaves out another tenth of the history."""
    costs: tuple[PositiveFloat, ...] = Field((100.0, 1000.0), min_length=1)

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        forests = Ensemble(members=(RandomForest(trees=self.trees),), repeats=self.forests, rule="median")
        machines = tuple(Svm(c=cost) for cost in self.costs)
        if self.recipe == "simple":
            return (forests, *machines)
        repeated = Ensemble(members=machines, repeats=self.svms, vary="rows")
        return (*forests.parts(frequency), *repeated.parts(frequency))

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        return combined(forecasts, "median" if self.recipe == "full" else "mean")
