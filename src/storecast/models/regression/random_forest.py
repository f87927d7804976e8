"""A random forest for each series, or one for each group."""

from typing import Self

import numpy as np
from pydantic import Field, PositiveInt

from storecast.features.design import Design, number_design, sampled
from storecast.models.base import Partition, Prediction
from storecast.models.regression.base import Regression
from storecast.numerics.arrays import Array, divide, fill, group_means, known_mean
from storecast.numerics.low_rank import members
from storecast.numerics.trees import bagged_trees
from storecast.panel.panel import Panel

_REHEARSAL_TREES = 12
_FEW_ROWS = 250
# A group's table holds at most this many times the rows of one tree.
_POOL = 10


class RandomForest(Regression):
    trees: PositiveInt = 200
    features: float = Field(0.5, gt=0, le=1)
    """The share of the features that a split may choose from."""
    split: int | None = Field(None, ge=2)
    """The fewest rows in a node that is split further; by default 6, or 2 in a table of under 250 rows."""
    pooled: bool = False
    """One forest for each group, on series scaled to the same size."""
    rows: PositiveInt = 20_000
    """The most rows that one tree is grown on."""

    @property
    def partition(self) -> Partition:
        return "group" if self.pooled else "series"

    def cost(self, panel: Panel) -> float:
        rows = (~np.isnan(panel.past)).sum(axis=1)
        rows = np.bincount(panel.group, rows) if self.pooled else rows
        return float(self.trees * (2e-5 + 4e-7 * np.minimum(rows[rows > 0], self.rows)).sum())

    def lighter(self) -> Self:
        return self.model_copy(update={"trees": min(self.trees, _REHEARSAL_TREES)})

    def design(self, panel: Panel) -> Design:
        return number_design(panel, self.columns(panel))

    def regress(self, train: Array, target: Array, new: Array) -> Array:
        options = self.model_dump(include={"trees", "features", "rows", "seed"})
        # A weekly series has one row a year for Christmas, which must be able to stand alone.
        split = self.split or (6 if len(train) >= _FEW_ROWS else 2)
        return bagged_trees(train, target, new, split=split, **options)

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        if not self.pooled:
            return super().predict(panel, wanted)
        values = np.full(wanted.shape, np.nan)
        for rows in members(panel.group):
            if wanted[rows].any():
                values[rows] = self._predict_group(panel.take(rows), wanted[rows])
        return Prediction(values[wanted])

    def _predict_group(self, panel: Panel, wanted: Array) -> Array:
        size = known_mean(np.abs(panel.sales))[:, None]
        scaled = panel.sales * divide(1, size, 0)
        design = self.design(panel)
        # A series is told from the others by its size, its traits and its usual share on each weekday.
        weekday = np.arange(panel.width) % panel.periods.week
        usual = group_means(scaled.T, weekday).T[:, weekday]
        traits = [size, usual, *(column.values[:, None] for column in panel.static.values())]
        design = Design(
            design.shared, [*design.own, *(np.broadcast_to(fill(x), wanted.shape) for x in traits)]
        )
        cells = sampled(~np.isnan(scaled), _POOL * self.rows, np.random.default_rng(self.seed))
        seen = np.divmod(cells, panel.width)
        values = np.full(wanted.shape, np.nan)
        values[wanted] = self.fit_table(design.table(*seen), scaled[seen], design.table(*np.nonzero(wanted)))
        return np.asarray(values * size)
